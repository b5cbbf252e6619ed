"""The types of step, as a document describes them."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, ValidationInfo, field_serializer, field_validator

from core.registry import Registry
from core.specs import Blank, Keyed, Line, Markdown, Pick, Problem, Typed, marker
from studies.protocol.measures import Measure
from studies.protocol.questions import Questionnaire
from studies.protocol.rules import ItemRule, all_hold

VARIABLE_PATTERN = r"[A-Za-z][A-Za-z0-9_-]{0,63}"
MARKDOWN_HELP = "Markdown works here: **bold**, lists and links."


@dataclass(frozen=True)
class Bindable:
    """Marks a field that may hold `$name` in place of its own type, until the step is resolved."""


class Variable(str):
    """`$name`, which a factor's level gives a value."""


class StepSpec(Typed, Keyed):
    """A page that testers see. They go through the steps in order."""

    registry = Registry("step")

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

    def problems(self) -> Iterator[Problem]:
        if not self.text.strip():
            yield Problem(("text",), "the step has no text")


class ConsentSpec(TextSpec, name="consent"):
    """What the study involves, with a choice to take part or not."""

    label = "Consent"

    def decides_admission(self) -> bool:
        return True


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

    def must_come_last(self) -> bool:
        return self.ask_again


class SurveySpec(StepSpec, name="survey"):
    """One questionnaire."""

    label = "Survey"
    can_come_first = True

    title: Annotated[Line, Bindable()] = Field("A few questions", description="The heading.")
    questionnaire: Annotated[Line, Pick("questionnaire")] = ""
    screener: bool = Field(False, description="Eligibility rules and quotas use these answers.")

    def decides_admission(self) -> bool:
        return self.screener

    def asks(self, questionnaires: Mapping[str, Questionnaire]) -> Questionnaire | None:
        return questionnaires.get(self.questionnaire)

    def measures(self, questionnaires: Mapping[str, Questionnaire]) -> Iterator[Measure]:
        if questionnaire := self.asks(questionnaires):
            yield from questionnaire.measures(self.key)


class ElicitSpec(StepSpec, name="elicit"):
    """The tester gives stars to well-known items, so that lists can be made for them."""

    label = "Rate items"
    collects_ratings = True

    prompt: Annotated[Line, Bindable()] = "Rate the ones that you know"
    min_items: Annotated[int, Bindable()] = Field(5, ge=1, le=100, title="Ratings needed")
    length: Annotated[int, Bindable()] = Field(
        18, ge=1, le=100, title="Items offered at a time", description="The tester can ask for more."
    )
    pool: int = Field(
        100, ge=1, le=100_000, description="Items are drawn by chance from this many of the most rated."
    )

    def catalogue_problems(self, items: list[dict[str, Any]]) -> Iterator[Problem]:
        if self.min_items > len(items):
            yield Problem(("min_items",), f"the catalogue has only {len(items)} items")


class ChooseSpec(StepSpec, name="choose"):
    """A timed task: the tester picks one item from a recommender's list."""

    label = "Choose an item"

    prompt: Annotated[Line, Bindable()] = Field("Pick one.", description="The task, as the tester reads it.")
    recommender: Annotated[Line, Pick("recommender"), Bindable()] = ""
    length: Annotated[int, Bindable()] = Field(10, ge=1, le=100, title="Items in the list")
    explain: Annotated[bool, Bindable()] = Field(False, title="Say why each item is recommended")
    allow_repeats: Annotated[bool, Bindable()] = Field(
        False, title="Allow items that the tester has rated or been shown"
    )
    allow_give_up: Annotated[bool, Bindable()] = Field(False, title="Let the tester give up")
    time_limit_seconds: Annotated[int | None, Bindable()] = Field(
        None, ge=1, le=86_400, title="Time limit in seconds"
    )
    correct: list[ItemRule] = Field(
        [],
        title="Answer key",
        description="A choice is correct if it meets every rule. None for a free choice.",
    )

    def recommenders(self) -> list[str]:
        return [self.recommender]

    def heading(self) -> str:
        return "" if isinstance(self.prompt, Variable) else self.prompt

    def time_limit(self) -> int | None:
        return self.time_limit_seconds

    def measures(self, questionnaires: Mapping[str, Questionnaire]) -> Iterator[Measure]:
        def measure(name: str, title: str, kind: Any, coding: str, **more: Any) -> Measure:
            return Measure(self.key, name, title, kind, "tasks", coding, **more)

        can_fail = bool(self.allow_give_up or self.time_limit_seconds)
        yield measure(
            "completed", "Completion", "binary", "1 chose an item, 0 did not", is_detail=not can_fail
        )
        if self.correct:
            yield measure(
                "correct", "Accuracy", "binary", "1 met the answer key, 0 did not", given="solvable"
            )
        yield measure("seconds", "Time", "time", "Server time from first display to submit")
        yield measure("active_seconds", "Visible time", "time", "The browser's visible time", is_detail=True)
        yield measure("chosen_rank", "Rank chosen", "number", "1 is the top of the list", is_detail=True)

    def catalogue_problems(self, items: list[dict[str, Any]]) -> Iterator[Problem]:
        if not any(all_hold(self.correct, item) for item in items):
            yield Problem(("correct",), "no item in the catalogue meets this answer key")


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


class BlockSpec(StepSpec, name="block"):
    """Steps that every tester repeats once for each level of a within factor, in a balanced order."""

    label = "Repeated block"

    repeat_for: Annotated[list[Line], BeforeValidator(_listed), Pick("within factor")] = Field(
        [], description="With several factors, the block repeats for every combination."
    )
    steps: list[Step] = Field([], max_length=200)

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
