"""Renames and duplicates the parts of a draft, and updates the references to them."""

import re
from collections.abc import Collection
from functools import reduce
from itertools import chain, count
from operator import getitem
from typing import Any

from catalogues.specs import RecommenderSpec
from core.schema.specs import Location, Pick, Spec, marker
from studies.protocol.document import Factor, Protocol
from studies.protocol.questions.base import QuestionSpec
from studies.protocol.questions.questionnaires import Questionnaire
from studies.protocol.steps.base import StepSpec

_MEASURE_PICKS = ("outcome", "compared outcome", "mediator", "covariate")
_PICK_KINDS: dict[type[Spec], tuple[str, ...]] = {
    RecommenderSpec: ("recommender",),
    Questionnaire: ("questionnaire",),
    Factor: ("factor", "within factor", "tested factor"),
    StepSpec: ("step with items", *_MEASURE_PICKS),
    QuestionSpec: ("question", "screener question", "question or construct", *_MEASURE_PICKS),
}
_WITH_STUDY_WIDE_KEYS = ("steps", "questions", "derived")


def value_at(document: Any, location: Location) -> Any:
    return reduce(getitem, location, document)


def free_key(stem: str, taken: Collection[str]) -> str:
    """Return `stem`, with a number added if it is taken."""
    stem = stem[:58]
    candidates = chain([stem], (f"{stem}_{number}" for number in count(2)))
    return next(key for key in candidates if key not in taken)


def keys_in(protocol: Protocol) -> set[str]:
    return {key for _, part in protocol.with_library().parts() if (key := getattr(part, "key", ""))}


def follow(protocol: Protocol, document: dict[str, Any], location: Location, new: str) -> None:
    """Update `document`'s references to the part at `location`, whose key is about to become `new`."""
    renamed = dict(protocol.parts())[location]
    old, family = getattr(renamed, "key", new), _family(renamed)
    keys = [getattr(part, "key", "") for _, part in protocol.parts() if isinstance(part, family)]
    if old == new or keys.count(old) > 1:
        return
    variables = _rename(protocol, document, family, old, new)
    for level in (level for factor in document["factors"] for level in factor["levels"]):
        level["set"] |= {name: new for name in variables if level["set"].get(name) == old}


def duplicate(protocol: Protocol, original: Spec) -> dict[str, Any]:
    """Return a copy with new keys. Its steps or questions refer to each other, and not to the original's."""
    copy, taken = original.model_dump(), keys_in(protocol)
    for location, part in original.parts():
        if not location or (len(location) == 2 and location[0] in _WITH_STUDY_WIDE_KEYS):
            fields = value_at(copy, location)
            old, fields["key"] = fields["key"], free_key(fields["key"], taken)
            taken.add(fields["key"])
            if location:
                _rename(original, copy, _family(part), old, fields["key"])
    return copy


def _family(part: Spec) -> type[Spec]:
    return next((kind for kind in _PICK_KINDS if isinstance(part, kind)), Spec)


def _rename(scope: Spec, document: dict[str, Any], family: type[Spec], old: str, new: str) -> set[str]:
    """Change the references in `scope`'s document, and return the variables that stand in for one."""
    kinds, name, variables = _PICK_KINDS.get(family, ()), re.escape(old), set()
    in_measure = rf"^{name}(?=\.)" if family is StepSpec else rf"(?:^|(?<=\.)){name}$"
    insertion = {StepSpec: "chosen", QuestionSpec: "answer"}.get(family)
    for place, part in scope.parts():
        values = value_at(document, place)
        for field, info in type(part).document_fields().items():
            pick, value = marker(info, Pick), values[field]
            if pick and pick.kind in kinds:
                pattern = re.compile(in_measure if pick.kind in _MEASURE_PICKS else f"^{name}$")
                if isinstance(value, list):
                    values[field] = [pattern.sub(new, each) for each in value]
                elif value.startswith("$"):
                    variables.add(value[1:])
                else:
                    values[field] = pattern.sub(new, value)
            elif insertion and field in part.shown_texts and isinstance(value, str):
                values[field] = re.sub(rf"(?<=\{{{insertion}:){name}(?=[|}}])", new, value)
    return variables
