"""The scoring of published instruments. Their wording is the researcher's to paste."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import Field

from core.schema.specs import Keyed, Line, Paragraphs, Problem


@dataclass(frozen=True)
class _Preset:
    title: str
    count: int
    question: dict[str, Any]
    score: tuple[int, int]
    line: str = "STATEMENT"
    reversed: range = range(0)
    parts: dict[str, range] = field(default_factory=dict)


_PRESETS = {
    "sus": _Preset("SUS", 10, {"type": "likert", "points": 5}, (0, 100), reversed=range(2, 11, 2)),
    "umux_lite": _Preset("UMUX-Lite", 2, {"type": "likert", "points": 7}, (0, 100)),
    "ueq_s": _Preset(
        "UEQ-S",
        8,
        {"type": "differential", "points": 7},
        (-3, 3),
        "NEGATIVE WORD | POSITIVE WORD",
        parts={"pragmatic": range(1, 5), "hedonic": range(5, 9)},
    ),
    "nasa_tlx": _Preset(
        "Raw NASA-TLX",
        6,
        {"type": "slider", "min": 0, "max": 100, "step": 5},
        (0, 100),
        "QUESTION | LEAST WORKLOAD | MOST WORKLOAD",
    ),
}


class Instrument(Keyed):
    """The scale and scoring of a published questionnaire, with the wording that you supply."""

    label = "Published instrument"
    shared_settings = "preset"
    shared_wording = "wording labels"

    preset: Literal["sus", "umux_lite", "ueq_s", "nasa_tlx"] = Field(
        description="Whose scale and scoring to use."
    )
    wording: Annotated[list[Line], Paragraphs()] = Field(
        [],
        description="The wording that you are licensed to use, in its published order. "
        "UEQ-S: negative | positive. NASA-TLX: question | least workload | most workload.",
    )
    labels: list[Line] = Field(
        [], description="For the points of SUS and UMUX-Lite. Empty for disagree to agree."
    )

    def problems(self) -> Iterator[Problem]:
        preset = _PRESETS[self.preset]
        if len(self.wording) != preset.count:
            yield Problem(("wording",), f"{preset.title} has {preset.count} lines, not {len(self.wording)}")
        for line in self.wording:
            parts = line.split("|")
            if len(parts) != preset.line.count("|") + 1 or not all(map(str.strip, parts)):
                yield Problem(("wording",), f"write {line[:60]!r} as {preset.line}")
        if self.labels and ("|" in preset.line or len(self.labels) not in (2, preset.question["points"])):
            yield Problem(("labels",), "give a label for each point of SUS or UMUX-Lite, or two for the ends")
        if len(self.key) > 50:
            yield Problem(("key",), "this key begins those of its questions, so it may have 50 characters")

    def expanded(self) -> dict[str, Any]:
        """Return its constructs and questions as a document writes them. A score needs every answer."""
        preset, questions = _PRESETS[self.preset], []
        for number, line in enumerate(self.wording, start=1):
            parts = [part.strip() for part in line.split("|")]
            part = next((f"_{name}" for name, numbers in preset.parts.items() if number in numbers), "")
            questions.append(
                {
                    **preset.question,
                    "key": f"{self.key}_{number}",
                    "construct": self.key + part,
                    "reversed": number in preset.reversed,
                    "text": "" if len(parts) == 2 else parts[0],
                    "labels": parts[-2:] if len(parts) > 1 else self.labels,
                }
            )
        common = {
            "score_from": preset.score[0],
            "score_to": preset.score[1],
            "origin": f"{preset.title}, as the researcher supplied it",
        }
        includes = [f"{self.key}_{name}" for name in preset.parts]
        constructs = [
            {"key": self.key, "title": preset.title, "includes": includes, "min_answered": preset.count}
        ]
        constructs += [
            {"key": f"{self.key}_{name}", "title": f"{preset.title}, {name}", "min_answered": len(numbers)}
            for name, numbers in preset.parts.items()
        ]
        return {"key": self.key, "constructs": [each | common for each in constructs], "questions": questions}
