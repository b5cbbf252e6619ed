"""The labels and figures of a population table, as people write them."""

import math
import re
from collections.abc import Sequence

from core.schema.specs import suggestion
from core.tables import Table, plain
from studies.protocol.questions.base import QuestionSpec
from studies.protocol.rules import AnswerRule, as_number

_N = r"(\d+(?:[.,'’]\d+)*)"
# Each pattern's groups give the bounds; a sign of 1 or -1 marks one that is itself left out.
_BANDS: list[tuple[str, int | None, int | None]] = [
    (rf"{_N}(?:-|–|—|−|to){_N}", 0, 0),
    (rf"{_N}(?:\+|plus|(?:and|or|&)(?:over|older|more|above|up))|(?:>=|≥){_N}", 0, None),
    (rf"(?:over|above|morethan|olderthan|>){_N}", 1, None),
    (rf"{_N}(?:and|or|&)(?:under|younger|less|below|fewer)|(?:<=|≤|upto){_N}", None, 0),
    (rf"(?:under|below|lessthan|youngerthan|<){_N}", None, -1),
    (_N, 0, 0),
]
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.'’ ])\d{3}(\1\d{3})*")


def _ungrouped(number: str) -> str:
    return re.sub(r"\D", "", number) if _GROUPED.fullmatch(number) else number


def rule_for(question: QuestionSpec, label: str) -> AnswerRule:
    """Raises ValueError, with the cause, for a label that is not a group of the question's answers."""
    if question.categories():
        return AnswerRule(question=question.key, one_of=_options(question, label))
    text = re.sub(r"aged?|years?(\s*old)?|yrs|[\s$€£¥]", "", label.casefold())
    for pattern, low, high in _BANDS:
        match = re.fullmatch(pattern, text)
        numbers = (
            [as_number(_ungrouped(part).replace(",", ".")) for part in match.groups() if part]
            if match
            else []
        )
        if numbers and None not in numbers:
            first, last = numbers[0] or 0, numbers[-1] or 0
            rule = AnswerRule(
                question=question.key,
                min=None if low is None else math.floor(first) + 1 if low else first,
                max=None if high is None else math.ceil(last) - 1 if high else last,
            )
            if not any(rule.problems()):
                return rule
    raise ValueError(f"{label!r} is not a band of {question.key}, such as 18-29, 65+ or under 18")


def _options(question: QuestionSpec, label: str) -> list[str]:
    spellings = [(spelling, o.key) for o in question.categories() for spelling in (o.key, o.text)]

    def find(name: str) -> str | None:
        # Signs count first, since "<5" and "5+" differ in nothing else.
        for same in (str.casefold, plain):
            if len(keys := {key for spelling, key in spellings if same(spelling) == same(name.strip())}) == 1:
                return keys.pop()
        return None

    if key := find(label):
        return [key]
    found = [find(part) for part in re.split(r"\||\bor\b", label)]
    if not all(found):
        keys = [option.key for option in question.categories()]
        raise ValueError(f"{question.key} has no option {label!r}; {suggestion(label, keys)}")
    return sorted(set(filter(None, found)))


def amounts(table: Table, cells: Sequence[tuple[int, str]], are_shares: bool | None) -> list[float]:
    """Counts or shares, by line. `are_shares` is None if no heading says which; 1,250 could be either."""
    texts = [(line, " ".join(cell.replace("%", "").split())) for line, cell in cells]
    unclear = [(line, text) for line, text in texts if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text)]
    decimals = [
        text for _, text in texts if not _GROUPED.fullmatch(text) and re.search(r"[.,]\d*[1-9]", text)
    ]
    if any("%" in cell for _, cell in cells):
        are_shares = True
    elif are_shares is None:
        read = [as_number(text.replace(",", ".")) for _, text in texts]
        are_shares = None not in read and abs(sum(filter(None, read)) - 100) < 0.05
    if unclear and decimals and not are_shares:
        line, text = unclear[0]
        raise table.error(
            line, f"beside {decimals[0]}, {text!r} could be thousands or decimals; write it plainly"
        )
    values = [table.number(line, "figure", text if are_shares else _ungrouped(text)) for line, text in texts]
    for (line, text), value in zip(texts, values, strict=True):
        if value < 0:
            raise table.error(line, f"the figure {text} is below zero")
    return values
