"""Checks a draft's recruitment, waves and exclusion rules."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

from core.schema.specs import Location, Problem
from studies.protocol.checks import feasibility
from studies.protocol.checks.coverage import Coverage
from studies.protocol.document import Protocol
from studies.protocol.fieldwork.sources import Exit, ExitRoute
from studies.protocol.references import References
from studies.protocol.steps.wave import WaveSpec

_QUOTAS = ("recruitment", "quotas")
_SOURCE = ("recruitment", "source")
_UTC = ZoneInfo("UTC")
# A window depends on the time of day at which a tester starts, so the two extremes are tried.
_STARTS = (datetime(2030, 1, 1, tzinfo=_UTC), datetime(2030, 1, 1, 23, 59, tzinfo=_UTC))


def _waves(protocol: Protocol) -> list[tuple[int, WaveSpec]]:
    return [(index, step) for index, step in enumerate(protocol.steps) if isinstance(step, WaveSpec)]


def blocking(protocol: Protocol, references: References) -> Iterator[Problem]:
    plan, questions = protocol.recruitment, references.protocol.screener_questions()
    for key in plan.stratify_by:
        question = questions.get(key)
        if question and (not question.answer_ranges([]) or (question.is_continuous and not plan.bands(key))):
            message = f"{key!r} has no groups to stratify by: use a choice, or a number that quotas divide"
            yield Problem(("recruitment", "stratify_by"), message)
    yield from _wave_problems(protocol)
    if plan.source.study_parameter:
        yield from _wave_code_problems(protocol)
    addresses: dict[Location, str] = {_SOURCE: plan.source.exit_route("completed").url}
    for index, wave in _waves(protocol):
        addresses["steps", index] = url = plan.source.complete(ExitRoute("", wave.completion_url)).url
        if problem := plan.source.address_problem(url):
            yield Problem(("steps", index, "completion_url"), problem)
    for location, url in addresses.items():
        if plan.source.is_called_by_server(url) and (refusal := references.installation.refusal(url)):
            yield Problem(location, refusal)
    for index, step in enumerate(protocol.steps[:-1]):
        if step.must_come_last():
            yield Problem(("steps", index), "a debriefing that asks for consent again must be the last step")


def _wave_problems(protocol: Protocol) -> Iterator[Problem]:
    waves = _waves(protocol)
    ends = [index for index, _ in waves[1:]] + [len(protocol.steps)]
    for (index, _), end in zip(waves, ends, strict=False):
        if end == index + 1:
            yield Problem(("steps", index), "no step follows in this wave")
    for (_, earlier), (index, later) in pairwise(waves):
        if (later.after_days, later.at) <= (earlier.after_days, earlier.at):
            message = f"days count from the tester's start, so this must be later than {earlier.key!r}"
            yield Problem(("steps", index, "after_days"), message)
        elif any(later.window(start, _UTC)[1] <= earlier.window(start, _UTC)[1] for start in _STARTS):
            yield Problem(("steps", index, "open_days"), f"this wave must close later than {earlier.key!r}")
    if waves and waves[-1][1].if_missed == "skip":
        message = "the last wave cannot be skipped, because finishing it is what completes the study"
        yield Problem(("steps", waves[-1][0], "if_missed"), message)


def _wave_code_problems(protocol: Protocol) -> Iterator[Problem]:
    source = protocol.recruitment.source
    used = {
        part for outcome in ("completed", *Exit.outcomes()) for part in source.exit_route(outcome) if part
    }
    for index, wave in _waves(protocol):
        route = source.complete(ExitRoute(wave.completion_code, wave.completion_url))
        place, reason = (
            ("steps", index, "completion_code"),
            f"each wave is a study of its own on {source.panel}",
        )
        if not any(route):
            yield Problem(place, f"the sitting that ends here needs a completion code of its own: {reason}")
        elif repeated := next((part for part in route if part in used), None):
            yield Problem(place, f"{repeated} is used for another wave or exit, but {reason}")
        used.update(filter(None, route))


def advice(protocol: Protocol) -> Iterator[Problem]:
    yield from quota_advice(Coverage(protocol))
    plan, source = protocol.recruitment, protocol.recruitment.source
    if source.without_code and not any(source.exit_route("over_quota")) and (plan.quotas or plan.eligibility):
        message = "those who are screened out or over a quota have no exit"
        yield Problem(_SOURCE, f"{message}, so {source.panel} cannot pay them")
    if plan.exclude_studies and source.parameters() and not source.ids_span_studies:
        cause = "this source's ids may differ from study to study"
        message = f"{cause}; only testers with the same id are kept out"
        yield Problem(("recruitment", "exclude_studies"), message)
    yield from _exclusion_advice(protocol)


def quota_advice(coverage: Coverage) -> Iterator[Problem]:
    for key in coverage.barring_everybody():
        yield Problem(("recruitment", "eligibility"), f"no answer to {key!r} is eligible")
    quotas, caps = coverage.recruitment.quotas, coverage.recruitment.caps()
    if not quotas:
        return
    if empty := [q.key for q in quotas if q.percent and q.target is None and not caps[q.key]]:
        message = f"{len(empty)} quota(s) round to no place, so their people are always turned away"
        yield Problem(
            _QUOTAS, f"{message}; use wider groups or a higher target: {feasibility.short_list(empty)}"
        )
    if uncovered := coverage.uncovered():
        names = feasibility.short_list([str(band) for band in uncovered])
        yield Problem(_QUOTAS, f"these answers fall in no quota on their question, and are admitted: {names}")
    if gaps := coverage.in_no_quota():
        names = feasibility.short_list([" with ".join(map(str, each.bands)) for each in gaps])
        yield Problem(_QUOTAS, f"these combinations fall in no quota, and are admitted: {names}")
    outlook = feasibility.outlook(coverage)
    for warning in outlook.warnings() if outlook else ["there are too many combinations of answers to check"]:
        yield Problem(_QUOTAS, warning)


def _exclusion_advice(protocol: Protocol) -> Iterator[Problem]:
    quality = protocol.quality
    checks = Counter(str(question.check) for page in protocol.questionnaires for question in page.questions)
    is_on = {
        "attention": checks["attention"],
        "comprehension": checks["comprehension"],
        "speeding": quality.min_seconds or quality.min_percent_of_median,
        "straight_lining": quality.same_answers,
        "hidden_tab": quality.max_hidden_seconds,
        "honeypot": quality.honeypot,
    }
    for index, rule in enumerate(quality.exclude):
        if not is_on.get(rule.flag, True):
            yield Problem(("quality", "exclude", index), f"nothing in the study raises the flag {rule.flag}")
