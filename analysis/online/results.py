"""Every figure of an experiment's report, as it is also written to results.json."""

import math
from dataclasses import dataclass, field
from typing import Any

from analysis import stats
from analysis.online import inference
from analysis.online.columns import DAY, FromEvents, FromTotals, Users
from analysis.online.inference import ArmValue, Comparison, Difference, SampleRatio
from analysis.results.results_file import software
from core import clock
from experiments import hashing, observations
from experiments.design import Design, title_of
from experiments.models import Experiment, milliseconds

_MOST_LOOKS = 30


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    is_share: bool
    arms: list[ArmValue]
    differences: list[Difference]


@dataclass(frozen=True)
class GuardrailState:
    metric: str
    arm: str
    margin_percent: float
    stops: bool
    headroom: stats.Interval | None
    state: str
    """broken, holds, or open while the interval has zero in it."""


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


def guardrails(users: Users, design: Design) -> list[GuardrailState]:
    states, tests = [], len(design.guardrails) * (len(design.arms) - 1)
    for guardrail in design.guardrails:
        comparison = compare(users, design, guardrail.metric)
        for arm in design.arms[1:]:
            room = comparison.headroom(arm.key, guardrail.margin_percent / 100, tests) if comparison else None
            state = {-1: "broken", 0: "open", 1: "holds"}[side(room)]
            states.append(
                GuardrailState(
                    guardrail.metric, arm.key, guardrail.margin_percent, guardrail.stops, room, state
                )
            )
    return states


def side(interval: stats.Interval | None) -> int:
    """Return 1 or -1 if the interval lies wholly above or below zero, and otherwise 0."""
    if interval is None or interval.low is None or interval.high is None:
        return 0
    return (interval.low > 0) - (interval.high < 0)


def _differences(comparison: Comparison, design: Design) -> list[Difference]:
    return list(filter(None, (comparison.difference(arm.key) for arm in design.arms[1:])))


def _looks(users: Users, design: Design) -> list[Look]:
    """Return the primary metric as it stood at the end of each day, by the events that are here now."""
    if not isinstance(users, FromEvents) or not design.primary:
        return []
    step = DAY * max(1, math.ceil((users.end - users.start) / (DAY * _MOST_LOOKS)))
    looks = []
    for until in (*range(users.start + step, users.end, step), users.end):
        if comparison := compare(users, design, design.primary, until):
            intervals = {
                each.arm: each.sequential
                for each in _differences(comparison, design)
                if each.sequential.low is not None
            }
            if intervals:
                looks.append(Look((until - users.start) / DAY, intervals))
    return looks


def _in_another_arm(users: Users, design: Design) -> int:
    weights, is_in = [arm.weight for arm in design.arms], users.arms >= 0
    pairs = zip(users.people[is_in].tolist(), users.arms[is_in].tolist(), strict=True)
    return sum(hashing.arm_of(person, weights) != arm for person, arm in pairs)


def compute(experiment: Experiment, users: Users) -> Results:
    design, metrics, absent = experiment.design, {}, []
    for name in dict.fromkeys([*design.named_metrics(), *users.metrics]):
        comparison = compare(users, design, name)
        if comparison and any(each.value for each in comparison.arms):
            is_share = comparison.is_binary or (name == "click_through" and comparison.is_ratio)
            metrics[name] = Metric(
                name, title_of(name), is_share, comparison.arms, _differences(comparison, design)
            )
        else:
            absent.append(name)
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
        absent,
        guardrails(users, design),
        _looks(users, design),
        experiment.log["notes"] if experiment.log else [],
        software(),
    )
