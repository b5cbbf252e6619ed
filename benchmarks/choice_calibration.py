"""False positives of the tests of choices and rankings, on simulated answers that no factor affects."""

import sys
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.stats import Test
from analysis.stats.comparison.categorical import AnswerKind, compare_choices

OPTIONS = ["a", "b", "c", "d"]
_APPEAL = np.log([0.6, 0.25, 0.1, 0.05])


class Case(NamedTuple):
    kind: AnswerKind
    sizes: tuple[int, ...]
    repeats: int = 1
    """The levels of the within factor."""
    trials: int = 1
    missing: float = 0


CASES = {
    "Single choice, 12 and 12": Case("category", (12, 12)),
    "Single choice, 8, 16 and 32": Case("category", (8, 16, 32)),
    "Single choice, 150 and 150": Case("category", (150, 150)),
    "Single choice, 3 within, 12 people": Case("category", (12,), 3),
    "Single choice, 5 items each, 12 and 36": Case("category", (12, 36), trials=5),
    "Multiple choice, 20 and 60": Case("several", (20, 60)),
    "Multiple choice, mixed 2 × 3, 12 and 24, 10% missing": Case("several", (12, 24), 3, missing=0.1),
    "Ranking, 12 and 36": Case("ranking", (12, 36)),
    "Ranking, mixed 2 × 2, 12 and 12": Case("ranking", (12, 12), 2),
}


def _answer(kind: AnswerKind, liking: np.ndarray) -> str | list[str]:
    ordered = [OPTIONS[place] for place in np.argsort(-liking)]
    if kind == "several":
        return [option for option, amount in zip(OPTIONS, liking, strict=True) if amount > 0]
    return ordered if kind == "ranking" else ordered[0]


def _rows(case: Case, rng: np.random.Generator) -> Iterator[tuple[object, ...]]:
    for person, group in enumerate(np.repeat(range(len(case.sizes)), case.sizes)):
        taste = _APPEAL + rng.normal(size=len(OPTIONS))
        for level in np.repeat(range(case.repeats), case.trials):
            if rng.random() >= case.missing:
                yield person, str(group), str(level), _answer(case.kind, taste + rng.gumbel(size=len(taste)))


def false_positives(case: Case, runs: int, seed: int = 0) -> dict[str, float]:
    """Return the share of runs in which each term's p is below .05."""
    rng, rejected = np.random.default_rng(seed), dict[str, int]()
    between = {"group": list(map(str, range(len(case.sizes))))} if len(case.sizes) > 1 else {}
    within = {"level": list(map(str, range(case.repeats)))} if case.repeats > 1 else {}
    for _ in range(runs):
        table = pd.DataFrame(_rows(case, rng), columns=["participant", "group", "level", "value"])
        result = compare_choices(table, kind=case.kind, options=OPTIONS, between=between, within=within)
        for effect in result.effects:
            name = " × ".join(effect.factors)
            rejected[name] = rejected.get(name, 0) + (isinstance(effect.test, Test) and effect.test.p < 0.05)
    return {name: count / runs for name, count in rejected.items()}


if __name__ == "__main__":
    for title, each in CASES.items():
        shares = false_positives(each, int(sys.argv[1]) if sys.argv[1:] else 2_000)
        sys.stdout.write(f"{title}: {', '.join(f'{name} {share:.1%}' for name, share in shares.items())}\n")
