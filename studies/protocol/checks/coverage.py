"""Works out what the eligibility rules and quotas make of every possible set of screener answers."""

import math
from dataclasses import dataclass
from itertools import chain, groupby, product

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
    """The quotas with a rule on this question that it fails."""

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
    """The bands of every question that recruitment tests. The protocol's references must be valid."""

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
        """Return the eligible answers that fall in no quota, on questions that quotas name."""
        return [band for bands in self._eligible for band in bands if not band.quotas]

    def in_no_quota(self) -> list[Combination]:
        """Return the gaps between interlocked quotas, where each answer has a quota but not all together."""
        gaps = (each for each in self.combinations() or () if each.bands and not each.quotas)
        return [each for each in gaps if all(band.quotas for band in each.bands)]

    def barring_everybody(self) -> list[str]:
        """Return the questions to which no answer is eligible."""
        return [key for key, bands in self.bands.items() if not any(band.is_eligible for band in bands)]

    def combinations(self) -> list[Combination] | None:
        """Return every combination of eligible bands, or None if there are too many to go through."""
        if math.prod(map(len, self._eligible)) > MAX_COMBINATIONS:
            return None
        combinations = []
        for bands in product(*self._eligible):
            met = frozenset(key for band in bands for key in band.quotas)
            combinations.append(Combination(bands, met.difference(*(band.ruled_out for band in bands))))
        return combinations


def _bands(question: QuestionSpec, plan: Recruitment) -> list[Band]:
    """Divide a question's possible answers into runs that the rules treat alike."""
    key = question.key
    eligibility = [rule for rule in plan.eligibility if rule.question == key]
    by_quota = {quota.key: [rule for rule in quota.when if rule.question == key] for quota in plan.quotas}
    by_quota = {name: rules for name, rules in by_quota.items() if rules}

    def treatment(value: object) -> tuple[bool, tuple[str, ...]]:
        """Return whether an answer is eligible, and the quotas whose rules it meets."""
        answers = {key: value}
        if not all(rule.holds(answers) for rule in eligibility):
            return False, ()
        return True, tuple(name for name in by_quota if all(rule.holds(answers) for rule in by_quota[name]))

    ranges = question.answer_ranges([*eligibility, *chain.from_iterable(by_quota.values())])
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
