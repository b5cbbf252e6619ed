"""Measures from the browser's events. They go by the browser's clock, and are blank without JavaScript."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from studies.protocol.steps.base import StepSpec
from studies.protocol.steps.task_measures import OF_BROWSERS
from studies.runtime.events import ACTIONS, LOST

_LONGEST_MS = 2**31
_TIMED = {"view": "view_seconds", "dwell": "dwell_seconds", "close": "details_seconds"}


@dataclass
class Observed:
    """One visit's events, counted."""

    _first_load: int | None = None
    _first_action_ms: int | None = None
    _hidden_ms: int = 0
    _hidden_since: int | None = None
    _has_lost_events: bool = False
    _viewport: tuple[int, int] | None = None
    _changes: int = 0
    _items: defaultdict[tuple[int | None, str], Counter[str]] = field(
        default_factory=lambda: defaultdict(Counter)
    )

    @classmethod
    def of(cls, events: Iterable[dict[str, Any]]) -> "Observed":
        """Count events, which must come in the order of their loads and sequence numbers."""
        observed = cls()
        for event in events:
            observed._add(event)
        return observed

    def _add(self, event: dict[str, Any]) -> None:
        kind, value = event["kind"], event["value"]
        if self._first_load is None:
            self._first_load = event["page_load"]
        # Each load has its own clock, and the time between two of them is not known to the browser.
        if self._first_action_ms is None and event["page_load"] == self._first_load:
            self._time_first_action(kind, event["milliseconds"])
        self._has_lost_events |= kind == LOST
        if kind == "viewport" and self._viewport is None:
            with suppress(ValueError):
                width, height = (int(side[:6]) for side in value.split("x"))
                self._viewport = width, height
        self._changes += kind == "change"
        if event["item"] and not kind.startswith("app:"):
            amount = (min(int(value), _LONGEST_MS) if value.isdecimal() else 0) if kind in _TIMED else 1
            self._items[event["list_number"], event["item"]][kind] += amount

    def _time_first_action(self, kind: str, at: int) -> None:
        """Follow the events up to the first action, whose time leaves out that of a hidden tab."""
        if kind == "hide" and self._hidden_since is None:
            self._hidden_since = at
        elif kind == "show" and self._hidden_since is not None:
            self._hidden_ms += at - self._hidden_since
            self._hidden_since = None
        # A prototype can report events by itself while its tab is hidden.
        elif (kind in ACTIONS or kind.startswith("app:")) and self._hidden_since is None:
            self._first_action_ms = max(0, at - self._hidden_ms)

    def task_row(self, spec: StepSpec) -> dict[str, Any]:
        unobserved = OF_BROWSERS.keys() - spec.browser_measures()
        return {name: value for name, value in self._totals().items() if name not in unobserved}

    def _totals(self) -> dict[str, Any]:
        first = None if self._first_action_ms is None else self._first_action_ms / 1000
        if self._viewport is None:  # the page's script did not watch its items
            return {"first_action_seconds": first}

        viewport = {"viewport_width": self._viewport[0], "viewport_height": self._viewport[1]}
        if self._has_lost_events:  # the counts would be too low
            return {"first_action_seconds": first, **viewport}

        def items_with(kind: str) -> int:
            return len({item for (_, item), counts in self._items.items() if counts[kind]})

        return {
            "first_action_seconds": first,
            "items_seen": items_with("seen"),
            "details_opened": items_with("open"),
            "clicks": sum(counts["click"] for counts in self._items.values()),
            "changes_of_mind": self._changes,
            **viewport,
        }

    def item_row(self, spec: StepSpec, list_number: int, item: str) -> dict[str, Any]:
        observed = spec.browser_measures()
        if self._viewport is None or self._has_lost_events or "items_seen" not in observed:
            return {}
        counts = self._items.get((list_number, item), Counter())
        row: dict[str, Any] = {"seen": bool(counts["seen"]), "clicks": counts["click"]}
        row |= {column: counts[kind] / 1000 for kind, column in _TIMED.items()}
        has_details = "details_opened" in observed
        return row | ({"details_opened": counts["open"]} if has_details else {"details_seconds": None})
