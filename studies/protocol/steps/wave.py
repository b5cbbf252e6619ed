"""The spec of the step that ends one sitting and begins the next."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field

from core.schema.specs import Line, Markdown, Number, Problem
from core.translation import gettext_noop
from studies.protocol.fieldwork.sources import ADDRESS_HELP, Address
from studies.protocol.steps.base import MARKDOWN_HELP, Bindable, StepSpec


def _time_of_day(text: str) -> str:
    if text and not re.fullmatch(r"([01]?\d|2[0-3]):[0-5]\d", text):
        raise ValueError(f"{text!r} is not a time of day such as 21:00")
    return text and text.zfill(5)


class WaveSpec(StepSpec, name="wave"):
    """A break: one sitting ends here, and the steps after it open later."""

    label = "New wave"
    without_meaning = "reminder remind_after_hours completion_code completion_url"
    may_repeat = False
    starts_wave = True
    shared_settings = "after_days at testers_clock open_days if_missed reminder remind_after_hours"
    withheld = "title text completion_code completion_url"

    after_days: Number = Field(7, gt=0, le=3_650, description="Counted from the tester's own start.")
    at: Annotated[Line, AfterValidator(_time_of_day)] = Field(
        "", title="Opens at", description="Such as 21:00. Empty means the time of day at which they started."
    )
    testers_clock: bool = Field(
        False, title="By the tester's clock", description="Otherwise the study's time zone counts."
    )
    open_days: Number = Field(3, gt=0, le=3_650, description="How long it stays open.")
    if_missed: Literal["end", "skip"] = Field(
        "end",
        description="end: the tester is a dropout and their place is freed. skip: they wait for the next.",
    )
    reminder: bool = Field(
        True,
        title="Send one reminder by e-mail",
        description="To testers whose address is known, with their return link.",
    )
    remind_after_hours: Number = Field(
        0, ge=0, description="From its opening, if it is not finished by then."
    )
    completion_code: Line = Field("", description="For the sitting that ends here.")
    completion_url: Address = Field(
        "", title="Completion address", description=f"For the sitting that ends here. {ADDRESS_HELP}"
    )
    title: Annotated[Line, Bindable()] = Field(
        gettext_noop("Welcome back"), description="The heading once it is open."
    )
    text: Annotated[Markdown, Bindable()] = Field("", description=f"Shown once it is open. {MARKDOWN_HELP}")

    def window(self, start: datetime, zone: ZoneInfo) -> tuple[datetime, datetime]:
        """Return when the wave opens and closes. Days follow the wall clock across a clock change."""
        opens = _days_later(start.astimezone(zone), self.after_days)
        if self.at:
            opens = datetime.combine(opens.date(), time.fromisoformat(self.at), zone)
        return opens.astimezone(UTC), _days_later(opens, self.open_days).astimezone(UTC)

    def problems(self) -> Iterator[Problem]:
        if self.at and not float(self.after_days).is_integer():
            yield Problem(("after_days",), "with a time of day, after_days must be a whole number")
        if self.reminder and self.remind_after_hours >= 24 * self.open_days:
            yield Problem(("remind_after_hours",), "the reminder would come after the wave has closed")


def _days_later(local: datetime, days: float) -> datetime:
    # Only whole days follow the wall clock: the hour that a clock change repeats or skips has no order there.
    whole, part = divmod(days, 1)
    moved = local + timedelta(days=whole) if whole else local
    return (moved.astimezone(UTC) + timedelta(days=part)).astimezone(local.tzinfo)
