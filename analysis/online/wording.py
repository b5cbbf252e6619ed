"""The findings and cautions of an experiment's report, and how it writes arms and values."""

from analysis import stats
from analysis.charts.canvas import COLOURS
from analysis.document import numbers
from analysis.document.model import Row
from analysis.inversion.limits import ALPHA
from analysis.online import inference
from analysis.online.inference import Difference
from analysis.online.results import GuardrailState, Metric, Results, side
from analysis.sections.findings import Finding
from experiments.design import Design, title_of

_FEW_TESTS = 6  # up to so many, those that show no difference get a sentence too


def colour(design: Design, key: str) -> str:
    return COLOURS[[arm.key for arm in design.arms].index(key) % len(COLOURS)]


def name(design: Design, key: str) -> str:
    return next(arm.name for arm in design.arms if arm.key == key)


def arm_row(design: Design, key: str, *cells: object) -> Row:
    return Row(name(design, key), cells, colour(design, key))


def _digits(metric: Metric) -> int:
    largest = max((abs(each.value.estimate) for each in metric.arms if each.value), default=0)
    if metric.is_share or largest >= 10:
        return 2
    return 3 if largest >= 0.1 else 5


def value(metric: Metric, interval: stats.Interval | None) -> str:
    return (
        numbers.interval(interval, "%", 100)
        if metric.is_share
        else numbers.interval(interval, digits=_digits(metric))
    )


def gap(metric: Metric, interval: stats.Interval | None) -> str:
    """Return a difference with its limits, in points if the metric is a share."""
    return numbers.interval(interval, " points", 100) if metric.is_share else value(metric, interval)


def rule(guardrail: GuardrailState, limit: str = "") -> str:
    limit = limit or guardrail.limit
    return f"more than {guardrail.margin_percent:g}% {limit}" if guardrail.margin_percent else limit


def broken(design: Design, guardrail: GuardrailState) -> str:
    unsaid = " The design does not say which way is better, so a change either way breaks it."
    return (
        f"{title_of(guardrail.metric)} of {name(design, guardrail.arm)} is clearly {rule(guardrail)} that of "
        f"{design.arms[0].name}.{'' if design.direction(guardrail.metric) else unsaid}"
    )


def _verdict(metric: Metric, arm: str, sign: int) -> str:
    """Return whether a clear difference is a win or a loss for the arm."""
    if not metric.better:
        return "The design does not say which way is better, so this is neither a win nor a loss."
    outcome = "win" if sign == metric.better else "loss"
    return f"{'Higher' if metric.better > 0 else 'Lower'} is better, so this is a {outcome} for {arm}."


def _finding(design: Design, metric: Metric, difference: Difference, sign: int, evidence: str) -> Finding:
    arm, control = name(design, difference.arm), design.arms[0].name
    values = {each.arm: value(metric, each.value).partition(" [")[0] for each in metric.arms}
    claim = (
        f"is {'higher' if sign > 0 else 'lower'} with {arm} than with"
        if sign
        else f"shows no clear difference between {arm} and"
    )
    both = f"{values[difference.arm]} against {values[design.arms[0].key]}"
    details = [_verdict(metric, arm, sign), evidence] if sign else [evidence]
    if difference.variance_removed is None:
        return Finding(f"{metric.title} {claim} {control}: {both}.", details, bool(sign))
    details.append(f"Without that allowance, the values are {both}.")
    return Finding(
        f"{metric.title} {claim} {control}, allowing for users’ earlier data.", details, bool(sign)
    )


def _findings_of_one_look(design: Design, results: Results) -> list[Finding]:
    """Return the findings of one look, corrected over the arms and, with no primary metric, over all."""
    tests = [
        (metric, difference, difference.corrected_p)
        for metric in results.metrics.values()
        for difference in metric.differences
        if difference.corrected_p is not None
    ]
    listed, corrected = [], "corrected " if len(tests) > 1 else ""
    for metric, difference, p in tests:
        sign = 1 if difference.interval.estimate > 0 else -1
        if p >= ALPHA:
            sign = 0
        evidence = (
            f"The difference is {gap(metric, difference.corrected)}, {numbers.p_clause(p, f'{corrected}p')}."
        )
        if corrected:
            evidence += " The interval is corrected too."
        if sign and difference.sequential.low is not None and not side(difference.sequential):
            evidence += (
                " If somebody stopped it on seeing this, go by the sequential interval, "
                "which does not rule out zero."
            )
        if sign or len(tests) <= _FEW_TESTS:
            listed.append(_finding(design, metric, difference, sign, evidence))
    untested = "No metric could be tested: each needs users in two arms, whose values vary."
    return listed or [Finding("No metric shows a clear difference." if tests else untested, [])]


def findings(design: Design, results: Results) -> list[Finding]:
    listed = [
        Finding(f"A guardrail is broken. {broken(design, guardrail)}", [], True)
        for guardrail in results.guardrails
        if guardrail.state == "broken"
    ]
    primary = results.metrics.get(design.primary)
    if design.primary and not (primary and primary.differences):
        return [
            *listed,
            Finding(
                f"{title_of(design.primary)} cannot be compared yet: two arms need users who have it.", []
            ),
        ]
    if results.status == "uploaded" or primary is None:
        return listed + _findings_of_one_look(design, results)
    for difference in primary.differences:
        evidence = (
            f"The difference is {gap(primary, difference.sequential)}. "
            "That sequential interval holds however often you look."
            if difference.sequential.low is not None
            else (
                f"It is too early for a sequential interval, which needs at least "
                f"{inference.FEWEST_USERS} users in each arm, and about "
                f"{inference.FEWEST_EVENTS} with the event."
            )
        )
        listed.append(_finding(design, primary, difference, side(difference.sequential), evidence))
    return listed


def cautions(design: Design, results: Results) -> list[str]:
    texts, ratio = [], results.sample_ratio
    if ratio.is_mismatch and ratio.p is not None:
        counts = ", ".join(
            f"{count:,} in {arm.name}" for arm, count in zip(design.arms, ratio.users, strict=True)
        )
        texts.append(
            f"The split is uneven: {counts} ({numbers.p_clause(ratio.p)} against the plan). "
            "If users were lost from one arm, every difference may be biased, so find the cause first."
        )
    if results.in_two_arms:
        texts.append(
            f"{results.in_two_arms:,} user(s) were seen in two arms, and are left out. "
            "Check how the site keeps a user’s id."
        )
    if results.in_another_arm:
        texts.append(
            f"{results.in_another_arm:,} user(s) were shown another arm than the assigned one, "
            "and count in the one shown. "
            "Unless the site draws arms itself, check that it does not keep an answer from before a ramp."
        )
    if results.outside > results.users and not any(list(results.events.values())[1:]):
        texts.append(
            f"Only exposures count so far, and {results.outside:,} user(s) have none in the experiment. "
            "Do all events use the same user id?"
        )
    if results.events_after_end and results.status == "running":
        texts.append(
            f"{results.events_after_end:,} event(s) are dated in the future, and do not count yet. "
            "Check the site’s clock."
        )
    if results.status == "uploaded":
        texts.append(
            "Nothing in a log shows whether its arms were assigned by chance, or its metrics "
            "chosen beforehand."
        )
    elif results.status == "stopped" and results.users < design.planned_users:
        texts.append(
            "The experiment stopped before its planned sample. "
            "A difference that stops one early tends to look larger than it is."
        )
    return texts
