"""The tables and sentences of an evaluation's report."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from analysis import stats
from analysis.document import numbers
from analysis.document.tables import Row, Table
from analysis.offline import charts, metrics
from analysis.offline.leaderboard import Entry, PairedTest, Results
from analysis.offline.metrics import METRICS
from analysis.offline.plan import Threshold
from analysis.results.result_types import ALPHA
from analysis.sections.findings import Finding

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


def figure(label: str, value: stats.Interval | None) -> str:
    return numbers.interval(value, digits=METRICS[metrics.name_of(label)].digits)


def _row(results: Results, entry: Entry, cells: Sequence[object], name: str = "") -> Row:
    return Row(name or entry.key, list(cells), charts.colour(results, entry.key))


def of_metrics(results: Results, caption: str, *names: str) -> Table:
    """Without the metrics, and the recommenders, for which nothing is defined."""
    every = (metrics.label(name, results.settings["k"]) for name in names)
    labels = [label for label in every if any(entry.metrics[label] for entry in results.leaderboard)]
    rows = [
        _row(results, entry, [figure(label, entry.metrics[label]) for label in labels])
        for entry in results.leaderboard
        if any(entry.metrics[label] for label in labels)
    ]
    return Table(caption, ["Recommender", *map(metrics.title, labels)], rows)


def ratings(results: Results) -> Table:
    table = of_metrics(results, "Errors of predicted ratings", "mae", "mse", "rmse", "r2")
    if base := results.rating_baseline:
        values = (base.mae, base.mse, base.rmse, base.r2)[: len(table.header) - 1]
        table.rows.append(Row("Each item’s mean, as a yardstick", [numbers.number(v, 3) for v in values]))
    return table


def acceptance(results: Results) -> Table:
    rules = [Threshold(**each) for each in results.settings["thresholds"]]
    rows = [
        _row(
            results,
            entry,
            [
                "Passes" if entry.passes else "Fails",
                *(
                    f"{numbers.number(each.value, METRICS[rule.metric].digits)}: "
                    f"{'met' if each.holds else 'not met'}" + ", narrowly" * each.is_close
                    for rule, each in zip(rules, entry.verdicts, strict=True)
                ),
            ],
        )
        for entry in results.leaderboard
    ]
    header = ["Recommender", "Verdict", *(rule.words(results.settings["k"]) for rule in rules)]
    return Table(
        "Your thresholds. “Narrowly” means that the interval reaches across one",
        header,
        rows if rules else [],
    )


def pairs(results: Results, label: str, only_neighbours: bool = False) -> Table:
    neighbours = set(pairwise(entry.key for entry in results.leaderboard if entry.metrics[label]))
    rows = [
        Row(
            f"{pair.first} minus {pair.second}",
            [figure(label, pair.difference), f"{pair.users:,}", numbers.p_value(pair.p_holm)],
        )
        for pair in results.pairs
        if pair.metric == label and (not only_neighbours or (pair.first, pair.second) in neighbours)
    ]
    return Table(
        f"Paired tests of each user’s {metrics.title(label)}", ["Pair", "Difference", "Users", "Holm p"], rows
    )


def decisions(results: Results, kind: str) -> list[Table]:
    found = [(entry, entry.decisions[kind]) for entry in results.leaderboard if kind in entry.decisions]
    counts = [_row(results, entry, [f"{count:,}" for count in own.counts.values()]) for entry, own in found]
    rates = [
        _row(
            results,
            entry,
            [
                numbers.number(value, 4)
                for value in (*map(own.rates.get, _RATES), own.roc.auc if own.roc else None)
            ],
        )
        for entry, own in found
    ]
    header = ["Recommender", "True positives", "False positives", "False negatives", "True negatives"]
    return [
        Table(f"Confusion matrix: {_DECISIONS[kind]}", header, counts),
        Table("Its rates", ["Recommender", *_RATES.values(), "AUC"], rates),
    ]


def clusters(results: Results) -> list[Table]:
    groups = (results.clusters or {}).get("groups", [])
    label, names = f"ndcg@{results.settings['k']}", [f"Cluster {n}" for n in range(1, len(groups) + 1)]
    described = [
        Row(
            f"{name}, which likes {'; '.join(group['favourites'])}",
            [f"{group['users']:,}", numbers.number(group["within"]), numbers.number(group["to_nearest"])],
        )
        for name, group in zip(names, groups, strict=True)
    ]
    scored = [
        _row(
            results,
            entry,
            [numbers.number(own.centre.estimate if own.centre else None, 3) for own in entry.by_cluster],
        )
        for entry in results.leaderboard
        if entry.by_cluster
    ]
    return [
        Table(
            "What each cluster likes more than the others do",
            ["Cluster", "Users", "To its centre", "To the nearest other"],
            described,
        ),
        Table(f"{metrics.title(label)} by cluster, on the first fold", ["Recommender", *names], scored),
    ]


def _checked(results: Results, name: str) -> list[tuple[Entry, Any]]:
    return [(entry, entry.checks[name]) for entry in results.leaderboard if name in entry.checks]


def _reached(trial: dict[str, Any] | None) -> list[str]:
    if trial is None:
        return ["Not reached", numbers.NONE]
    rounds = f", {trial['iterations']} iteration(s)" if trial["iterations"] else ""
    return [numbers.number(trial["seconds"], 3), f"{100 * trial['share']:g}% of the users{rounds}"]


def engineering(results: Results) -> list[Table]:
    grown = [(entry, entry.growth) for entry in results.leaderboard if entry.growth]
    if not grown:
        return []
    new, sizes = _checked(results, "new_items"), [f"{trial['ratings']:,} ratings" for trial in grown[0][1]]
    steps, count = new[0][1]["ratings"], new[0][1]["items"]
    cells: dict[str, Callable[[dict[str, Any]], str]] = {
        "NDCG": lambda trial: numbers.number(trial["ndcg"], 3),
        "Training time and model size": lambda trial: f"{trial['seconds']:.3f} s, {trial['model_mb']:.1f} MB",
    }
    return [
        *(
            Table(
                f"{name} as the data grows",
                ["Recommender", *sizes],
                [_row(results, entry, list(map(cell, own))) for entry, own in grown],
            )
            for name, cell in cells.items()
        ),
        Table(
            f"The shortest training that reached an NDCG of {numbers.number(results.target_ndcg, 3)}",
            ["Recommender", "Seconds", "With"],
            [
                _row(results, entry, _reached(trial))
                for entry, trial in _checked(results, "to_target")
                if results.target_ndcg
            ],
        ),
        Table(
            f"How many of {count} new items had reached somebody’s list, by their number of ratings",
            ["Recommender", *map(str, steps), "Half of them need"],
            [
                _row(
                    results,
                    entry,
                    [*own["reached"], f"More than {steps[-1]}" if own["needed"] is None else own["needed"]],
                )
                for entry, own in new
            ],
        ),
    ]


def _change(attack: dict[str, Any], name: str, digits: int, scale: float = 1, unit: str = "") -> str:
    values = [attack[when][name] for when in ("before", "after")]
    texts = (
        numbers.NONE if value is None else numbers.number(scale * value, digits) + unit for value in values
    )
    return numbers.NONE if values == [None, None] else " → ".join(texts)


def robustness(results: Results) -> Iterator[Table]:
    for aim in dict.fromkeys(each["aim"] for each in results.detector):
        first = next(each for each in results.detector if each["aim"] == aim)
        rows = [
            _row(
                results,
                entry,
                [
                    _change(attack, "listed", 1, 100, "%"),
                    _change(attack, "median_rank", 0),
                    _change(attack, "predicted", 2),
                    _change(attack, "ndcg", 3),
                ],
                f"{entry.key}, {attack['profile']} profiles",
            )
            for entry, attacks in _checked(results, "attacks")
            for attack in attacks
            if attack["aim"] == aim
        ]
        caption = f"Simulated fake raters ({first['fakes']:,}) {aim} {'; '.join(first['targets'])}"
        yield Table(
            caption, ["Recommender", "A target is listed", "Median rank", "Predicted rating", "NDCG"], rows
        )
    found = [
        Row(
            f"{each['aim'].title()}, {each['profile']} profiles",
            [f"{each['found']} of {each['fakes']}", numbers.number(each["auc"], 3)],
        )
        for each in results.detector
    ]
    yield Table(
        "An anomaly detector that flags as many raters as there are fakes",
        ["Attack", "Fakes found", "AUC"],
        found,
    )


def _lead(results: Results, label: str, tests: list[PairedTest]) -> Finding:
    best, sign = results.leaderboard[0], METRICS[metrics.name_of(label)].better or 1
    name, value = metrics.title(label), figure(label, best.metrics[label])
    if len(results.leaderboard) == 1:
        return Finding(f"{best.key} has {name} {value}.", [])
    if tied := [
        entry.key for entry in results.leaderboard[1:] if entry.metrics[label] == best.metrics[label]
    ]:
        return Finding(f"{', '.join([best.key, *tied])} share the best {name}: {value}.", [])
    is_clear = {t.second: t.p_holm < ALPHA and sign * t.difference.estimate > 0 for t in tests}
    details = [
        f"{words} {', '.join(keys)}."
        for words, wanted in (("It is clearly ahead of", True), ("These users do not tell it from", False))
        if (keys := [key for key, clear in is_clear.items() if clear == wanted])
    ]
    return Finding(
        f"{best.key} has the {'highest' if sign > 0 else 'lowest'} {name}: {value}.",
        details,
        all(is_clear.values()) and bool(tests),
    )


def findings(results: Results) -> list[Finding]:
    found = []
    if label := results.ranked_by:
        first = results.leaderboard[0].key
        found.append(
            _lead(results, label, [t for t in results.pairs if t.metric == label and t.first == first])
        )
    if results.settings["thresholds"]:
        keys = [entry.key for entry in results.leaderboard if entry.passes]
        found.append(Finding(f"Your thresholds are met by {', '.join(keys) or 'none of them'}.", []))
    return found
