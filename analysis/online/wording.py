"""The sentences and tables of an experiment's report."""

from analysis import stats
from analysis.document import numbers
from analysis.document.tables import Row, Table
from analysis.online import inference
from analysis.online.inference import Difference
from analysis.online.results import Metric, Rail, Results, side
from analysis.online.three_stages import Stages
from analysis.sections.charts import COLOURS
from analysis.sections.findings import Finding
from experiments.design import Design, title_of

_STATES = {"broken": "Broken", "holds": "Holds", "open": "Not settled"}
_SIGNS = {1: "better", -1: "worse", 0: "unclear", None: ""}


def colour(design: Design, key: str) -> str:
    return COLOURS[[arm.key for arm in design.arms].index(key) % len(COLOURS)]


def name(design: Design, key: str) -> str:
    return next(arm.name for arm in design.arms if arm.key == key)


def _row(design: Design, key: str, *cells: object) -> Row:
    return Row(name(design, key), list(cells), colour(design, key))


def _digits(metric: Metric) -> int:
    largest = max((abs(each.value.estimate) for each in metric.arms if each.value), default=0)
    return 2 if metric.is_share or largest >= 10 else 3 if largest >= 0.1 else 5


def value(metric: Metric, own: stats.Interval | None) -> str:
    return (
        numbers.interval(own, "%", 100) if metric.is_share else numbers.interval(own, digits=_digits(metric))
    )


def gap(metric: Metric, own: stats.Interval | None) -> str:
    return numbers.interval(own, " points", 100) if metric.is_share else value(metric, own)


def of_metric(design: Design, metric: Metric) -> list[Table]:
    arms = [_row(design, each.arm, f"{each.users:,}", value(metric, each.value)) for each in metric.arms]
    is_reduced = any(each.variance_removed is not None for each in metric.differences)
    differences = [
        _row(
            design,
            each.arm,
            gap(metric, each.interval),
            numbers.p_value(each.p),
            "Too few yet"
            if each.sequential.low is None
            else gap(metric, each.sequential).partition("[")[2].rstrip("]").replace(", ", " to "),
            numbers.interval(each.lift, "%", 100, 1),
            *[f"{numbers.number(100 * (each.variance_removed or 0), 0)}%"] * is_reduced,
        )
        for each in metric.differences
    ]
    header = [
        "Arm",
        "Difference",
        "p, for one look",
        "Sequential interval",
        "Lift",
        *["Variance removed"] * is_reduced,
    ]
    return [
        Table(metric.title, ["Arm", "Users", "Value"], arms),
        Table(f"Against {design.arms[0].name}", header, differences),
    ]


def retention(design: Design, days: list[Metric]) -> Table:
    rows = [
        Row(
            each.title,
            [
                numbers.number(100 * own.value.estimate, 2) + "%" if own.value else numbers.NONE
                for own in each.arms
            ],
        )
        for each in days
    ]
    return Table("Retention by day", ["Day", *(arm.name for arm in design.arms)], rows)


def split(design: Design, results: Results) -> Table:
    ratio = results.sample_ratio
    rows = [
        _row(design, arm.key, f"{count:,}", f"{count / results.users:.2%}", f"{expected / results.users:.2%}")
        for arm, count, expected in zip(design.arms, ratio.users, ratio.expected, strict=True)
        if results.users
    ]
    test = (
        ""
        if ratio.p is None
        else f": chi-square = {numbers.number(ratio.chi_square)}, {numbers.p_clause(ratio.p)}"
    )
    return Table(f"The split against its plan{test}", ["Arm", "Users", "Share", "Planned"], rows)


def _rule(rail: Rail) -> str:
    return f"more than {rail.margin_percent:g}% below" if rail.margin_percent else "below"


def broken(design: Design, rail: Rail) -> str:
    return (
        f"{title_of(rail.metric)} of {name(design, rail.arm)} is clearly {_rule(rail)} that of "
        f"{design.arms[0].name}."
    )


def guardrails(design: Design, results: Results) -> Table:
    rows = [
        Row(
            f"{title_of(rail.metric)} of {name(design, rail.arm)}, not {_rule(rail)} the control’s",
            [
                _STATES[rail.state],
                gap(results.metrics[rail.metric], rail.headroom) if rail.headroom else numbers.NONE,
                "Stops" if rail.stops else "Alerts",
            ],
            colour(design, rail.arm),
        )
        for rail in results.guardrails
    ]
    return Table(
        "Guardrails, with sequential intervals", ["Guardrail", "State", "Room to spare", "If broken"], rows
    )


def stages(design: Design, results: Results, found: Stages) -> list[Table]:
    def cell(stage: str, own: stats.Interval | None) -> str:
        if stage == "online" and own:
            return value(results.metrics[design.primary], own)
        return numbers.centre(own, found.kind) if stage == "study" else numbers.interval(own, digits=3)  # type: ignore[arg-type]

    header = ["Offline", "User study", "Online"]
    measured = [
        f"{stage}: {what}" if what else stage
        for stage, what in zip(header, found.measures.values(), strict=True)
    ]
    signs = [
        _row(
            design,
            row.arm,
            *(_SIGNS[sign].capitalize() or numbers.NONE for sign in row.against_control.values()),
        )
        for row in found.rows[1:]
    ]
    return [
        Table(
            "Each arm at each stage",
            ["Arm", *measured],
            [_row(design, row.arm, *(cell(*each) for each in row.figures.items())) for row in found.rows],
        ),
        Table(f"Against {design.arms[0].name}", ["Arm", *header], signs),
    ]


