"""Who is flagged and who is excluded. Thresholds and rules are the newest version's, applied on reading."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from statistics import median
from typing import Any, NamedTuple

from django.db.models import Count, Q, QuerySet

from studies import versions
from studies.models import Exclusion, Participant, Study, Visit
from studies.protocol import conditions
from studies.protocol.fieldwork.safeguards import Quality

_MIN_TESTERS_FOR_MEDIAN = 10


class Flag(NamedTuple):
    kind: str
    detail: str
    step: str = ""


@dataclass
class Verdict:
    flags: list[Flag] = field(default_factory=list)
    excluded_by: str = ""
    """`rule` or `researcher`; empty if they are not excluded."""
    reason: str = ""

    @property
    def kinds(self) -> list[str]:
        return list(dict.fromkeys(flag.kind for flag in self.flags))


def assess(study: Study, mode: str) -> defaultdict[int, Verdict]:
    """Return each participant's verdict, by their primary key."""
    quality = versions.load(study.published().pk).protocol.quality
    people, verdicts = study.participants.filter(mode=mode), defaultdict[int, Verdict](Verdict)
    for check in (_page_flags, _hidden_tab_flags, _speeding_flags, _identity_flags):
        for person, flag in check(people, quality):
            verdicts[person].flags.append(flag)
    for verdict in verdicts.values():
        counts = Counter(flag.kind for flag in verdict.flags)
        if met := [str(rule) for rule in quality.exclude if counts[rule.flag] >= rule.at_least]:
            verdict.excluded_by, verdict.reason = "rule", "; ".join(met)
    last_decisions = {row.participant_id: row for row in Exclusion.objects.filter(participant__in=people)}
    for person, last in last_decisions.items():
        if last.decision == Exclusion.Decision.EXCLUDE:
            verdicts[person].excluded_by, verdicts[person].reason = "researcher", last.reason
        elif last.decision == Exclusion.Decision.INCLUDE:
            verdicts[person].excluded_by = verdicts[person].reason = ""
    return verdicts


_Flags = Iterator[tuple[int, Flag]]


def _visits(people: QuerySet[Participant]) -> QuerySet[Any]:
    return Visit.objects.filter(participant__in=people).order_by("participant", "position")


def _page_flags(people: QuerySet[Participant], quality: Quality) -> _Flags:
    visits = _visits(people).filter(signs__isnull=False)
    for person, step, signs in visits.values_list("participant", "step", "signs"):
        for kind, question in signs.get("failed_checks", ()):
            yield person, Flag(kind, f"the question {question}", step)
        if 0 < quality.same_answers <= signs.get("same_answers", 0):
            yield person, Flag("straight_lining", f"{signs['same_answers']} equal answers in a row", step)
        if signs.get("honeypot"):
            yield person, Flag("honeypot", "the hidden field was filled", step)


def _hidden_tab_flags(people: QuerySet[Participant], quality: Quality) -> _Flags:
    if not quality.max_hidden_seconds:
        return
    long = _visits(people).filter(hidden_ms__gt=min(1000 * quality.max_hidden_seconds, 2**53))
    rows = long.values_list("participant", "participant__version", "position", "step", "hidden_ms")
    for person, version, position, step, hidden in rows:
        # A sitting's first page is often opened in a tab for later, which is no fault.
        if position and all(step != wave.key for wave in versions.load(version).waves.values()):
            yield person, Flag("hidden_tab", f"hidden for {(hidden or 0) / 1000:.0f} s", step)


def _speeding_flags(people: QuerySet[Participant], quality: Quality) -> _Flags:
    """Flag testers who were too quick in the first wave, which nobody can skip."""
    if not (quality.min_seconds or quality.min_percent_of_median):
        return
    for pages in _comparable_pages(people):
        times, shares = _times_and_shares(pages)
        usual = median(times.values()) if len(times) >= _MIN_TESTERS_FOR_MEDIAN else 0
        for person, seconds in times.items():
            minimum = max(quality.min_seconds, shares[person] * usual * quality.min_percent_of_median / 100)
            if seconds < minimum:
                yield person, Flag("speeding", f"{seconds:.0f} s, where the least is {minimum:.0f} s")


class _Page(NamedTuple):
    person: int
    step: str
    questions: int
    seconds: float


def _comparable_pages(people: QuerySet[Participant]) -> list[list[_Page]]:
    """Return the pages of finished first waves, grouped by the wave's length and the condition."""
    finished = people.filter(Q(completed_at__isnull=False) | Q(wave__gt=1))
    visits: QuerySet[Any] = (
        Visit.objects.filter(participant__in=finished, wave=1, submitted_at__isnull=False)
        .exclude(outcome=Visit.Outcome.NOT_SHOWN)
        .annotate(asked=Count("answers", filter=~Q(answers__missing_reason="not_shown")))
    )
    tester = ("participant", "participant__version", "participant__cell")
    rows = visits.values_list(*tester, "step", "asked", "shown_at", "submitted_at")
    length = cache(lambda version: len(conditions.pages(versions.load(version).usual_plan, 1)))
    groups = defaultdict[tuple[int, str], list[_Page]](list)
    for person, version, cell, step, asked, shown_at, submitted_at in rows.iterator():
        seconds = (submitted_at - shown_at).total_seconds()
        groups[length(version), cell].append(_Page(person, step, max(asked, 1), seconds))
    return list(groups.values())


def _times_and_shares(pages: list[_Page]) -> tuple[dict[int, float], dict[int, float]]:
    """Return each person's seconds, and the share of the usual work that branching left them, at most 1."""
    paces = defaultdict[str, list[float]](list)
    for page in pages:
        paces[page.step].append(page.seconds / page.questions)
    usual_pace = {step: median(values) for step, values in paces.items()}
    times, work = defaultdict[int, float](float), defaultdict[int, float](float)
    for page in pages:
        times[page.person] += page.seconds
        work[page.person] += usual_pace[page.step] * page.questions
    usual = median(work.values())
    return times, {person: amount / usual if amount < usual else 1.0 for person, amount in work.items()}


def _identity_flags(people: QuerySet[Participant], quality: Quality) -> _Flags:
    for person, signs in people.exclude(signs={}).values_list("pk", "signs"):
        for kind in sorted(signs):
            yield person, Flag(kind, signs[kind])
