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

_FEWEST_FOR_MEDIAN = 10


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
    """By participant's primary key."""
    quality = versions.load(study.published().pk).protocol.quality
    people, verdicts = study.participants.filter(mode=mode), defaultdict[int, Verdict](Verdict)
    for check in (_on_pages, _hidden, _speeding, _identities):
        for person, flag in check(people, quality):
            verdicts[person].flags.append(flag)
    for verdict in verdicts.values():
        counts = Counter(flag.kind for flag in verdict.flags)
        if met := [str(rule) for rule in quality.exclude if counts[rule.flag] >= rule.at_least]:
            verdict.excluded_by, verdict.reason = "rule", "; ".join(met)
    for person, last in {
        e.participant_id: e for e in Exclusion.objects.filter(participant__in=people)
    }.items():
        if last.decision == Exclusion.Decision.EXCLUDE:
            verdicts[person].excluded_by, verdicts[person].reason = "researcher", last.reason
        elif last.decision == Exclusion.Decision.INCLUDE:
            verdicts[person].excluded_by = verdicts[person].reason = ""
    return verdicts


_Found = Iterator[tuple[int, Flag]]


def _visits(people: QuerySet[Participant]) -> QuerySet[Any]:
    return Visit.objects.filter(participant__in=people).order_by("participant", "position")


def _on_pages(people: QuerySet[Participant], quality: Quality) -> _Found:
    for person, step, signs in (
        _visits(people).filter(signs__isnull=False).values_list("participant", "step", "signs")
    ):
        for kind, question in signs.get("failed_checks", ()):
            yield person, Flag(kind, f"the question {question}", step)
        if 0 < quality.same_answers <= signs.get("same_answers", 0):
            yield person, Flag("straight_lining", f"{signs['same_answers']} equal answers in a row", step)
        if signs.get("honeypot"):
            yield person, Flag("honeypot", "the hidden field was filled", step)


def _hidden(people: QuerySet[Participant], quality: Quality) -> _Found:
    if not quality.max_hidden_seconds:
        return
    long = _visits(people).filter(hidden_ms__gt=min(1000 * quality.max_hidden_seconds, 2**53))
    rows = long.values_list("participant", "participant__version", "position", "step", "hidden_ms")
    for person, version, position, step, hidden in rows:
        # A sitting's first page is often opened in a tab for later, which is no fault.
        if position and all(step != wave.key for wave in versions.load(version).waves.values()):
            yield person, Flag("hidden_tab", f"hidden for {(hidden or 0) / 1000:.0f} s", step)


def _speeding(people: QuerySet[Participant], quality: Quality) -> _Found:
    """Judged on the first wave, which nobody can skip, among those who had the same condition and length."""
    if not (quality.min_seconds or quality.min_percent_of_median):
        return
    finished = people.filter(Q(completed_at__isnull=False) | Q(wave__gt=1))
    rows: QuerySet[Any] = (
        Visit.objects.filter(participant__in=finished, wave=1, submitted_at__isnull=False)
        .exclude(outcome=Visit.Outcome.NOT_SHOWN)
        .annotate(asked=Count("answers", filter=~Q(answers__missing_reason="not_shown")))
        .values_list(
            "participant",
            "participant__version",
            "participant__cell",
            "step",
            "asked",
            "shown_at",
            "submitted_at",
        )
    )
    length = cache(lambda version: len(conditions.pages(versions.load(version).usual_plan, 1)))
    groups = defaultdict[tuple[int, str], list[_Page]](list)
    for person, version, cell, step, asked, shown, submitted in rows.iterator():
        groups[length(version), cell].append(
            _Page(person, step, max(asked, 1), (submitted - shown).total_seconds())
        )
    for pages in groups.values():
        times, shares = _times_and_shares(pages)
        usual = median(times.values()) if len(times) >= _FEWEST_FOR_MEDIAN else 0
        for person, seconds in times.items():
            least = max(quality.min_seconds, shares[person] * usual * quality.min_percent_of_median / 100)
            if seconds < least:
                yield person, Flag("speeding", f"{seconds:.0f} s, where the least is {least:.0f} s")


class _Page(NamedTuple):
    person: int
    step: str
    questions: int
    seconds: float


def _times_and_shares(pages: list[_Page]) -> tuple[dict[int, float], dict[int, float]]:
    """Each person's time, and the share of the usual work that their rules left them, at most 1."""
    paces = defaultdict[str, list[float]](list)
    for page in pages:
        paces[page.step].append(page.seconds / page.questions)
    pace = {step: median(own) for step, own in paces.items()}
    times, work = defaultdict[int, float](float), defaultdict[int, float](float)
    for page in pages:
        times[page.person] += page.seconds
        work[page.person] += pace[page.step] * page.questions
    usual = median(work.values())
    return times, {person: own / usual if own < usual else 1.0 for person, own in work.items()}


def _identities(people: QuerySet[Participant], quality: Quality) -> _Found:
    for person, signs in people.exclude(signs={}).values_list("pk", "signs"):
        for kind in sorted(signs):
            yield person, Flag(kind, signs[kind])
