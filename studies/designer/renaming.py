"""When a part's key changes, whatever names it follows."""

import re
from functools import reduce
from operator import getitem
from typing import Any

from catalogues.specs import RecommenderSpec
from core.specs import Location, Pick, Spec, marker
from studies.protocol.document import Factor, Protocol
from studies.protocol.questionnaires import Questionnaire
from studies.protocol.questions import QuestionSpec
from studies.protocol.steps import StepSpec

_MEASURES = ("outcome", "compared outcome", "mediator", "covariate")
_NAMED_AS: dict[type[Spec], tuple[str, ...]] = {
    RecommenderSpec: ("recommender",),
    Questionnaire: ("questionnaire",),
    Factor: ("factor", "within factor", "tested factor"),
    StepSpec: ("step with items", *_MEASURES),
    QuestionSpec: ("question", "screener question", "question or construct", *_MEASURES),
}


def within(document: Any, location: Location) -> Any:
    return reduce(getitem, location, document)


def follow(protocol: Protocol, document: dict[str, Any], location: Location, new: str) -> None:
    """`document` is the protocol's own, in which the part at `location` is about to get the key `new`."""
    renamed = dict(protocol.parts())[location]
    old, kinds = (
        getattr(renamed, "key", new),
        next((own for kind, own in _NAMED_AS.items() if isinstance(renamed, kind)), ()),
    )
    family = next((kind for kind in _NAMED_AS if isinstance(renamed, kind)), Spec)
    if (
        old == new
        or sum(isinstance(part, family) and getattr(part, "key", "") == old for _, part in protocol.parts())
        > 1
    ):
        return
    is_step, variables = isinstance(renamed, StepSpec), set()
    in_measure = re.compile(rf"^{re.escape(old)}(?=\.)" if is_step else rf"(?:^|(?<=\.)){re.escape(old)}$")
    insertion = {StepSpec: "chosen", QuestionSpec: "answer"}.get(family)
    for place, part in protocol.parts():
        fields = within(document, place)
        for name, field in type(part).document_fields().items():
            pick, value = marker(field, Pick), fields[name]
            if pick and pick.kind in kinds:
                pattern = in_measure if pick.kind in _MEASURES else re.compile(f"^{re.escape(old)}$")
                fields[name] = (
                    [pattern.sub(new, each) for each in value]
                    if isinstance(value, list)
                    else pattern.sub(new, value)
                )
                variables |= {value[1:]} if isinstance(value, str) and value.startswith("$") else set()
            elif insertion and name in part.shown_texts and isinstance(value, str):
                fields[name] = re.sub(rf"(?<=\{{{insertion}:){re.escape(old)}(?=[|}}])", new, value)
    for level in (level for factor in document["factors"] for level in factor["levels"]):
        level["set"] |= {name: new for name in variables if level["set"].get(name) == old}
