"""Giving a part a new key, so that whatever names it follows."""

import re
from collections.abc import Collection
from functools import reduce
from operator import getitem
from typing import Any

from catalogues.specs import RecommenderSpec
from core.schema.specs import Location, Pick, Spec, marker
from studies.protocol.document import Factor, Protocol
from studies.protocol.questions.base import QuestionSpec
from studies.protocol.questions.questionnaires import Questionnaire
from studies.protocol.steps.base import StepSpec

_MEASURES = ("outcome", "compared outcome", "mediator", "covariate")
_NAMED_AS: dict[type[Spec], tuple[str, ...]] = {
    RecommenderSpec: ("recommender",),
    Questionnaire: ("questionnaire",),
    Factor: ("factor", "within factor", "tested factor"),
    StepSpec: ("step with items", *_MEASURES),
    QuestionSpec: ("question", "screener question", "question or construct", *_MEASURES),
}
_WITH_STUDY_WIDE_KEYS = ("steps", "questions", "derived")


def within(document: Any, location: Location) -> Any:
    return reduce(getitem, location, document)


def free_key(stem: str, taken: Collection[str]) -> str:
    return next(key for n in range(1, len(taken) + 2) if (key := stem[:58] + f"_{n}" * (n > 1)) not in taken)


def keys_in(protocol: Protocol) -> set[str]:
    return {key for _, part in protocol.with_library().parts() if (key := getattr(part, "key", ""))}


def follow(protocol: Protocol, document: dict[str, Any], location: Location, new: str) -> None:
    """`document` is the protocol's own, in which the part at `location` is about to get the key `new`."""
    renamed = dict(protocol.parts())[location]
    old, family = getattr(renamed, "key", new), _family(renamed)
    keys = [getattr(part, "key", "") for _, part in protocol.parts() if isinstance(part, family)]
    if old == new or keys.count(old) > 1:
        return
    variables = _rename(protocol, document, family, old, new)
    for level in (level for factor in document["factors"] for level in factor["levels"]):
        level["set"] |= {name: new for name in variables if level["set"].get(name) == old}


def duplicate(protocol: Protocol, original: Spec) -> dict[str, Any]:
    """A copy with keys of its own. Its steps or questions name each other, not those of the original."""
    copy, taken = original.model_dump(), keys_in(protocol)
    for location, part in original.parts():
        if not location or (len(location) == 2 and location[0] in _WITH_STUDY_WIDE_KEYS):
            fields = within(copy, location)
            old, fields["key"] = fields["key"], free_key(fields["key"], taken)
            taken.add(fields["key"])
            if location:
                _rename(original, copy, _family(part), old, fields["key"])
    return copy


def _family(part: Spec) -> type[Spec]:
    return next((kind for kind in _NAMED_AS if isinstance(part, kind)), Spec)


def _rename(scope: Spec, document: dict[str, Any], family: type[Spec], old: str, new: str) -> set[str]:
    """Change the references in `scope`'s document. It returns the variables that stand in place of one."""
    kinds, name, variables = _NAMED_AS.get(family, ()), re.escape(old), set()
    in_measure = rf"^{name}(?=\.)" if family is StepSpec else rf"(?:^|(?<=\.)){name}$"
    insertion = {StepSpec: "chosen", QuestionSpec: "answer"}.get(family)
    for place, part in scope.parts():
        values = within(document, place)
        for field, about in type(part).document_fields().items():
            pick, value = marker(about, Pick), values[field]
            if pick and pick.kind in kinds:
                pattern = re.compile(in_measure if pick.kind in _MEASURES else f"^{name}$")
                if isinstance(value, list):
                    values[field] = [pattern.sub(new, each) for each in value]
                elif value.startswith("$"):
                    variables.add(value[1:])
                else:
                    values[field] = pattern.sub(new, value)
            elif insertion and field in part.shown_texts and isinstance(value, str):
                values[field] = re.sub(rf"(?<=\{{{insertion}:){name}(?=[|}}])", new, value)
    return variables
