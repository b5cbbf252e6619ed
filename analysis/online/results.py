"""Every figure of an experiment's report, as it is also written to results.json."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

from analysis import stats
from analysis.inversion.limits import critical_z, holm_steps
from analysis.online import inference
from analysis.online.columns import DAY, FromEvents, FromTotals, Users
from analysis.online.inference import ArmValue, Comparison, Difference, Pair, SampleRatio
from analysis.results.results_file import software
from core import clock
from experiments import hashing, observations
from experiments.design import Design, Guardrail, title_of
from experiments.models import Experiment, milliseconds

_MOST_LOOKS = 30


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    is_share: bool
    arms: list[ArmValue]
    differences: list[Difference]
    better: int
    """1 if more is better, -1 if less is, and 0 if nobody has said."""


@dataclass(frozen=True)
class GuardrailState:
    metric: str
    arm: str
    margin_percent: float
    stops: bool
    headroom: stats.Interval | None
    state: str
    """broken, holds, or open while the interval has zero in it."""
    limit: str
    """Whether `headroom` is to a limit below or above the control. Of two limits, it is to the nearer."""


@dataclass(frozen=True)
class Look:
    day: float
    sequential: dict[str, stats.Interval]


@dataclass
class Results:
    experiment: str
    title: str
    made_at: str
    status: str
    design: dict[str, Any]
    users: int
    in_two_arms: int
    in_another_arm: int
    """Users whom the site showed another arm than the one assigned."""
    outside: int
    events_after_end: int
    events: dict[str, int]
    sample_ratio: SampleRatio
    metrics: dict[str, Metric]
    not_measured: list[str]
    guardrails: list[GuardrailState]
    looks: list[Look]
    notes: list[str]
    software: dict[str, str]
    cautions: list[str] = field(default_factory=list)
    stages: Any = None


@dataclass(frozen=True)
class OnlineReport:
    """What each section of an experiment's report is built from."""

    experiment: Experiment
    design: Design
    results: Results

    @property
    def mark(self) -> str:
        return "Simulated data" if self.design.is_simulated else ""


def users_of(
    experiment: Experiment, observed: observations.Events | observations.Totals | None = None
) -> Users:
    observed = observed or observations.read(experiment)
    if isinstance(observed, observations.Totals):
        return FromTotals(observed, experiment.design)
    end = int(observed.at.max()) if experiment.log else milliseconds(experiment.stopped_at or clock.now())
    return FromEvents(observed, experiment.design, end)


def compare(users: Users, design: Design, metric: str, until: int | None = None) -> Comparison | None:
    column = users.column(metric, until)
    return (
        None
        if column is None
        else Comparison(column, users.arms, [arm.key for arm in design.arms], design.planned_users)
    )


def _check(
    design: Design, guardrail: Guardrail, comparison: Comparison | None, arm: str, is_sequential: bool
) -> GuardrailState:
    """Check an arm against its limit, or against one on each side if the metric has no direction."""
    tests, margin = len(design.guardrails) * (len(design.arms) - 1), guardrail.margin_percent
    ways = [way] if (way := design.direction(guardrail.metric)) else [1, -1]
    rooms = {
        way: comparison.headroom(arm, way, margin / 100, tests, is_sequential) if comparison else None
        for way in ways
    }
    nearest = min(ways, key=lambda way: (side(room := rooms[way]), room.estimate if room else 0))
    state = {-1: "broken", 0: "open", 1: "holds"}[side(rooms[nearest])]
    limit = "below" if nearest > 0 else "above"
    return GuardrailState(guardrail.metric, arm, margin, guardrail.stops, rooms[nearest], state, limit)


def guardrails(users: Users, design: Design, is_sequential: bool = True) -> list[GuardrailState]:
    states = []
    for guardrail in design.guardrails:
        comparison = compare(users, design, guardrail.metric)
        states += [_check(design, guardrail, comparison, arm.key, is_sequential) for arm in design.arms[1:]]
    return states


