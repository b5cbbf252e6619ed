"""Measure importing simulated ratings and fitting item_knn, at the sizes of MovieLens 1M and 10M.

    .venv/bin/python benchmarks/large_catalogue.py

Both steps run through the real command, on an empty data directory. Items' popularity and users' activity are
log-normal, and the ratings carry no taste.
"""

from pathlib import Path

from benchmarks.harness import in_another_process, measure_command, temporary_installation

SIZES = {1_000_000: (6_040, 3_700), 10_000_000: (70_000, 10_700)}
STUDY = """
slug: large
title: Large
catalogue: large
recommenders: [{key: near, type: item_knn}]
steps:
  - {key: hello, type: text, text: Hello}
  - {key: tastes, type: elicit}
  - {key: pick, type: choose, recommender: near}
"""


def write_ratings(folder: Path, count: int, users: int, items: int) -> None:
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(1)
    activity, popularity = rng.lognormal(0, 1.1, users), rng.lognormal(0, 1.6, items)
    draws = [rng.choice(len(each), 2 * count, p=each / each.sum()) for each in (activity, popularity)]
    pairs = np.sort(rng.choice(np.unique(draws[0] * items + draws[1]), count, replace=False))
    columns = {
        "userId": pairs // items + 1,
        "movieId": pairs % items + 1,
        "rating": np.clip(np.rint(rng.normal(7.2, 2, count)), 1, 10) / 2,
        "timestamp": rng.integers(9 * 10**8, 12 * 10**8, count),
    }
    pd.DataFrame(columns).to_csv(folder / "ratings.csv", index=False)
    rows = (f"{item},Simulated film {item},Genre {item % 19}\n" for item in range(1, items + 1))
    (folder / "movies.csv").write_text("movieId,title,genres\n" + "".join(rows))


def main() -> None:
    totals = []
    for count, (users, items) in SIZES.items():
        with temporary_installation() as folder:
            source = folder / "source"
            source.mkdir()
            in_another_process(write_ratings, source, count, users, items)
            (folder / "study.yaml").write_text(STUDY)
            measure_command("catalogue", "builtin")  # makes the tables, which would flatter the ratio
            import_seconds, import_mb = measure_command("catalogue", "import", "large", source)
            fit_seconds, fit_mb = measure_command("study", "import", folder / "study.yaml", "--publish")
        totals.append(import_seconds + fit_seconds)
        peak = max(import_mb, fit_mb) / 1024
        times = f"import {import_seconds:.1f} s, fit {fit_seconds:.1f} s"
        print(f"{count:,} ratings: {times}, peak {peak:.2f} GB")
    print(f"Ten times the ratings take {totals[1] / totals[0]:.1f} times as long.")


if __name__ == "__main__":
    main()
