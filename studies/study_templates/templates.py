"""Ready-made designs, and fitting one to a researcher's choices."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from typing import Any

from catalogues.specs import RecommenderSpec
from core.errors import InputError
from core.schema.specs import suggestion
from studies.protocol import yaml_format
from studies.protocol.document import Protocol


@dataclass(frozen=True)
class Template:
    name: str
    title: str
    about: str
    modelled_on: str = ""

    @cached_property
    def protocol(self) -> Protocol:
        content = (files(__package__) / "designs" / f"{self.name}.yaml").read_bytes()
        return yaml_format.load(content, self.name).protocol

    @property
    def slots(self) -> list[RecommenderSpec]:
        """The recommenders that can be exchanged for others."""
        return [spec for spec in self.protocol.recommenders if not spec.builds_on()]

    def document(
        self, kinds: Mapping[str, str] = {}, nouns: tuple[str, str] = ("film", "films")
    ) -> dict[str, Any]:
        """`kinds` gives slots another type. A slot's key is its type, whose label titles its level."""
        labels = {name: kind.label for name, kind in RecommenderSpec.registry.items()}
        names = {**kinds, **{labels[old]: labels[new] for old, new in kinds.items()}}

        def noun(match: re.Match[str]) -> str:
            word = nouns[bool(match[3])]
            article = match[1] and match[1][0] + "n" * (word[0] in "aeiou") + " "
            return (article or "") + (word.capitalize() if match[2] == "F" else word)

        def changed(text: str) -> str:
            return names.get(text) or re.sub(r"\b([Aa] )?([Ff])ilm(s?)\b", noun, text)

        # Only what the template itself says: another type has other defaults, and "popular" is one elsewhere.
        return _with_texts(self.protocol.model_dump(exclude_unset=True), changed)


def _with_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_texts(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [_with_texts(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


TEMPLATES = {
    each.name: each
    for each in (
        Template(
            "two-recommenders",
            "Two recommenders",
            "Each tester chooses from one recommender’s list, and rates it.",
        ),
        Template(
            "list-comparison",
            "List comparison",
            "Each tester sees two of three recommenders side by side, compares them on five "
            "constructs and picks one.",
            "Ekstrand, Harper, Willemsen and Konstan (2014)",
        ),
        Template(
            "choice-overload",
            "Choice overload",
            "Testers choose from the top 5, the top 20, or 20 that reach far down the ranking.",
            "Bollen, Knijnenburg, Willemsen and Graus (2010)",
        ),
        Template(
            "control-and-inspection",
            "Control and inspection",
            "Sliders for the tester’s ratings, crossed with seeing why each item is recommended.",
            "Knijnenburg, Bostandjiev, O’Donovan and Kobsa (2012)",
        ),
        Template(
            "explanation-effectiveness",
            "Explanation effectiveness",
            "Testers rate an item from its explanation, read its details and rate it again.",
            "Tintarev and Masthoff (2012)",
        ),
        Template(
            "serendipity-per-item",
            "Serendipity per item",
            "Several statements on each of four items, analysed with people and items crossed.",
            "Kotkov, Konstan, Zhao and Veijalainen (2018)",
        ),
        Template(
            "longitudinal",
            "Longitudinal",
            "Four sittings over six weeks, with the profile carried forward.",
            "Liang and Willemsen (2022)",
        ),
        Template("blank", "Blank", "Only a consent page. You add the rest."),
    )
}


def named(name: str) -> Template:
    if name not in TEMPLATES:
        raise InputError(f"There is no template called {name!r}; {suggestion(name, TEMPLATES)}")
    return TEMPLATES[name]