def side(interval: stats.Interval | None) -> int:
    """Return 1 or -1 if the interval lies wholly above or below zero, and otherwise 0."""
    if interval is None or interval.low is None or interval.high is None:
        return 0
    return (interval.low > 0) - (interval.high < 0)


def _looks(users: Users, design: Design) -> list[Look]:
    """Return the primary metric as it stood at the end of each day, by the events that are here now."""
    if not isinstance(users, FromEvents) or not design.primary:
        return []
    step = DAY * max(1, math.ceil((users.end - users.start) / (DAY * _MOST_LOOKS)))
    looks = []
    for until in (*range(users.start + step, users.end, step), users.end):
        if comparison := compare(users, design, design.primary, until):
            intervals = {
                arm.key: sequential[0]
                for arm in design.arms[1:]
                if (sequential := comparison.sequential(arm.key)) and sequential[0].low is not None
            }
            if intervals:
                looks.append(Look((until - users.start) / DAY, intervals))
    return looks


def _in_another_arm(users: Users, design: Design) -> int:
    weights, is_in = [arm.weight for arm in design.arms], users.arms >= 0
    pairs = zip(users.people[is_in].tolist(), users.arms[is_in].tolist(), strict=True)
    return sum(hashing.arm_of(person, weights) != arm for person, arm in pairs)


def _metrics(users: Users, design: Design, names: list[str], is_one_look: bool) -> dict[str, Metric]:
    """Return those of the metrics that some user has."""
    metrics, pairs = {}, dict[tuple[str, str], Pair | None]()
    for name in names:
        comparison = compare(users, design, name)
        arms = comparison.arms if comparison else []
        if comparison and any(each.value for each in arms):
            is_share = comparison.is_binary or (name == "click_through" and comparison.is_ratio)
            differences = list(filter(None, (comparison.difference(arm.key) for arm in design.arms[1:])))
            metrics[name] = Metric(name, title_of(name), is_share, arms, differences, design.direction(name))
            if is_one_look and design.primary in ("", name):
                pairs |= {(name, each.arm): comparison.pair(each.arm) for each in differences}
    _correct(metrics, pairs)
    return metrics


def _correct(metrics: dict[str, Metric], pairs: dict[tuple[str, str], Pair | None]) -> None:
    """Give these tests Holm's correction, with the intervals that agree with it."""
    family = [
        (metric.differences, place, pair, difference.p)
        for metric in metrics.values()
        for place, difference in enumerate(metric.differences)
        if (pair := pairs.get((metric.name, difference.arm))) and difference.p is not None
    ]
    steps = holm_steps([p for *_, p in family])
    for (differences, place, pair, _), (p, level) in zip(family, steps, strict=True):
        corrected = pair.interval(critical_z(level))
        differences[place] = replace(differences[place], corrected=corrected, corrected_p=p)


def compute(experiment: Experiment, users: Users) -> Results:
    design, is_one_look = experiment.design, bool(experiment.log)
    names = list(dict.fromkeys([*design.named_metrics(), *users.metrics]))
    metrics = _metrics(users, design, names, is_one_look)
    ratio = inference.sample_ratio(users.arms, [arm.weight for arm in design.arms])
    shared = design.model_dump(
        exclude={"recommenders": True, "notify": True, "arms": {"__all__": {"settings"}}}
    )
    return Results(
        experiment.slug,
        design.title,
        clock.now().isoformat(timespec="seconds"),
        experiment.status,
        shared | {"traffic": experiment.schedule},
        sum(ratio.users),
        users.in_two_arms,
        0 if experiment.log else _in_another_arm(users, design),
        users.outside,
        users.after_end,
        users.event_counts,
        ratio,
        metrics,
        [name for name in names if name not in metrics],
        guardrails(users, design, not is_one_look),
        _looks(users, design),
        experiment.log["notes"] if experiment.log else [],
        software(),
    )
