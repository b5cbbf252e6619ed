"""An experiment's report.html, results.json and tables."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from analysis.models import Origin
from analysis.online import charts, columns, guardrail_checks, results, three_stages, wording
from analysis.online.columns import Users
from analysis.online.results import Results
from analysis.sections import outcome_sections
from core import clock
from core.background.jobs import Progress
from core.files.downloads import cell, write_csv
from experiments import observations
from experiments.design import Design, retention_day, title_of
from experiments.models import Event, Experiment

_SHOWN_DAYS = (1, 7, 30)
_AT_ONCE = 50_000


def write(
    experiment: Experiment, folder: Path, formats: Collection[str], with_stages: bool, progress: Progress
) -> tuple[Results, list[Path]]:
    progress(0.05, "Reading the events")
    design, observed = experiment.design, observations.read(experiment)
    progress(0.4, "Comparing the arms")
    users = results.users_of(experiment, observed)
    found = results.compute(experiment, users)
    guardrail_checks.act(experiment, found.guardrails, found.sample_ratio)
    found.status = experiment.status
    found.cautions += [f"It was stopped by a guardrail. {experiment.stop_reason}"] * bool(
        experiment.stop_reason
    )
    found.cautions += wording.cautions(design, found) + (experiment.log["cautions"] if experiment.log else [])
    if with_stages and (origin := Origin.objects.filter(experiment=experiment).first()):
        found.stages = three_stages.compare(origin.study, design, found)
    progress(0.7, "Writing the files")
    paths = outcome_sections.write(
        folder,
        "analysis/experiment.html",
        _context(experiment, design, found),
        set(formats) - {"users", "events"},
    )
    if "users" in formats:
        paths.append(_write_users(design, users, list(found.metrics), folder / "users.csv"))
    if "events" in formats and isinstance(observed, observations.Events):
        paths.append(_write_events(design, users, observed, folder / "events.csv"))
    return found, paths


def _context(experiment: Experiment, design: Design, found: Results) -> dict[str, Any]:
    mark = "Simulated data" * design.is_simulated
    days = sorted(
        (each for each in found.metrics.values() if retention_day(each.name)),
        key=lambda each: retention_day(each.name) or 0,
    )
    folded = [
        day
        for day in days
        if retention_day(day.name) not in _SHOWN_DAYS and day.name not in design.named_metrics()
    ]
    return {
        "results": found,
        "experiment": experiment,
        "design": design,
        "made_at": clock.now(),
        "mark": mark,
        "mark_detail": "A program made these users and their events.",
        "findings": wording.findings(design, found),
        "split": wording.split(design, found),
        "guardrails": wording.guardrails(design, found),
        "looks": list(charts.looks(design, found, mark)),
        "metrics": [
            (each, wording.of_metric(design, each)) for each in found.metrics.values() if each not in folded
        ],
        "absent": list(map(title_of, found.not_measured)),
        "retention": wording.retention(design, days),
        "retention_chart": list(charts.retention(design, days, mark)),
        "other_days": {"details": [table for day in folded for table in wording.of_metric(design, day)]},
        "stages": found.stages and wording.stages(design, found, found.stages),
        "recent_days": design.lifetime.observed_days // 2,
        "projection": columns.projection(design.lifetime),
        "changes": experiment.changes.reverse(),
    }


def _write_users(design: Design, users: Users, metrics: list[str], path: Path) -> Path:
    """Users are only numbered, so that a stored file holds nothing by which to find one."""
    kept, table = np.flatnonzero(users.arms >= 0), dict[str, Any]()
    for name in metrics:
        if column := users.column(name):
            table |= (
                {name: column.values[kept]}
                if column.per is None
                else {"clicks": column.values[kept], "exposures": column.per[kept]}
            )
    rows = (
        [user + 1, design.arms[arm].key, *(None if value != value else value for value in values)]
        for start in range(0, len(kept), _AT_ONCE)
        for user, arm, *values in zip(
            *(own[start : start + _AT_ONCE].tolist() for own in (kept, users.arms[kept], *table.values())),
            strict=True,
        )
    )
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, ["user", "arm", *map(str, map(cell, table))], rows)
    return path


def _write_events(design: Design, users: Users, events: observations.Events, path: Path) -> Path:
    keys, order = [*(arm.key for arm in design.arms), ""], np.argsort(events.at, kind="stable")
    kinds = [str(label) for label in Event.Kind.labels]

    def rows(part: Any) -> Any:
        times = np.datetime_as_string(events.at[part].astype("datetime64[ms]"), timezone="UTC")
        own = (
            np.searchsorted(users.people, events.person[part]) + 1,
            events.kind[part],
            events.arm[part],
            times,
            events.value[part],
        )
        for user, kind, arm, time, value in zip(*(column.tolist() for column in own), strict=True):
            yield user, kinds[kind], keys[arm], time, value if kind == Event.Kind.REVENUE else None

    with path.open("w", encoding="utf-8", newline="") as file:
        parts = (order[start : start + _AT_ONCE] for start in range(0, len(order), _AT_ONCE))
        write_csv(
            file, ["user", "event", "arm", "time", "value"], (row for part in parts for row in rows(part))
        )
    return path
