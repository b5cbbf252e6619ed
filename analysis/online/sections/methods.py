"""The section on how an experiment was analysed, with the log of its changes."""

from collections.abc import Iterator

from analysis.document.model import Block, Bullets, Text
from analysis.document.outline import section
from analysis.document.phrases import moment
from analysis.online.results import OnlineReport
from analysis.sections.sentences import software


@section(50, "Methods")
def methods(report: OnlineReport) -> Iterator[Block]:
    yield Bullets(list(_methods(report)))


def _methods(report: OnlineReport) -> Iterator[Text]:
    experiment, design, has_events = report.experiment, report.design, bool(report.results.events)
    if has_events:
        end = "the log’s last event" if experiment.log else "now"
        if experiment.stopped_at:
            end = f"the stop on {moment(experiment.stopped_at)}"
        yield (
            f"The user is the unit, and counts from their first exposure until {end}. Click-through is all "
            "clicks over all exposures, with its variance by the delta method. Conversion is the share of "
            "users who converted at all. Day-N retention is the share with any event from N to N + 1 days "
            "after their first exposure, among those whose day has ended."
        )
    else:
        yield (
            "The user is the unit, with the values that the table gives. Where it has clicks and exposures, "
            "click-through is their ratio, with its variance by the delta method."
        )
    period = f" (from the {design.earlier_days} days before their first exposure)" if has_events else ""
    yield (
        "For one look, shares get the score test, which is Pearson’s chi-square, or with a count below five "
        "the likelihood-ratio test with Yates’s correction. Means get Welch’s t test. Where an arm is too "
        "small for its skewness, the variance grows towards the long tail, and the test must also hold with "
        "a pooled variance. Each interval of a difference or lift holds the values that its test does not "
        f"reject. Where users have earlier data{period}, differences are adjusted for it (CUPED) and get the "
        "t test, unless a count is below five; each arm’s own value is not adjusted."
    )
    if experiment.log:
        yield (
            "The findings have Holm’s correction, and each of their intervals has the level at which Holm’s "
            "procedure decided its test."
        )
    yield (
        f"Sequential intervals are normal-mixture confidence sequences, tuned for {design.planned_users:,} "
        "users and corrected for the number of arms. The chance that a metric’s ever miss the truth is about "
        "5% at most, however often you look."
    )
    if design.guardrails:
        yield (
            f"A guardrail is broken when its {'' if experiment.log else 'sequential '}interval, corrected "
            "for all guardrails and arms, lies wholly on the harmful side of its margin."
        )
    yield (
        "The split is called uneven at p < .01. That test is for one look, so now and then one of many will "
        "cross it by chance."
    )
    yield from (
        f"{moment(change.at)}, {change.who}: {change.what}" for change in experiment.changes.reverse()
    )
    yield software(report.results.software)
