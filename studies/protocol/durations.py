"""How long a study is likely to take. These are rules of thumb; a pilot measures the real times."""

from collections import Counter
from collections.abc import Mapping

from studies.protocol import conditions
from studies.protocol.document import Protocol


def minutes_by_wave(protocol: Protocol, between: Mapping[str, str]) -> list[float]:
    """Estimate the minutes of each sitting in one between condition. The protocol must have no problems."""
    steps = {placed.step.key: placed.step for placed in protocol.placed_steps()}
    questionnaires = protocol.with_library().questionnaires_by_key()
    first_order = next(iter(conditions.orders(protocol).values()))
    seconds = Counter[int]()
    for page in conditions.full_plan(protocol, between, first_order):
        step = steps[page["step"]].resolved(protocol.values(page["levels"]))
        seconds[page["wave"]] += round(step.typical_seconds(questionnaires))
    return [total / 60 for total in seconds.values()]
