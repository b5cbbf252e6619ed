"""The specs of the lists that a fixed recommender serves."""

from collections.abc import Iterable, Iterator, Mapping

from pydantic import Field

from core.schema.specs import Key, Line, Problem, Spec


class FixedList(Spec):
    """A fixed recommender's list for one condition, or for everybody."""

    label = "Fixed list"

    recommender: Key = Field(description="The fixed recommender that serves it.")
    levels: dict[Key, Key] = Field(
        {}, description="The level that a tester must have, by its factor's key. None for everybody."
    )
    items: list[Line] = Field([], description="Item ids, best first.")
    explanations: dict[Line, Line] = Field(
        {}, description="The words that are shown with an item, by its id."
    )

    def entries(self) -> list[tuple[str, str]]:
        return [(item, self.explanations.get(item, "")) for item in self.items]

    @property
    def audience(self) -> str:
        return "/".join(f"{factor}={level}" for factor, level in sorted(self.levels.items())) or "everybody"

    def problems(self) -> Iterator[Problem]:
        if not self.items:
            yield Problem(("items",), "the list has no items")
        if len(set(self.items)) < len(self.items):
            yield Problem(("items",), "an item is named twice")
        if unknown := self.explanations.keys() - self.items:
            yield Problem(("explanations",), f"the item {min(unknown)!r} is not in the list")

    def __str__(self) -> str:
        items = (f"{item} ({text})" if text else item for item, text in self.entries())
        return f"{self.recommender} for {self.audience}: {' '.join(items)}"


def served(lists: Iterable[FixedList], levels: Mapping[str, str]) -> FixedList | None:
    """Return the list that fits these levels most closely. Of equals, the last one counts."""
    fitting = [each for each in lists if each.levels.items() <= levels.items()]
    return max(reversed(fitting), key=lambda each: len(each.levels), default=None)
