from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

from django import forms
from django.db import transaction
from django.http import QueryDict
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from catalogues.models import Item
from core.registry import Registry
from core.templatetags.markup import markdown
from studies.lists.slates import UnsavedSlate, shown_in
from studies.models import Impression, State, Visit
from studies.protocol.steps.step_types import StepSpec
from studies.steps.earlier_steps import EarlierSteps
from studies.versioning.versions import Published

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
    has_pages: ClassVar[bool] = False
    """Whether each stage stores answers of its own, with which an outdated submit would collide."""

    def __init__(self, spec: S, version: Published, visit: Visit, now: datetime) -> None:
        self.spec, self.version, self.visit, self.now = spec, version, visit, now
        self.participant = visit.participant

    def prepare(self) -> list[UnsavedSlate]:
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

    @property
    def stage(self) -> str:
        """Changes whenever the page does, so that an old form can be told from a new one."""
        return ""

    @property
    def screen(self) -> int:
        """It starts at 0 and rises with each new page of the step. A page that gains a list is not new."""
        return 0

    def is_outdated(self, data: QueryDict) -> bool:
        return bool(self.stage) and data.get("_lists") != self.stage

    def change(self, write: Callable[[], None]) -> None:
        """Write, and stay. The lock makes a double click count once, and never after the submit."""
        with transaction.atomic():
            if self.is_unchanged():
                write()

    def is_unchanged(self) -> bool:
        """Lock the visit, and see whether it is still at the stage that this request read."""
        visit = Visit.objects.select_for_update().filter(pk=self.visit.pk, submitted_at=None).first()
        if visit is None:
            return False
        visit.participant = self.participant
        return type(self)(self.spec, self.version, visit, self.now).stage == self.stage

    @cached_property
    def earlier(self) -> EarlierSteps:
        return EarlierSteps(self.version, self.visit)

    def rendered(self, text: str, item: Item | None = None) -> SafeString:
        """Markdown with its insertions. They go in afterwards, so that a tester's words are never markup."""
        return mark_safe(self.earlier.fill(markdown(text), {}, item, escape))

    def is_due(self) -> bool:
        """Whether this tester sees the step, given their earlier answers."""
        return self.earlier.allows(self.spec.shows_if(), {})

    def unshown_traits(self) -> dict[str, Any]:
        return {}

    def record_unshown(self) -> None:
        """Write this type's own rows for a step that was not due."""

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
        return shown_in(self.visit, self.version)


STEP_TYPES: Registry[type[StepType[Any]]] = Registry("step")


def register(kind: type[StepType[Any]]) -> None:
    STEP_TYPES.add(kind.spec_class.type_name, kind)
