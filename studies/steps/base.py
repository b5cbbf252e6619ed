from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

from django import forms
from django.http import QueryDict

from core.registry import Registry
from studies.models import Impression, State, Visit
from studies.protocol.steps import StepSpec
from studies.slates import Drawn
from studies.versions import Published

S = TypeVar("S", bound=StepSpec)


@dataclass(frozen=True)
class Conclusion:
    """What a valid form means for the visit and the participant."""

    outcome: str = Visit.Outcome.COMPLETED
    correct: bool | None = None
    details: dict[str, Any] = field(default_factory=dict)
    traits: dict[str, Any] = field(default_factory=dict)
    signs: dict[str, Any] = field(default_factory=dict)
    """For the data quality flags."""
    ends_as: State | None = None
    withdraws: bool = False
    """Unlike `ends_as`, it lets the page count first, so that a last page still completes the study."""
    reason: str = ""


class StepType(Generic[S]):
    """One step during one request. `now` is when the request arrived."""

    spec_class: ClassVar[type[StepSpec]]
    template: ClassVar[str]
    keeps_drafts: ClassVar[bool] = False
    """Whether the page's script may store its choice fields before they are sent."""

    def __init__(self, spec: S, version: Published, visit: Visit, now: datetime) -> None:
        self.spec, self.version, self.visit, self.now = spec, version, visit, now
        self.participant = visit.participant

    def prepare(self) -> list[Drawn]:
        """Before the first display: draw the lists to show. It may fill in the unsaved visit."""
        return []

    def form(self, data: QueryDict | None, action: str = "") -> forms.Form:
        """`action` names the secondary button that sent the form, if one did."""
        return forms.Form(data)

    def context(self, form: forms.Form) -> dict[str, Any]:
        return {}

    def shows_linked_pictures(self) -> bool:
        return False

    @property
    def is_over(self) -> bool:
        """Whether its time has run out."""
        return False

    def frame_origin(self) -> str:
        """Where the page that it embeds comes from."""
        return ""

    def is_outdated(self, data: QueryDict) -> bool:
        """Whether the page has changed since this form was shown."""
        return False

    def stays(self, form: forms.Form) -> bool:
        """Carry out a valid form that asks for something on this page, if it does."""
        return False

    def conclude(self, form: forms.Form) -> Conclusion:
        return Conclusion()

    def record(self, form: forms.Form) -> None:
        """Write this type's own rows, inside the submit's transaction."""

    def given(self) -> Iterator[tuple[str, object]]:
        """What the tester was asked on a submitted page and what they gave, as they would recognise it."""
        return iter(())

    @cached_property
    def impressions(self) -> list[Impression]:
        """What is on the page, in its order."""
        shown = Impression.objects.filter(slate__visit=self.visit).select_related("item", "slate")
        return list(shown.defer("slate__profile").order_by("slate__number", "rank"))


STEP_TYPES: Registry[type[StepType[Any]]] = Registry("step")


def register(kind: type[StepType[Any]]) -> None:
    STEP_TYPES.add(kind.spec_class.type_name, kind)
