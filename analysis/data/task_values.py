"""A task's variables, worked out from what was shown and what was done."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from statistics import fmean
from typing import Any

from analysis.data.shown_lists import Kind, ShownItem, ShownList
from analysis.metrics import beyond_accuracy, ranking
from catalogues.data import CatalogueData
from core.tables import cells
from studies.protocol.steps.tasks import SIDES, TaskSpec
from studies.steps.prototype import reported

Row = dict[str, Any]

_RELEVANT_FROM = 4


def _mean(values: Iterable[float | None]) -> float | None:
    given = [value for value in values if value is not None]
    return fmean(given) if given else None


def _indices(lists: Iterable[ShownList]) -> list[int]:
    return [item.index for shown in lists for item in shown.items]


class TaskLists:
    """The lists of one visit to a task."""

    def __init__(self, spec: TaskSpec, lists: list[ShownList], data: CatalogueData, is_done: bool) -> None:
        self._spec, self._lists, self._data, self._is_done = spec, lists, data, is_done
        self._is_side_by_side = len(spec.recommenders()) > 1

    def counted(self) -> list[ShownList]:
        """Each of several side by side; else the version that was chosen from, or the last."""
        if self._is_side_by_side or not self._lists:
            return self._lists
        if self._spec.shows_one_at_a_time:
            items = [
                item for shown in self._lists for item in shown.items if Kind.SEEN not in item.judgements
            ]
            failure = next((shown.failure for shown in self._lists if shown.failure), "")
            latency = _mean(shown.latency_ms for shown in self._lists)
            return [replace(self._lists[0], items=items, failure=failure, latency_ms=latency)]
        chosen = (
            shown for shown in self._lists if any(item.is_chosen(self._is_done) for item in shown.items)
        )
        return [next(chosen, self._lists[-1])]

    def list_row(self, shown: ShownList) -> Row:
        data, items = self._data, _indices([shown])
        unexpected = beyond_accuracy.unexpectedness(
            data, items, [data.index_of[key] for key, _ in shown.profile]
        )
        others = None
        if self._is_side_by_side:
            others = [other for other in self._lists if other is not shown]
        elif getattr(self._spec, "has_controls", False):
            others = self._lists[:1]
        weights = shown.settings.get("weights", {})
        return {
            "list": shown.number,
            "side": SIDES[shown.number - 1] if self._is_side_by_side else None,
            "recommender": shown.recommender,
            "picked": shown.is_picked if self._is_side_by_side and self._is_done else None,
            "list_length": len(items),
            "fallback_items": sum(item.is_fallback for item in shown.items),
            "failure": shown.failure,
            "goal_weight": shown.settings.get("goal_weight"),
            "weights": "|".join(f"{key}={weights[key]:g}" for key in sorted(weights)),
            "profile": "|".join(f"{key}={stars:g}" for key, stars in shown.profile),
            "shown_at": shown.shown_at,
            "popularity": beyond_accuracy.popularity(data, items),
            "novelty": beyond_accuracy.novelty(data, items),
            "diversity": beyond_accuracy.diversity(data, items),
            "unexpectedness": _mean(unexpected or ()),
            "overlap": None if others is None else beyond_accuracy.overlap(items, set(_indices(others))),
            "response_ms": shown.latency_ms,
            **self._judged(shown.items, unexpected),
            "items": [data.items[index].key for index in items],
        }

    def _judged(self, items: list[ShownItem], unexpected: list[float] | None) -> Row:
        """An item that was not judged is not irrelevant: it leaves the list, which is then one shorter."""
        stars = [item.value(Kind.RATING) for item in items]
        # Of a task that was left, the few items that were rated would stand for the whole list.
        if not self._is_done or all(value is None for value in stars):
            return {}
        relevant = [None if value is None else value >= _RELEVANT_FROM for value in stars]
        ordered = sorted(
            zip(items, relevant, strict=True), key=lambda pair: pair[0].source_rank or pair[0].rank
        )
        hits = [hit for _, hit in ordered if hit is not None]
        k = len(hits)
        row = {
            "mean_rating": _mean(stars),
            "serendipity": beyond_accuracy.serendipity(unexpected, relevant) if unexpected else None,
        }
        if self._spec.shows_one_at_a_time:
            return row
        return row | {"precision": ranking.precision(hits, k), "ndcg": ranking.ndcg(hits, hits, k)}

    def task_row(self, list_rows: list[Row]) -> Row:
        """`list_rows` are those of the counted lists."""
        counted, is_done = self.counted(), self._is_done
        items = [item for shown in counted for item in shown.items]
        totals = {
            "list_length": len(items),
            "fallback_items": sum(item.is_fallback for item in items),
            "failure": next((shown.failure for shown in counted if shown.failure), ""),
        }
        if self._is_side_by_side:
            return totals | dict(_sides(list_rows, is_done))
        if not counted:
            return totals
        chosen = [item for item in items if item.is_chosen(is_done)]
        return {
            **{
                name: value
                for name, value in list_rows[0].items()
                if name not in ("shown_at", "items", "profile")
            },
            **totals,
            "chosen_item": "|".join(self._data.items[item.index].key for item in chosen) or None,
            "chosen_rank": _mean(item.rank for item in chosen),
            "rank_agreement": _agreement(items) if is_done else None,
            "list_updates": len(self._lists) - 1 if getattr(self._spec, "has_controls", False) else None,
            **(self._stages() if self._spec.shows_one_at_a_time else {}),
        }

    def _stages(self) -> Row:
        every = [(shown, item) for shown in self._lists for item in shown.items]
        kept = [(shown, item) for shown, item in every if Kind.SEEN not in item.judgements]
        pairs = ((item.value(Kind.FIRST_RATING), item.value(Kind.RATING)) for _, item in kept)
        gaps = [first - second for first, second in pairs if first and second]
        times = [shown.stage_seconds(item) for shown, item in kept]
        return {
            "signed_gap": _mean(gaps),
            "absolute_gap": _mean(map(abs, gaps)),
            "first_seconds": _mean(first for first, _ in times),
            "second_seconds": _mean(second for _, second in times),
            "replaced_items": len(every) - len(kept),
        }


def _sides(list_rows: list[Row], is_done: bool) -> Iterator[tuple[str, Any]]:
    for row in list_rows:
        yield from ((f"{row['side']}_{name}", value) for name, value in row.items() if name != "items")
        yield f"picked_{row['recommender']}", row["picked"]
    if is_done:
        yield "picked_list", next((row["side"] for row in list_rows if row["picked"]), "none")


def _agreement(items: list[ShownItem]) -> float | None:
    """Items without a place tie behind those that have one."""
    ordered = sorted(items, key=lambda item: item.source_rank or item.rank)
    return ranking.agreement([item.value(Kind.PLACE) or len(items) + 1 for item in ordered])


def prototype_row(spec: TaskSpec, text: str, is_done: bool) -> Row:
    """A value of another kind than was declared is missing here, and still whole in `result`."""
    result, row = reported(text) if is_done else {}, dict[str, Any](result=text)
    if isinstance(item := result.get("item"), str | int):
        row["chosen_item"] = cells.storable(str(item))
    values = result.get("values")
    for each in getattr(spec, "results", ()) if isinstance(values, dict) else ():
        row[f"result_{each.key}"] = _as_kind(values.get(each.key), each.kind)  # type: ignore[union-attr]
    return row


def _as_kind(value: object, kind: str) -> object:
    if kind == "text":
        return None if value in (None, "") else cells.storable(str(value))
    number = float(value) if isinstance(value, bool) else cells.number(str(value))
    return number if kind == "number" or number in (0, 1) else None
