"""What the eligibility rules and quotas make of every possible set of screener answers."""

import math
from dataclasses import dataclass
from itertools import groupby, product

from studies.protocol.document import Protocol
from studies.protocol.fieldwork.recruitment import Recruitment
from studies.protocol.questions.base import QuestionSpec

MAX_COMBINATIONS = 50_000


@dataclass(frozen=True)
class Band:
    """Answers to one question that every rule treats alike."""

    question: str
    label: str
    is_eligible: bool
    quotas: tuple[str, ...]
    """The quotas with a rule on this question that it meets."""
    ruled_out: frozenset[str]

    def __str__(self) -> str:
        return f"{self.question}: {self.label}"


@dataclass(frozen=True)
class Combination:
    """One eligible band of each question that a quota names."""

    bands: tuple[Band, ...]
    quotas: frozenset[str]

    def is_covered_on(self, question: str) -> bool:
        return all(band.quotas for band in self.bands if band.question == question)

    @property
    def quota_names(self) -> str:
        return ", ".join(sorted(self.quotas))

    def __str__(self) -> str:
        return "; ".join(map(str, self.bands))


class Coverage:
    """For a protocol whose references are sound."""

    def __init__(self, protocol: Protocol) -> None:
        self.recruitment = plan = protocol.recruitment
        self.questions = protocol.with_library().screener_questions()
        in_quotas = {rule.question for quota in plan.quotas for rule in quota.when}
        tested = in_quotas | {rule.question for rule in plan.eligibility}
        self.bands = {key: _bands(spec, plan) for key, spec in self.questions.items() if key in tested}
        self._eligible = [
            [band for band in bands if band.is_eligible]
            for key, bands in self.bands.items()
            if key in in_quotas
        ]

    def uncovered(self) -> list[Band]:
        """Eligible answers that fall in no quota on their question, though it has some."""
        return [band for bands in self._eligible for band in bands if not band.quotas]

    def in_no_quota(self) -> list[Combination]:
        """The gaps between interlocked quotas: each answer has a quota, but not together."""
        gaps = (each for each in self.combinations() or () if each.bands and not each.quotas)
        return [each for each in gaps if all(band.quotas for band in each.bands)]

    def barring_everybody(self) -> list[str]:
        return [key for key, bands in self.bands.items() if not any(band.is_eligible for band in bands)]

    def combinations(self) -> list[Combination] | None:
        """None if there are too many to go through."""
        if math.prod(map(len, self._eligible)) > MAX_COMBINATIONS:
            return None
        return [
            Combination(
                bands,
                frozenset(
                    key
                    for band in bands
                    for key in band.quotas
                    if not any(key in other.ruled_out for other in bands)
                ),
            )
            for bands in product(*self._eligible)
        ]


def _bands(question: QuestionSpec, plan: Recruitment) -> list[Band]:
    key = question.key
    needed = [rule for rule in plan.eligibility if rule.question == key]
    by_quota = {q.key: own for q in plan.quotas if (own := [rule for rule in q.when if rule.question == key])}

    def treatment(value: object) -> tuple[bool, tuple[str, ...]]:
        if not all(rule.holds({key: value}) for rule in needed):
            return False, ()
        return True, tuple(name for name, own in by_quota.items() if all(r.holds({key: value}) for r in own))

    ranges = question.answer_ranges([*needed, *(rule for own in by_quota.values() for rule in own)])
    runs = [
        (question.name_ranges(list(run)), treated)
        for treated, run in groupby(ranges, lambda each: treatment(each.sample))
    ]
    if question.may_be_missing:
        runs.append(("no answer", treatment(None)))
    return [
        Band(key, label, is_eligible, quotas, frozenset(by_quota.keys() - set(quotas)))
        for label, (is_eligible, quotas) in runs
    ]