def _finding(design: Design, metric: Metric, own: Difference, sign: int, evidence: str) -> Finding:
    arm, control = name(design, own.arm), design.arms[0].name
    values = {each.arm: value(metric, each.value).partition(" [")[0] for each in metric.arms}
    claim = (
        f"is {'higher' if sign > 0 else 'lower'} with {arm} than with"
        if sign
        else f"shows no clear difference between {arm} and"
    )
    both = f"{values[own.arm]} against {values[design.arms[0].key]}"
    if own.variance_removed is None:
        return Finding(f"{metric.title} {claim} {control}: {both}.", [evidence], bool(sign))
    details = [evidence, f"Without that allowance, the values are {both}."]
    return Finding(
        f"{metric.title} {claim} {control}, allowing for users’ earlier data.", details, bool(sign)
    )


def _of_a_past_one(design: Design, results: Results) -> list[Finding]:
    """One look, corrected over the arms; with no primary metric, over every metric too."""
    metrics = [each for each in results.metrics.values() if design.primary in ("", each.name)]
    tests = [(metric, own) for metric in metrics for own in metric.differences if own.p is not None]
    found = []
    for (metric, own), p in zip(tests, stats.holm([own.p or 0 for _, own in tests]), strict=True):
        sign = (p < inference.ALPHA) * (1 if own.interval.estimate > 0 else -1)
        evidence = (
            f"The difference is {gap(metric, own.interval)}, "
            f"{numbers.p_clause(p, 'corrected p' if len(tests) > 1 else 'p')}."
        )
        if sign and own.sequential.low is not None and not side(own.sequential):
            evidence += (
                " If somebody stopped it on seeing this, go by the sequential interval, "
                "which does not rule out zero."
            )
        found += [_finding(design, metric, own, sign, evidence)] * bool(sign or len(tests) <= 6)
    untested = "No metric could be tested: each needs users in two arms, whose values vary."
    return found or [Finding("No metric shows a clear difference." if tests else untested, [])]


def findings(design: Design, results: Results) -> list[Finding]:
    found = [
        Finding(f"A guardrail is broken. {broken(design, rail)}", [], True)
        for rail in results.guardrails
        if rail.state == "broken"
    ]
    primary = results.metrics.get(design.primary)
    if design.primary and not (primary and primary.differences):
        return [
            *found,
            Finding(
                f"{title_of(design.primary)} cannot be compared yet: two arms need users who have it.", []
            ),
        ]
    if results.status == "uploaded" or primary is None:
        return found + _of_a_past_one(design, results)
    for own in primary.differences:
        evidence = (
            f"The difference is {gap(primary, own.sequential)}. "
            "That sequential interval holds however often you look."
            if own.sequential.low is not None
            else (
                f"A sequential interval needs {inference.FEWEST_USERS} users in each arm, and about "
                f"{inference.FEWEST_EVENTS} with the event."
            )
        )
        found.append(_finding(design, primary, own, side(own.sequential), evidence))
    return found


def cautions(design: Design, results: Results) -> list[str]:
    found, ratio = [], results.sample_ratio
    if ratio.is_mismatch and ratio.p is not None:
        counts = ", ".join(
            f"{count:,} in {arm.name}" for arm, count in zip(design.arms, ratio.users, strict=True)
        )
        found.append(
            f"The split is uneven: {counts} ({numbers.p_clause(ratio.p)} against the plan). "
            "If users were lost from one arm, every difference may be biased, so find the cause first."
        )
    if results.in_two_arms:
        found.append(
            f"{results.in_two_arms:,} user(s) were seen in two arms, and are left out. "
            "Check how the site keeps a user’s id."
        )
    if results.in_another_arm:
        found.append(
            f"{results.in_another_arm:,} user(s) were shown another arm than the assigned one, "
            "and count in the one shown. "
            "Unless the site draws arms itself, check that it does not keep an answer from before a ramp."
        )
    if results.outside > results.users and not any(list(results.events.values())[1:]):
        found.append(
            f"Only exposures count so far, and {results.outside:,} user(s) have none in the experiment. "
            "Do all events use the same user id?"
        )
    if results.events_after_end and results.status == "running":
        found.append(
            f"{results.events_after_end:,} event(s) are dated in the future, and do not count yet. "
            "Check the site’s clock."
        )
    if results.status == "uploaded":
        found.append(
            "Nothing in a log shows whether its arms were assigned by chance, or its metrics "
            "chosen beforehand."
        )
    elif results.status == "stopped" and results.users < design.planned_users:
        found.append(
            "The experiment stopped before its planned sample. "
            "A difference that stops one early tends to look larger than it is."
        )
    return found
