"""Time and memory to import simulated ratings and fit item_knn, at the sizes of MovieLens 1M and 10M.

    .venv/bin/python benchmarks/large_catalogue.py

Both steps run through the real command, on an empty data directory. Items' popularity and users' activity are
log-normal, and the ratings carry no taste.
"""

import os
import subprocess
import sys
import tempfile
import time
from multiprocessing import get_context
from pathlib import Path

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


def write(folder: Path, count: int, users: int, items: int) -> None:
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(1)
    activity, fame = rng.lognormal(0, 1.1, users), rng.lognormal(0, 1.6, items)
    draws = [rng.choice(len(each), 2 * count, p=each / each.sum()) for each in (activity, fame)]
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


def run(folder: Path, *arguments: str) -> tuple[float, float]:
    """Seconds, and the peak of resident memory in GB."""
    environment = {**os.environ, "STUDYPLATFORM_DATA_DIR": str(folder / "data")}
    command, started = Path(sys.executable).with_name("studyplatform"), time.perf_counter()
    process = subprocess.Popen([command, *arguments], env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 2**20


def main() -> None:
    totals = []
    for count, shape in SIZES.items():
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            # In a process of its own, since a child's peak memory starts from its parent's.
            writer = get_context("spawn").Process(target=write, args=(folder, count, *shape))
            writer.start()
            writer.join()
            (folder / "study.yaml").write_text(STUDY)
            run(folder, "catalogue", "builtin")  # makes the tables, which would flatter the ratio
            imported = run(folder, "catalogue", "import", "large", name)
            fitted = run(folder, "study", "import", str(folder / "study.yaml"), "--publish")
        totals.append(imported[0] + fitted[0])
        peak = max(imported[1], fitted[1])
        print(f"{count:,} ratings: import {imported[0]:.1f} s, fit {fitted[0]:.1f} s, peak {peak:.2f} GB")
    print(f"Ten times the ratings take {totals[1] / totals[0]:.1f} times as long.")


if __name__ == "__main__":
    main()
