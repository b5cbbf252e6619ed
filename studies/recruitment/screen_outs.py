"""How many of Prolific's screen-out slots are used. Prolific pauses a study when they run out."""

from dataclasses import dataclass

from studies import versions
from studies.models import Mode, State, Study
from studies.protocol.fieldwork.sources import ProlificSource

_NEARLY_ALL = 0.8


@dataclass(frozen=True)
class ScreenOuts:
    used: int
    slots: int | None

    @property
    def are_gone(self) -> bool:
        return self.slots is not None and self.used >= self.slots

    @property
    def are_running_out(self) -> bool:
        return self.slots is not None and self.used >= _NEARLY_ALL * self.slots


def count(study: Study) -> ScreenOuts | None:
    """Count the live testers who were given the screen-out code. Return None if the study has none."""
    source = versions.load(study.version_id).source
    if not isinstance(source, ProlificSource) or not any(route := source.exit_route("screened_out")):
        return None
    ends = (State.DECLINED, State.SCREENED_OUT, State.OVER_QUOTA, State.WITHDRAWN)
    # By transitions, since somebody who is let in later has used a slot all the same.
    screened_out = study.participants.filter(
        mode=Mode.LIVE, transitions__target__in=[state for state in ends if source.exit_route(state) == route]
    )
    return ScreenOuts(screened_out.distinct().count(), source.screen_out_slots)
