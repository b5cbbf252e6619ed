"""The specs of data quality and privacy."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from core.schema.specs import Line, Number, Problem, Spec

FlagKind = Literal[
    "attention",
    "comprehension",
    "speeding",
    "straight_lining",
    "hidden_tab",
    "honeypot",
    "repeated_identity",
    "second_browser",
]
FLAG_TITLES: dict[str, str] = {
    "attention": "Failed an attention check",
    "comprehension": "Failed a comprehension check",
    "speeding": "Speeding",
    "straight_lining": "Straight-lining",
    "hidden_tab": "Tab hidden for long",
    "honeypot": "Filled the honeypot",
    "repeated_identity": "Repeated identity",
    "second_browser": "Id used in a second browser",
}
MIN_STRAIGHT_LINE = 3


class ExclusionRule(Spec):
    """Leaves the testers who have a flag out of the results."""

    label = "Exclusion rule"
    shared_settings = "flag at_least"

    flag: FlagKind = Field(description="The kind to count.")
    at_least: int = Field(
        1,
        ge=1,
        le=1_000,
        title="At least this many",
        description="Each failed question or flagged page is one.",
    )

    def __str__(self) -> str:
        return f"{self.flag} at least {self.at_least} times" if self.at_least > 1 else self.flag


class Quality(Spec):
    """What is flagged, and which flags leave a tester out of the results. 0 switches a check off."""

    label = "Data quality"
    shared_settings = "min_seconds min_percent_of_median same_answers max_hidden_seconds honeypot exclude"

    min_seconds: Number = Field(0, ge=0, title="Fewest seconds", description="Completing faster is speeding.")
    min_percent_of_median: Number = Field(
        33,
        ge=0,
        le=100,
        description="Taking less than this share of the condition's median time is speeding.",
    )
    same_answers: int = Field(
        8, ge=0, le=500, description="This many equal Likert answers in a row are straight-lining."
    )
    max_hidden_seconds: Number = Field(
        120, ge=0, description="The longest that one page may be out of sight."
    )
    honeypot: bool = Field(False, description="Adds a field that people never see and simple bots fill in.")
    exclude: list[ExclusionRule] = Field(
        [], title="Exclusion rules", description="A tester who meets any of them is left out, but still paid."
    )

    def problems(self) -> Iterator[Problem]:
        if 0 < self.same_answers < MIN_STRAIGHT_LINE:
            yield Problem(("same_answers",), f"straight-lining takes at least {MIN_STRAIGHT_LINE} answers")
        for index, rule in enumerate(self.exclude):
            if rule.flag in ("speeding", "second_browser", "repeated_identity") and rule.at_least > 1:
                yield Problem(("exclude", index), f"a tester is flagged for {rule.flag} only once")


class Privacy(Spec):
    """What testers are told on the page about their data."""

    label = "Privacy"
    shared_settings = "retention_days"

    contact: Line = Field("", description="Whom testers can write to, such as a name and an e-mail address.")
    retention_days: int | None = Field(
        None,
        ge=1,
        le=36_500,
        description="Ids and addresses are erased this long after a tester's end. Empty keeps them.",
    )
