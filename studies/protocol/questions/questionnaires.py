"""Questionnaires, with the scores that they give."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import Field, SerializeAsAny

from core.registry import Registry
from core.schema.specs import Keyed, Line, Markdown, Number, Pick, Problem
from studies.protocol import insertions
from studies.protocol.measures import Measure
from studies.protocol.questions.base import QuestionSpec, ScaleSpec
from studies.protocol.questions.demographics import is_demographic
from studies.protocol.questions.instruments import Instrument
from studies.protocol.rules import Threshold


class Construct(Keyed):
    """What several questions on one scale measure together."""

    label = "Construct"
    without_meaning = "title definition origin"
    shared_settings = "origin method min_answered score_from score_to includes"
    shared_wording = "title definition"

    title: Line = Field("", description="Its name in reports.")
    definition: Line = Field("", description="What it measures. Reports repeat it.")
    origin: Line = Field("", description="Where the wording comes from. Reports repeat it.")
    method: Literal["mean", "sum"] = Field(
        "mean", description="In a sum, a missing answer counts as the others' mean."
    )
    min_answered: int = Field(
        1, ge=1, le=500, title="Fewest answers", description="With fewer there is no score."
    )
    score_from: Number | None = Field(
        None, description="With both ends, the score is stretched to run from this."
    )
    score_to: Number | None = Field(None, description="The upper end of that range.")
    includes: list[Line] = Field([], description="Constructs whose questions count towards this one too.")

    def bounds(self, scale: list[ScaleSpec]) -> tuple[float, float]:
        """Return the lowest and the highest score."""
        if self.score_from is not None and self.score_to is not None:
            return self.score_from, self.score_to
        (low, high), times = scale[0].bounds, len(scale) if self.method == "sum" else 1
        return low * times, high * times

    def measure(self, step: str, scale: list[ScaleSpec]) -> Measure:
        keys = ", ".join(f"{q.key} (reversed)" if q.reversed else q.key for q in scale)
        coding, (low, high) = f"{self.method.title()} of {keys}", self.bounds(scale)
        if self.score_from is not None:
            coding += f", stretched to run from {low:g} to {high:g}"
        if self.min_answered > 1:
            coding += f", given {self.min_answered} answers or more"
        kind = scale[0].measure(step).kind
        return Measure(step, self.key, self.title or self.key, kind, "scores", coding, (low, high))

    def problems(self) -> Iterator[Problem]:
        low, high = self.score_from, self.score_to
        if (low is None) != (high is None) or (low is not None and high is not None and low >= high):
            yield Problem(("score_from",), "give both ends of the range, the lower first, or neither")


class Derived(Keyed):
    """A yes-or-no variable: whether every one of its thresholds is met."""

    label = "Derived variable"
    without_meaning = "title"
    shared_settings = "when"
    shared_wording = "title"

    title: Line = Field("", description="Its name in reports.")
    when: list[Threshold] = Field(
        [], title="Thresholds", description="On this questionnaire's answers or scores."
    )

    def problems(self) -> Iterator[Problem]:
        if not self.when:
            yield Problem(("when",), "the variable has no thresholds")


class Questionnaire(Keyed):
    """One page of questions or several: library entries first, then instruments, then its own."""

    label = "Questionnaire"
    shown_texts = ("introduction",)
    shared_settings = "matrix shuffle library instruments constructs questions derived"
    shared_wording = "introduction"

    introduction: Markdown = Field("", description="Shown above the questions. Markdown works here.")
    matrix: bool = Field(
        False,
        title="Show neighbouring statements that share a scale as a matrix",
        description="On a phone it stacks.",
    )
    shuffle: bool = Field(
        False,
        title="Shuffle the questions on each page",
        description="Each tester gets an order of their own.",
    )
    library: Annotated[list[Line], Pick("library entry")] = Field(
        [], description="Ready-made questions, model-written and not yet validated."
    )
    instruments: list[Instrument] = Field(
        [], title="Published instruments", max_length=10, description="Each adds its questions and its score."
    )
    constructs: list[Construct] = Field([], description="The scores that its own questions count towards.")
    questions: list[Annotated[SerializeAsAny[QuestionSpec], QuestionSpec.of_its_type()]] = Field(
        [], max_length=500, description="Its own, in order."
    )
    derived: list[Derived] = Field(
        [],
        title="Derived variables",
        max_length=50,
        description="Yes-or-no outcomes made from its answers and scores.",
    )

    def scale(self, construct: str) -> list[ScaleSpec]:
        """Return the questions that count towards a construct."""
        keys = {
            construct,
            *(key for each in self.constructs if each.key == construct for key in each.includes),
        }
        return [q for q in self.questions if isinstance(q, ScaleSpec) and q.construct_key in keys]

    def pages(self) -> list[list[QuestionSpec]]:
        """Split the questions into pages.

        A question that depends on an answer on its page starts a new one, so that no script is needed.
        """
        pages: list[list[QuestionSpec]] = []
        for question in self.questions:
            needs = {rule.question for rule in question.show_if}
            needs |= {
                each.key
                for each in insertions.found_in(question.text, question.hint)
                if each.kind == "answer"
            }
            if not pages or question.new_page or (needs and any(each.key in needs for each in pages[-1])):
                pages.append([])
            pages[-1].append(question)
        return pages

    def measures(self, step: str) -> Iterator[Measure]:
        background = {
            each.key
            for each in self.questions
            if each.background or is_demographic(each.key, each.text, each.measure(step).is_ordinal)
        }
        for construct in self.constructs:
            if scale := self.scale(construct.key):
                if all(question.key in background for question in scale):
                    background.add(construct.key)
                yield replace(construct.measure(step, scale), is_background=construct.key in background)
        for each in self.derived:
            coding = "1 if " + " and ".join(map(str, each.when))
            measure = Measure(step, each.key, each.title or each.key, "binary", "scores", coding)
            yield replace(measure, is_background=all(rule.question in background for rule in each.when))
        for question in self.questions:
            measure = replace(question.measure(step), is_background=question.key in background)
            yield measure if question.check == "none" else replace(measure, is_detail=True)

    def _sources(self) -> dict[str, "Questionnaire"]:
        """Return the library entries and instruments to copy in, by what messages call them."""
        whole = (each for each in self.instruments if not any(each.problems()))
        return {f"the library entry {name!r}": LIBRARY[name] for name in self.library if name in LIBRARY} | {
            f"the instrument {each.key!r}": Questionnaire.model_validate(each.expanded()) for each in whole
        }

    def with_library(self) -> Self:
        """Return a copy with library entries and instruments written out. Faulty ones stay named."""
        sources: list[Questionnaire] = [*self._sources().values(), self]
        update: dict[str, Any] = {
            "library": [name for name in self.library if name not in LIBRARY],
            "instruments": [each for each in self.instruments if any(each.problems())],
            "constructs": [construct for source in sources for construct in source.constructs],
            "questions": [question.written_out() for source in sources for question in source.questions],
        }
        return self.model_copy(update=update)

    def problems(self) -> Iterator[Problem]:
        if not (self.questions or self.library or self.instruments):
            yield Problem((), "the questionnaire has no questions")
        if len(set(self.library)) < len(self.library):
            yield Problem(("library",), "a library entry is named twice")
        yield from self._clashes()
        whole = self.with_library()
        for construct in whole.constructs:
            here = ("constructs", self.constructs.index(construct)) if construct in self.constructs else ()
            if fault := whole._scale_fault(construct):
                yield Problem(here, fault)
        questions = {question.key: question for question in whole.questions}
        for index, each in enumerate(self.derived):
            for place, rule in enumerate(each.when):
                faults = questions[rule.question].rule_problems(rule) if rule.question in questions else ()
                yield from (Problem(("derived", index, "when", place), fault.message) for fault in faults)

    def _clashes(self) -> Iterator[Problem]:
        """Yield each key that is used twice. Questions, constructs and variables all become columns."""
        owners: dict[str, str] = {}
        for name, source in self._sources().items():
            for part in (*source.constructs, *source.questions):
                if owners.setdefault(part.key, name) != name:
                    yield Problem((), f"{owners[part.key]} and {name} both use the key {part.key!r}")
        for field, name in (
            ("questions", "a question"),
            ("constructs", "a construct"),
            ("derived", "a variable"),
        ):
            for index, part in enumerate(getattr(self, field)):
                if owners.setdefault(part.key, name) != name:
                    yield Problem(
                        (field, index, "key"), f"{owners[part.key]} already uses the key {part.key!r}"
                    )

    def _scale_fault(self, construct: Construct) -> str | None:
        scale, name = self.scale(construct.key), repr(construct.key)
        plain = {each.key for each in self.constructs if not each.includes}
        if not plain.issuperset(construct.includes):
            return f"{name} can include only constructs of this questionnaire that include none themselves"
        if not scale:
            return f"no question counts towards {name}"
        if len({question.bounds for question in scale}) > 1:
            return f"the questions of {name} must have the same number of points"
        if len({question.measure("").kind for question in scale}) > 1:
            return f"either all the questions of {name} compare two lists, or none"
        if construct.min_answered > len(scale):
            return f"{name} has fewer questions than it needs answers"
        return None


LIBRARY: Registry[Questionnaire] = Registry("library entry")
"""Filled by `surveys.library`."""
