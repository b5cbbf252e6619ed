"""An evaluation's report.html, results.json and tables."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from analysis.metrics import ranking
from analysis.offline import charts, leaderboard, tables
from analysis.offline.contender import DEPTH
from analysis.offline.leaderboard import Results
from analysis.offline.measured import Findings
from analysis.offline.splits import PROBED_USERS
from analysis.sections import outcome_sections
from core import clock
from core.files.downloads import write_csv

_FEW_USERS = 30
_MUCH_PADDING = 0.1


def write(
    title: str, findings: Findings, has_late_thresholds: bool, folder: Path, formats: Collection[str]
) -> list[Path]:
    results = leaderboard.results(title, findings)
    results.cautions.extend(_cautions(results, has_late_thresholds))
    written = outcome_sections.write(folder, "analysis/evaluation.html", _context(results, findings), formats)
    return [
        *written,
        _write_leaderboard(results, folder / "leaderboard.csv"),
        _write_users(findings, folder / "users.csv"),
    ]


def _cautions(results: Results, has_late_thresholds: bool) -> list[str]:
    found = ["The thresholds were changed after the results could be seen."] * has_late_thresholds
    if 0 < results.users < _FEW_USERS:
        found.append(f"Only {results.users} user(s) could be scored, so intervals and tests are rough.")
    for entry in results.leaderboard:
        if (share := entry.metrics["padding"]) and share.estimate >= _MUCH_PADDING:
            found.append(
                f"{entry.key} ran short, so {share.estimate:.0%} of its lists are the most rated items."
            )
    return found


def _context(results: Results, findings: Findings) -> dict[str, Any]:
    mark = "Simulated data" * results.is_simulated
    tested = list(dict.fromkeys(pair.metric for pair in results.pairs))
    main = results.ranked_by if results.ranked_by in tested else next(iter(tested), None)
    # The AUC of uploaded predictions is not that of a ranking, and stands with their confusion matrix.
    of_ranking = ("hit_rate", "mrr", "map") if findings.is_outside else ("hit_rate", "mrr", "map", "auc")
    return {
        "results": results,
        "made_at": clock.now(),
        "is_outside": findings.is_outside,
        "mark": mark,
        "mark_detail": (
            "A program made this catalogue’s ratings, so the figures say little about real people."
        ),
        "findings": tables.findings(results),
        "acceptance": tables.acceptance(results),
        "leading": list(charts.leaderboard(results, mark)),
        "ranking": [
            tables.of_metrics(results, "The top of the list", "ndcg", "precision", "recall", "f1"),
            tables.of_metrics(results, "First hits, and the whole ranking", *of_ranking),
        ],
        "ratings": tables.ratings(results),
        "pairs": main and tables.pairs(results, main, only_neighbours=True),
        "other_pairs": {"details": [tables.pairs(results, label) for label in tested]},
        "beyond": [
            table
            for table in (
                tables.of_metrics(results, "Each user’s list", "diversity", "novelty", "serendipity"),
                tables.of_metrics(
                    results, "Which items are listed", "coverage", "gini", "popularity", "popularity_bias"
                ),
            )
            if table.rows
        ],
        "trade_offs": list(charts.trade_offs(results, mark)),
        "decisions": [
            (tables.decisions(results, kind), found[0].warning, list(charts.roc(results, kind, mark)))
            for kind in ("lists", "ratings")
            if (found := [entry.decisions[kind] for entry in results.leaderboard if kind in entry.decisions])
        ],
        "clusters": tables.clusters(results),
        "cost": tables.of_metrics(
            results, "Cost", "training_seconds", "p50_ms", "p95_ms", "p99_ms", "model_mb", "training_mb"
        ),
        "engineering": tables.engineering(results),
        "growth": list(charts.growth(results, mark)),
        "robustness": list(tables.robustness(results)),
        "probed": PROBED_USERS,
        "depth": DEPTH,
    }


def _write_leaderboard(results: Results, path: Path) -> Path:
    rows = (
        [entry.key, entry.passes, label, *(vars(own).values() if own else [None] * 3), results.is_simulated]
        for entry in results.leaderboard
        for label, own in entry.metrics.items()
    )
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, ["recommender", "passes", "metric", "estimate", "low", "high", "simulated"], rows)
    return path


def _write_users(findings: Findings, path: Path) -> Path:
    values = {own.key: leaderboard.per_user(own, len(findings.users)) for own in findings.measured}
    labels = list(dict.fromkeys(label for own in values.values() for label in own))
    clusters = (
        [None] * len(findings.users)
        if findings.cluster_of is None
        else [n + 1 or None for n in findings.cluster_of.tolist()]
    )
    rows = (
        [
            key,
            user,
            clusters[place],
            *(ranking.defined(own[label][place]) if label in own else None for label in labels),
        ]
        for key, own in values.items()
        for place, user in enumerate(findings.users if own else ())
    )
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, ["recommender", "user", "cluster", *labels], rows)
    return path
