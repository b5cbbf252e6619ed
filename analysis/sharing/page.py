"""A shared report's page, put together from its figures and the words that its owner chose."""

import json
from collections.abc import Collection
from typing import Any

from django.template.loader import render_to_string

from analysis.models import Output
from core.files import stored_files
from studies.models import Participant, State

FIGURES, OFFER = "figures.html", "offer.json"
_PLACE_OF_WORDS = "<!-- words -->"


def arranged(offer: dict[str, Any], places: Collection[int]) -> dict[str, Any]:
    """The context of the templates, with only the words at `places`."""
    if "groups" not in offer:
        return {}
    chosen = {place: offer["words"][place] | {"place": place} for place in places}

    def kept(wanted: list[int]) -> list[dict[str, Any]]:
        return [chosen[place] for place in wanted if place in chosen]

    named = {each["label"]: f"{each['label']}: {each['text']}" for each in chosen.values() if "label" in each}

    def with_names(table: dict[str, Any]) -> dict[str, Any]:
        return table | {
            "rows": [
                row | {"name": named.get(row["name"].lstrip("– "), row["name"])} for row in table["rows"]
            ]
        }

    findings = [each | {"quotes": kept(each["quotes"])} for each in offer["findings"]]
    groups = [
        {
            "is_machine_made": group["is_machine_made"],
            "tables": list(map(with_names, group["tables"])),
            "themes": [
                theme
                | {name: kept(theme[name]) for name in ("names", "quotes")}
                | {"title": named.get(theme["label"], theme["label"])}
                for theme in group["themes"]
            ],
        }
        for group in offer["groups"]
    ]
    return {
        **{n: offer[n] for n in ("comments", "writers", "is_coding_unfinished", "is_structure_weak")},
        "has_words": bool(chosen),
        "agreement": with_names(offer["agreement"]),
        "findings": [each for each in findings if each["quotes"]],
        "groups": groups,
        "others": kept(offer["others"]),
    }


def filled(figures: str, offer: dict[str, Any], places: Collection[int]) -> str:
    section = render_to_string("analysis/shared_words.html", arranged(offer, places))
    return figures.replace(_PLACE_OF_WORDS, section, 1)


class Edition:
    """The stored edition of a report that is made to be shared."""

    def __init__(self, output: Output) -> None:
        self._files = dict(output.edition)
        self.offer = json.loads(stored_files.read(self._files[OFFER]))
        self._people = Participant.objects.filter(study=output.source_id or output.study_id, mode=output.mode)

    def usable(self, places: Collection[int]) -> list[int]:
        """Leave out the words of whoever has withdrawn. Asking each time covers every way of withdrawing."""
        if not places:
            return []
        present = set(self._people.exclude(state=State.WITHDRAWN).values_list("public_id", flat=True))
        wanted = set(places)
        return [
            place
            for place, entry in enumerate(self.offer["words"])
            if place in wanted and present.issuperset(entry["people"])
        ]

    def page(self, places: Collection[int]) -> str:
        return filled(stored_files.read(self._files[FIGURES]).decode(), self.offer, self.usable(places))
