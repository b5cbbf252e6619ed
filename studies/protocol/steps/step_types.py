"""The types of step, as a document describes them."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, ValidationInfo, field_serializer, field_validator

from core.registry import Registry
from core.schema.specs import Advanced, Blank, Keyed, Line, Markdown, Pick, Problem, Typed, marker
from studies.protocol.measures import Measure
from studies.protocol.questions.questionnaires import Questionnaire
from studies.protocol.rules import ShowIf, ShowRule

VARIABLE_PATTERN = r"[A-Za-z][A-Za-z0-9_-]{0,63}"
MARKDOWN_HELP = "Markdown works here: **bold**, lists and links."


@dataclass(frozen=True)
class Bindable:
    """Marks a field that may hold `$name` in place of its own type, until the step is resolved."""


class Variable(str):
    """`$name`, which a factor's level gives a value."""


Show = Annotated[
    bool,
    Bindable(),
    Advanced(),
    Field(title="Show this step", description="With a $variable, only some conditions have it."),
]


class StepSpec(Typed, Keyed):
    """A page that testers see. They go through the steps in order."""

    registry = Registry("step")

    shown_texts: ClassVar[tuple[str, ...]] = (
        "title",
        "text",
        "prompt",
        "second_prompt",
        "question",
        "explanation_template",
    )

    can_come_first: ClassVar[bool] = False
    """Whether it can be shown to somebody of whom nothing is stored yet."""
    collects_ratings: ClassVar[bool] = False
    may_repeat: ClassVar[bool] = True
    """Whether it can stand inside a block."""

    @field_validator("*", mode="wrap")
    @classmethod
    def _allow_variable(cls, value: Any, validate: Callable[[Any], Any], info: ValidationInfo) -> Any:
        named = isinstance(value, str) and re.fullmatch(rf"\${VARIABLE_PATTERN}", value)
        if named and marker(cls.model_fields[str(info.field_name)], Bindable) is not None:
            return Variable(value)
        return validate(value)

    @field_serializer("*", mode="wrap")
    def _write_variable(self, value: Any, write: Callable[[Any], Any]) -> Any:
        return str(value) if isinstance(value, Variable) else write(value)

    def variables(self) -> dict[str, str]:
        """The name of the variable in each field that has one."""
        return {field: value[1:] for field, value in self if isinstance(value, Variable)}

    def resolved(self, values: Mapping[str, str]) -> Self:
        """The step as one condition sees it."""
        bound = {field: values[name] for field, name in self.variables().items()}
        if not bound:
            return self
        read = {field: Blank.if_blank(value) for field, value in bound.items()}
        return self.model_validate({**self.model_dump(), **read})

    def is_shown(self, values: Mapping[str, str]) -> bool:
        """Whether a condition that sets these variables has the step."""
        show = getattr(self, "show", True)
        if isinstance(show, Variable):
            return (
                self.resolved(values).is_shown({})
                if values.keys() >= set(self.variables().values())
                else True
            )
        return bool(show)

    def shows_if(self) -> list[ShowRule]:
        return getattr(self, "show_if", [])

    def is_loop(self) -> bool:
        return False

    def offers(self, how: str) -> bool:
        """Whether items are `shown`, `chosen` or `rated` in it."""
        return False

    def insertable(self) -> list[str]:
        """Its texts that may hold an earlier answer or a chosen item."""
        return []

    def worded(self) -> Self:
        """With any usual wording fitted to its settings."""
        return self

    def rotations(self) -> dict[str, list[str]]:
        """For each field of a visit that is balanced apart from the conditions, the values that it takes."""
        return {}

    def in_variant(self, key: str) -> Self:
        return self

    def names_ratings(self) -> bool:
        """Whether its explanations must name the ratings behind an item."""
        return False

    def decides_admission(self) -> bool:
        """Testers get their place and condition after the last such step."""
        return False

    def must_come_last(self) -> bool:
        return False

    def asks(self, questionnaires: Mapping[str, Questionnaire]) -> Questionnaire | None:
        return None

    def recommenders(self) -> list[str]:
        return []

    def heading(self) -> str:
        """What a report calls the step, beside its key."""
        return ""

    def time_limit(self) -> int | None:
        return None

    def measures(self, questionnaires: Mapping[str, Questionnaire]) -> Iterator[Measure]:
        return iter(())

    def catalogue_problems(self, items: list[dict[str, Any]]) -> Iterator[Problem]:
        """Why the step cannot work with these items."""
        return iter(())


Step = Annotated[SerializeAsAny[StepSpec], StepSpec.of_its_type()]


