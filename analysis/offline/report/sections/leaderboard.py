"""The sections on accuracy, and on what lies beyond it."""

from collections.abc import Iterator
from itertools import pairwise

from analysis.document import numbers
from analysis.document.model import Block, Details, Row, Table, caution, quiet
from analysis.document.outline import section
from analysis.offline.report import charts
from analysis.offline.report.tables import (
    EvaluationReport,
    beyond_accuracy,
    figure,
    of_metrics,
    recommender_row,
)
from analysis.offline.results.leaderboard import Results
from analysis.results import offline_metrics

_RATES = {
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "false_positive_rate": "False-positive rate",
    "true_negative_rate": "True-negative rate",
    "false_negative_rate": "False-negative rate",
}
_DECISIONS = {
    "lists": "listed or not, over the whole catalogue",
    "ratings": "predicted relevant or not, over held-out ratings",
}


@section(20, "Leaderboard")
def leaderboard(report: EvaluationReport) -> Iterator[Block]:
    results = report.results
    yield from charts.leaderboard(results, report.mark)
    yield of_metrics(results, "The top of the list", "ndcg", "precision", "recall", "f1")
    # The AUC of uploaded predictions is not that of a ranking, and stands with their confusion matrix.
    auc = [] if report.is_outside else ["auc"]
    yield of_metrics(results, "First hits, and the whole ranking", "hit_rate", "mrr", "map", *auc)
    errors = _rating_errors(results)
    yield errors
    yield quiet(
        "The brackets above hold unadjusted 95% intervals. "
        "A dash means that a figure is not defined, which is not zero."
        + ("" if errors.rows else " None of these predicts ratings, so there is no MAE or RMSE.")
    )
    if tested := list(dict.fromkeys(pair.metric for pair in results.pairs)):
        main = results.ranked_by if results.ranked_by and results.ranked_by in tested else tested[0]
        yield _pairs(results, main, only_neighbours=True)
        yield Details("Every pair, on every metric", [_pairs(results, label) for label in tested])


def _rating_errors(results: Results) -> Table:
    table = of_metrics(results, "Errors of predicted ratings", "mae", "mse", "rmse", "r2")
    if base := results.rating_baseline:
        values = (base.mae, base.mse, base.rmse, base.r2)[: len(table.header) - 1]
        table.rows.append(Row("Each item’s mean, as a yardstick", [numbers.number(v, 3) for v in values]))
    return table


def _pairs(results: Results, label: str, only_neighbours: bool = False) -> Table:
    neighbours = set(pairwise(entry.key for entry in results.leaderboard if entry.metrics[label]))
    rows = [
        Row(
            f"{pair.first} minus {pair.second}",
            [figure(label, pair.corrected), f"{pair.users:,}", numbers.p_value(pair.p_holm)],
        )
        for pair in results.pairs
        if pair.metric == label and (not only_neighbours or (pair.first, pair.second) in neighbours)
    ]
    return Table(
        f"Paired tests of each user’s {offline_metrics.title(label)}",
        ["Pair", "Difference, with Holm interval", "Users", "Holm p"],
        rows,
    )


@section(30, "Beyond accuracy")
def beyond(report: EvaluationReport) -> Iterator[Block]:
    if tables := beyond_accuracy(report.results):
        yield from tables
        yield from charts.trade_offs(report.results, report.mark)


@section(40, "Classification")
def classification(report: EvaluationReport) -> Iterator[Block]:
    results = report.results
    for kind, meaning in _DECISIONS.items():
        entries = [entry for entry in results.leaderboard if kind in entry.decisions]
        if not entries:
            continue
        counts, rates = [], []
        for entry in entries:
            decisions = entry.decisions[kind]
            values = [*map(decisions.rates.get, _RATES), decisions.roc.auc if decisions.roc else None]
            counts.append(recommender_row(results, entry, [f"{n:,}" for n in decisions.counts.values()]))
            rates.append(recommender_row(results, entry, [numbers.number(value, 4) for value in values]))
        header = ["Recommender", "True positives", "False positives", "False negatives", "True negatives"]
        yield Table(f"Confusion matrix: {meaning}", header, counts)
        yield Table("Its rates", ["Recommender", *_RATES.values(), "AUC"], rates)
        yield caution(entries[0].decisions[kind].warning or "")
        yield from charts.roc(results, kind, report.mark)
