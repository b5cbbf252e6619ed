"""The specs of the questions that are answered in the tester's own words."""

from collections.abc import Iterator

from pydantic import Field

from core.schema.specs import Problem
from studies.protocol.measures import Measure
from studies.protocol.questions.base import QuestionSpec
from studies.protocol.rules import AnswerTest


class FreeTextSpec(QuestionSpec, name="text"):
    """A comment in the tester's own words."""

    label = "Long text"
    typical_seconds = 40
    shared_settings = "max_length"

    max_length: int = Field(10_000, ge=1, le=50_000, description="In characters.")

    def measure(self, step: str) -> Measure:
        return Measure(step, self.key, self.text, "text", "answers")

    def rule_problems(self, rule: AnswerTest) -> Iterator[Problem]:
        yield Problem(("question",), f"{self.key!r} is free text, which a rule cannot test")


class ShortTextSpec(FreeTextSpec, name="short_text"):
    """A few words, on one line."""

    label = "Short text"

    max_length: int = Field(200, ge=1, le=2_000, description="In characters.")
