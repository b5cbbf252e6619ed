"""The whole protocol on one printable page, for an ethics board or a preregistration."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from core.models import User
from core.schema.specs import Spec
from studies.designer import diagram
from studies.designer.outline import Node, title_of
from studies.models import Study
from studies.protocol import conditions, parsing, plan_names
from studies.protocol.document import Placed, Protocol
from studies.protocol.questions.base import QuestionSpec
from studies.versioning import publishing
from studies.workspace import study_page

_SIZES = ("length", "min_items")


def _texts(part: Spec) -> list[tuple[str, str]]:
    fields = type(part).model_fields
    return [
        (title_of(name, fields[name]), text) for name in part.shown_texts if (text := getattr(part, name, ""))
    ]


def _settings(part: Spec) -> list[tuple[str, str]]:
    """Those that are not wording or a secret, and not at their defaults unless they are a list's size."""
    worded, fields = {title for title, _ in _texts(part)}, type(part).model_fields
    sizes = {title_of(name, fields[name]): str(getattr(part, name)) for name in _SIZES if name in fields}
    found = sizes | dict(Node(("any", 0), part).settings)
    return [pair for pair in found.items() if pair[0] not in worded and not pair[0].startswith("Completion")]


def _question(question: QuestionSpec) -> dict[str, Any]:
    measure = question.measure("")
    answers = [text for _, text in measure.options] or [
        f"{at} {text}".strip() for at, text in enumerate(measure.labels, 1)
    ]
    return {
        "spec": question,
        "answers": answers or getattr(question, "labels", []),
        "settings": [pair for pair in _settings(question) if pair[0] not in ("Options", "Points")],
    }


def _screens(protocol: Protocol, placed: Placed) -> list[dict[str, Any]]:
    """Each different form that the step takes, with the conditions that get it."""
    names = set(placed.step.variables().values())
    factors = [factor for factor in protocol.factors if names.intersection(factor.variable_names())]
    found = []
    for levels in conditions.cross(factors):
        if placed.step.is_shown(values := protocol.values(levels)):
            step = placed.step.resolved(values).worded()
            found.append(
                {
                    "condition": protocol.condition_title(levels) if levels else "",
                    "texts": _texts(step)
                    + [(f"Variant {v.key}", v.prompt) for v in getattr(step, "variants", ()) if v.prompt],
                    "settings": _settings(step),
                }
            )
    return found


@study_page
def printable(request: HttpRequest, user: User, study: Study, number: int | None = None) -> HttpResponse:
    version = get_object_or_404(study.versions, number=number) if number else None
    version = version or (None if publishing.has_changes(study) else study.version)
    protocol = version.protocol if version else study.draft_protocol()
    context: dict[str, Any] = {"study": study, "version": version, "protocol": protocol}
    if not version and (found := publishing.problems(protocol)):
        return render(request, "admin/study/printable.html", context | {"problems": found})
    frozen = parsing.freeze(protocol)
    protocol = parsing.thaw(frozen.text)
    pages, first, steps = protocol.questionnaires_by_key(), dict[str, str](), []
    for placed in protocol.placed_steps():
        page = placed.step.asks(pages)
        earlier = first.setdefault(page.key, placed.step.key) if page else ""
        steps.append(
            {
                "placed": placed,
                "screens": _screens(protocol, placed),
                "page": page,
                "page_texts": _texts(page) if page else [],
                "as_in": earlier * (earlier != placed.step.key),
                "questions": [_question(each) for each in page.questions] if page else [],
            }
        )
    outcomes, caps = plan_names.outcomes(protocol), protocol.recruitment.caps()
    context |= {
        "protocol": protocol,
        "hash": version.hash if version else frozen.hash,
        "lanes": diagram.lanes(protocol),
        "recommenders": [
            (spec, spec.__doc__, [] if spec.calls() else Node(("any",), spec).settings)
            for spec in protocol.recommenders
        ],
        "quotas": [(quota, caps[quota.key]) for quota in protocol.recruitment.quotas],
        "steps": steps,
        "endings": _texts(protocol.end),
        "quality": Node(("any",), protocol.quality).settings,
        "privacy": Node(("any",), protocol.privacy).settings,
        "primary": [outcomes[name] for name in protocol.analysis.primary],
        "planned": [
            (part.label, Node(("any",), part).settings)
            for at, part in protocol.parts()
            if at[:1] == ("analysis",)
        ],
        "constructs": [m for m in protocol.measures() if m.table == "scores"],
    }
    return render(request, "admin/study/printable.html", context)
