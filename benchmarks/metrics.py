"""Time five ranking metrics from DataFrames against pytrec_eval, each side in a process of its own.

    .venv/bin/python benchmarks/metrics.py [--users 100000] [--depth 100] [--rounds 3] [--shape sorted]

Shapes: `sorted` lists with whole-number ids; the same rows `shuffled`, with many ties; ids as `text`.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import time
from typing import Any

import numpy as np
import pandas as pd

ITEMS = 50_000
RELEVANT = 10
MEASURES = {
    "ndcg@10": "ndcg_cut_10",
    "precision@10": "P_10",
    "recall@10": "recall_10",
    "map": "map",
    "mrr": "recip_rank",
}


def tables(users: int, depth: int, shape: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a run and its truth. Half of each user's relevant items are in their list."""
    rng = np.random.default_rng(1)
    lists, truths = np.empty((users, depth), int), np.empty((users, RELEVANT), int)
    for user in range(users):
        drawn = rng.choice(ITEMS, depth + RELEVANT // 2, replace=False)
        lists[user] = rng.permutation(drawn[:depth])
        truths[user] = drawn[-RELEVANT:]
    scores = np.tile(np.arange(depth, 0.0, -1), users)
    run = {"user": np.arange(users).repeat(depth), "item": lists.ravel(), "score": scores}
    truth = {"user": np.arange(users).repeat(RELEVANT), "item": truths.ravel()}
    if shape == "shuffled":
        order = rng.permutation(users * depth)
        run = {name: column[order] for name, column in (run | {"score": scores // 4}).items()}
    if shape == "text":
        names = np.array([f"n{number}" for number in range(max(users, ITEMS))], dtype=object)
        for table in (run, truth):
            table |= {"user": names[table["user"]], "item": names[table["item"]]}
    return pd.DataFrame(run, copy=False), pd.DataFrame(truth).assign(relevance=1)


def ours(run: pd.DataFrame, truth: pd.DataFrame) -> list[Any]:
    from analysis.metrics import score_lists

    metrics = score_lists(run, truth, 10).metrics
    return [metrics[name] for name in MEASURES]


def pytrec(run: pd.DataFrame, truth: pd.DataFrame) -> list[Any]:
    import pytrec_eval

    def by_user(table: pd.DataFrame) -> dict[str, dict[str, float]]:
        rows: dict[str, dict[str, float]] = {}
        for user, item, value in zip(*(table[name].tolist() for name in table), strict=True):
            rows.setdefault(str(user), {})[str(item)] = value
        return rows

    scores = pytrec_eval.RelevanceEvaluator(by_user(truth), set(MEASURES.values())).evaluate(by_user(run))
    return [statistics.fmean(of_user[name] for of_user in scores.values()) for name in MEASURES.values()]


def main() -> None:
    sides = {side.__name__: side for side in (ours, pytrec)}
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("users", 100_000), ("depth", 100), ("rounds", 3)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--shape", choices=("sorted", "shuffled", "text"), default="sorted")
    parser.add_argument("--side", choices=sides, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.side:
        data, started = tables(options.users, options.depth, options.shape), time.perf_counter()
        values, seconds = sides[options.side](*data), time.perf_counter() - started
        print(json.dumps([seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, *values]))
        return
    rounds = [
        [json.loads(subprocess.check_output([sys.executable, *sys.argv, "--side", side])) for side in sides]
        for _ in range(options.rounds)
    ]
    (seconds, mb, *values), (peer_seconds, peer_mb, *peer_values) = np.median(rounds, axis=0).tolist()
    if not np.allclose(values, peer_values, rtol=0, atol=1e-9):
        sys.exit(f"The metrics differ: {values} against {peer_values}")
    print(f"ours {seconds:.2f} s, {mb:.0f} MB; pytrec_eval {peer_seconds:.2f} s, {peer_mb:.0f} MB")
    print(f"{peer_seconds / seconds:.1f} times as fast, in {mb / peer_mb:.0%} of the memory")


if __name__ == "__main__":
    main()
