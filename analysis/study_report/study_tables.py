"""The tables that describe a study: its recruitment, design, sample and tasks."""

from dataclasses import replace

from django.utils.text import Truncator

from analysis.data import shareable_fields
from analysis.data.design import Design
from analysis.data.report_input import Version
from analysis.document import numbers
from analysis.document.tables import Row, Table, condition_row
from analysis.qualitative.masking import hosts_only
from analysis.results.result_types import Missing, Recruitment, Tally, Task, Trait
from core.schema.specs import Spec
from studies.designer.fields import title_of
from studies.designer.outline import Node
from studies.protocol.fieldwork.safeguards import FLAG_TITLES, Quality
from surveys.models import Answer


def recruitment(design: Design, counts: Recruitment) -> list[Table]:
    quotas = [Row(f"{q.key} ({q.rule})", [q.completed, q.held, q.target]) for q in counts.quotas]
    total = Row("All testers", [counts.places["completed"], counts.places["held"], counts.target])
    conditions = [
        condition_row(
            design,
            c.levels,
            c.assigned,
            c.completed,
            c.active,
            numbers.share(c.dropped_out, c.assigned),
            c.excluded,
        )
        for c in counts.conditions
    ]
    waves = [
        replace(
            row := condition_row(
                design, w.levels, w.assigned, numbers.share(w.finished, w.assigned), w.missed, w.pending
            ),
            name=f"Wave {w.wave}: {row.name}",
        )
        for w in counts.waves
    ]
    ends = {
        "Declined consent": counts.states["declined"],
        **{reason[0].upper() + reason[1:]: count for reason, count in counts.refusals.items()},
        **{f"Left at the step {step}": count for step, count in counts.left_at.items()},
        "Withdrew": counts.states["withdrawn"],
        "Still taking part": counts.states["active"] + counts.states["screening"],
    }
    return [
        Table("Places and quotas", ["Quota", "Completed", "Holding a place", "Cap"], [total, *quotas]),
        Table(
            "Dropout by condition",
            [
                "Condition",
                "Assigned",
                "Completed",
                "Under way",
                "Dropped out or withdrew",
                "Completed but excluded",
            ],
            conditions,
        ),
        Table("Dropout by wave", ["Wave", "Assigned", "Finished", "Missed it", "Could still finish"], waves),
        Table(
            "Why people did not complete", ["Reason", "People"], [Row(k, [n]) for k, n in ends.items() if n]
        ),
        Table(
            "Data quality flags",
            ["Flag", "Among those who completed", "Still in the results"],
            [Row(FLAG_TITLES[each.flag], [each.completed, each.analysed]) for each in counts.flags],
        ),
        Table(
            "Why testers were excluded",
            ["Reason", "People"],
            [Row(k, [n]) for k, n in counts.exclusions.items()],
        ),
    ]


def _settings(spec: Spec) -> str:
    # With no location, the summary also lists the settings that are at their defaults.
    summary = Node((), spec).summary
    # The other fields hold only defaults and stand-ins here, which would mislead.
    titles = {title_of(name, spec.document_fields()[name]) for name in shareable_fields.names(spec)}
    return "; ".join(f"{title}: {value}" for title, value in summary if title in titles)


def design_of(version: Version, quality: Quality) -> Table:
    """What the conditions and tasks were."""
    protocol, rows = version.protocol, []
    for factor in protocol.factors:
        for level in factor.levels:
            sets = "; ".join(f"${name} = {value}" for name, value in level.set.items())
            sets += f" (weight {level.weight:g})" * any(each.weight != 1 for each in factor.levels)
            rows.append(
                Row(f"{factor.title or factor.key}: {level.title or level.key}", [], note=sets or "–")
            )
    for spec in protocol.recommenders:
        values = spec.model_dump(exclude={"key"})
        settings = "; ".join(f"{k}: {Truncator(str(v)).chars(200)}" for k, v in values.items())
        rows.append(Row(f"Recommender {spec.key}", [], note=f"{spec.__doc__} ({hosts_only(settings)})"))
    for placed in protocol.placed_steps():
        settings = _settings(placed.step)
        repeats = f", once for each {' and '.join(placed.within)}" * bool(placed.within)
        rows.append(Row(f"Step {placed.step.key}", [], note=f"{placed.step.label}{repeats}. {settings}"))
    rows.append(Row("Source of testers", [], note=protocol.recruitment.source.label))
    rows.append(Row("Data quality", [], note=_settings(quality)))
    return Table(f"The design (version {version.number})", ["Part", "Settings"], rows)


def traits(described: list[Trait]) -> Table:
    rows = []
    for trait in described:
        summary = trait.summary
        figures = (summary.centre.estimate if summary.centre else None, summary.sd, summary.median)
        rows.append(Row(trait.measure.title, [summary.n, *(numbers.number(value, 1) for value in figures)]))
    return Table("Screener answers", ["Question", "Testers", "Mean", "SD", "Median"], rows)


def missing(questions: list[Missing]) -> Table:
    reasons = {
        reason: label
        for reason, label in Answer.Missing.choices
        if any(reason in q.reasons for q in questions)
    }
    rows = [
        Row(q.question, [q.answered, *(q.reasons.get(reason, 0) for reason in reasons)]) for q in questions
    ]
    return Table(
        "Questions with missing answers", ["Question", "Answered", *map(str, reasons.values())], rows
    )


def tally(design: Design, counted: Tally) -> Table:
    header = list(map(design.label, counted.conditions))
    if places := counted.mean_places:
        rows = [
            Row(text, [numbers.number(place, 2) for place in places[key]])
            for key, text in counted.measure.options
        ]
        return Table(
            counted.measure.title, ["Mean place", *header], [*rows, Row("Rankings", [*counted.answered])]
        )
    rows = []
    for key, text in counted.measure.options:
        each = zip(
            counted.counts[key], counted.offered.get(key, counted.answered), counted.answered, strict=True
        )
        rows.append(Row(text, [_chosen(*figures) for figures in each]))
    return Table(counted.measure.title, ["Answer", *header], rows)


def _chosen(count: int, offered: int, answered: int) -> str:
    if 0 < offered < answered:
        return f"{count} ({count / offered:.0%} of {offered})"
    return numbers.share(count, offered)


def task(design: Design, described: Task) -> Table:
    cells = described.cells
    columns: dict[str, list[object]] = {
        "Attempts": [c.attempts for c in cells],
        "Completed": [numbers.share(c.completed, c.attempts) for c in cells],
        "Gave up": [c.gave_up for c in cells],
        "Timed out": [c.timed_out for c in cells],
    }
    if any(c.marked for c in cells):
        columns["Correct"] = [numbers.share(c.correct, c.marked) for c in cells]
        columns["Solvable"] = [numbers.share(c.solvable, c.marked) for c in cells]
    if any(c.fallback_lists for c in cells):
        columns["Padded lists"] = [c.fallback_lists for c in cells]
    columns["Median time"] = [
        numbers.number(c.median_seconds, 1) + " s" * (c.median_seconds is not None) for c in cells
    ]
    rows = [condition_row(design, c.levels, *row) for c, *row in zip(cells, *columns.values(), strict=True)]
    return Table("What happened in each condition", ["Condition", *columns], rows)