class TextSpec(StepSpec, name="text"):
    """A page to read, such as instructions."""

    label = "Text"
    can_come_first = True

    title: Annotated[Line, Bindable()] = Field("", description="The heading. Empty means the study's title.")
    text: Annotated[Markdown, Bindable()] = Field("", description=MARKDOWN_HELP)
    show: Show = True
    show_if: ShowIf = []

    def insertable(self) -> list[str]:
        return [self.title, self.text]

    def problems(self) -> Iterator[Problem]:
        if self.show is not True and not self.may_repeat:
            yield Problem(("show",), "every tester is debriefed; use a $variable for the text instead")
        if not self.text.strip():
            yield Problem(("text",), "the step has no text")


class ConsentSpec(TextSpec, name="consent"):
    """What the study involves, with a choice to take part or not."""

    label = "Consent"

    def decides_admission(self) -> bool:
        return True

    def insertable(self) -> list[str]:
        return []  # its record must be the text itself


class DebriefSpec(TextSpec, name="debrief"):
    """What the study was really about. Testers who leave early read it on their final page."""

    label = "Debriefing"
    can_come_first = may_repeat = False

    title: Annotated[Line, Bindable()] = Field("What this study was about", description="The heading.")
    ask_again: bool = Field(
        False,
        title="Ask for consent again",
        description="A tester who now says no is withdrawn, and still gets the completion code.",
    )

    def insertable(self) -> list[str]:
        return []

    def must_come_last(self) -> bool:
        return self.ask_again


class SurveySpec(StepSpec, name="survey"):
    """One questionnaire."""

    label = "Survey"
    can_come_first = True

    title: Annotated[Line, Bindable()] = Field("A few questions", description="The heading.")
    questionnaire: Annotated[Line, Pick("questionnaire")] = Field("", description="The one to ask.")
    screener: bool = Field(False, description="Eligibility rules and quotas use these answers.")
    for_each: Literal["none", "shown", "chosen", "rated", "fixed"] = Field(
        "none",
        title="Repeat for each item that was",
        description="Each item gets the questionnaire on pages of its own.",
    )
    from_step: Annotated[Line, Pick("step with items", optional=True)] = Field(
        "",
        title="In the step",
        description="The earlier step in which the items were shown, chosen or rated.",
    )
    items: list[Line] = Field([], max_length=100, description="For fixed: their ids.")
    max_items: int = Field(
        10, ge=1, le=100, title="At most this many items", description="For a survey that repeats for items."
    )
    shuffle_items: bool = Field(
        False, title="Draw the items in random order", description="Otherwise they come in their own order."
    )
    show: Show = True
    show_if: ShowIf = []

    def is_loop(self) -> bool:
        return self.for_each != "none"

    def insertable(self) -> list[str]:
        return [self.title]

    def problems(self) -> Iterator[Problem]:
        if len(self.items) > self.max_items and not self.shuffle_items:
            yield Problem(
                ("max_items",), "the last items would never be asked about; raise this, or shuffle them"
            )

    def decides_admission(self) -> bool:
        return self.screener

    def asks(self, questionnaires: Mapping[str, Questionnaire]) -> Questionnaire | None:
        return questionnaires.get(self.questionnaire)

    def measures(self, questionnaires: Mapping[str, Questionnaire]) -> Iterator[Measure]:
        if questionnaire := self.asks(questionnaires):
            yield from questionnaire.measures(self.key)


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


class BlockSpec(StepSpec, name="block"):
    """Steps that every tester repeats once for each level of a within factor, in a balanced order."""

    label = "Repeated block"

    repeat_for: Annotated[list[Line], BeforeValidator(_listed), Pick("within factor")] = Field(
        [], description="With several factors, the block repeats for every combination."
    )
    steps: list[Step] = Field(
        [], max_length=200, description="Any but consent, screeners, debriefings, waves and blocks."
    )

    def problems(self) -> Iterator[Problem]:
        if not self.steps:
            yield Problem(("steps",), "the block has no steps")
        if len(set(self.repeat_for)) < len(self.repeat_for):
            yield Problem(("repeat_for",), "a factor is named twice")
        for index, step in enumerate(self.steps):
            if isinstance(step, BlockSpec):
                yield Problem(("steps", index), "blocks cannot nest; list several factors in repeat_for")
            if step.decides_admission():
                yield Problem(("steps", index), "consent and screeners cannot be inside a block")
            if not step.may_repeat:
                yield Problem(("steps", index), f"a {step.type} step cannot be inside a block")
