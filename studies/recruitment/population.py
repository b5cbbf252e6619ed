"""Quotas from a population table."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, count

from core.errors import InputError
from core.schema.specs import suggestion
from core.tables import Table, plain
from core.tables.uploads import Upload
from studies.protocol.checks.feasibility import listed
from studies.protocol.document import Protocol
from studies.protocol.fieldwork.recruitment import MAX_QUOTAS, Quota
from studies.protocol.questions.base import QuestionSpec
from studies.protocol.rules import AnswerRule
from studies.recruitment.population_groups import amounts, rule_for

_MAX_ROWS = 5_000
# No key holds a colon, so these cannot clash with a question.
_FIXED = {
    ":question": ["question", "variable"],
    ":answer": ["answer", "group", "category", "option", "level"],
    ":count": ["count", "population", "people", "persons", "n", "number", "observation", "estimate", "total"],
    ":percent": ["percent", "percentage", "share", "proportion", "pct"],
}
_TOTALS = ("total", "totals", "all", "allages", "sum", "overall", "both", "bothsexes", "allpersons")


@dataclass(frozen=True)
class _Group:
    line: int
    rules: tuple[AnswerRule, ...]
    amount: float

    @property
    def questions(self) -> frozenset[str]:
        return frozenset(rule.question for rule in self.rules)


class _Reader:
    """A row per group, with a column per question or with `question` and `answer`; or a cross table."""

    def __init__(self, protocol: Protocol, upload: Upload) -> None:
        screener = protocol.with_library().screener_questions()
        self.questions = {key: spec for key, spec in screener.items() if spec.answer_ranges([])}
        if not self.questions:
            raise InputError(
                "Quotas need a screener: add a survey step with Screener ticked, and its questions."
            )
        columns = {
            key: [key, spec.text, f"{key} group", f"{key} band"] for key, spec in self.questions.items()
        }
        taken = {plain(name) for names in columns.values() for name in names}
        columns |= {c: [name for name in names if name not in taken] for c, names in _FIXED.items()}
        columns[":percent"].append("%")
        for key, spec in self.questions.items():
            columns |= {f"{key}:{o.key}": [o.key, o.text, f"{o.text}s"] for o in spec.categories()}
        self._columns = list(columns)
        try:
            self.table = Table(*upload, columns, self._columns, any_of=[*self.questions, ":question"])
        except InputError as error:
            names = ", ".join(self.questions)
            raise InputError(
                f"{error} A column should be named after a screener question: {names}."
            ) from None
        self.notes = list(self.table.warnings)
        self.left_out: dict[str, None] = {}
        self.is_percent: bool | None = None

    def _figure_columns(self) -> dict[str, tuple[AnswerRule, ...]]:
        """The columns that hold figures, each with the answer that it stands for, if it does."""
        table = self.table
        crossed = defaultdict[str, list[str]](list)
        for column in table.found:
            if (question := column.partition(":")[0]) and ":" in column and question not in table.found:
                crossed[question].append(column)
        widest = [key for key, own in crossed.items() if len(own) == max(map(len, crossed.values()))]
        if len(widest) > 1:
            raise table.header_error(
                f"these columns could be options of {' or '.join(widest)}; give each a column"
            )
        if widest and (len(crossed[widest[0]]) > 1 or not table.found.keys() & {":count", ":percent"}):
            known = table.found.values()
            for place, heading in enumerate(table.headings):
                if heading and place not in known and plain(heading) not in _TOTALS:
                    raise table.header_error(f"the column {heading!r} is not an option of {widest[0]}")
            return {
                c: (AnswerRule(question=widest[0], one_of=[c.partition(":")[2]]),) for c in crossed[widest[0]]
            }
        column = next((column for column in (":count", ":percent") if column in table.found), "")
        if not column:
            options = ", ".join([name.partition(":")[2] for name in self._columns if name.find(":") > 0][:8])
            raise table.header_error(
                f"no column is called count or percent, or after options such as {options or 'a choice has'}"
            )
        self.is_percent = column == ":percent"
        return {column: ()}

    def _labels(self, line: int, row: dict[str, str]) -> dict[str, str]:
        if ":question" not in self.table.found:
            return {key: row[key] for key in self.questions if row[key]}
        name = row[":question"]
        for key, spec in self.questions.items():
            if plain(name) in (plain(key), plain(spec.text)):
                return {key: row[":answer"]}
        if plain(name) in _TOTALS:
            return {"": name}
        raise self.table.error(
            line, f"there is no screener question {name!r}; {suggestion(name, self.questions)}"
        )

    def _rules(self, line: int, labels: dict[str, str]) -> tuple[AnswerRule, ...] | None:
        """None for a row of totals."""
        try:
            return tuple(rule_for(self.questions[key], label) for key, label in labels.items())
        except (ValueError, KeyError) as error:
            if any(plain(label) in _TOTALS for label in labels.values()):
                return None
            raise self.table.error(line, str(error)) from None

    def groups(self) -> list[_Group]:
        figures, found = self._figure_columns(), []
        for line, cells in self.table:
            row = dict(zip(self._columns, cells, strict=True))
            if not (labels := self._labels(line, row)):
                raise self.table.error(line, "the row names no group")
            if (rules := self._rules(line, labels)) is None:
                self.notes.append(f"Line {line} is a total and was passed over.")
                continue
            found += [(line, rules + more, row[column]) for column, more in figures.items()]
            if len(found) > _MAX_ROWS:
                raise self.table.error(line, f"a population table may have {_MAX_ROWS:,} figures")
        if not found:
            raise InputError(f"{self.table.name} holds no group.")
        values = amounts(self.table, [(line, cell) for line, _, cell in found], self.is_percent)
        return [_Group(line, rules, value) for (line, rules, _), value in zip(found, values, strict=True)]


def quotas_from(protocol: Protocol, upload: Upload, interlocked: bool) -> tuple[list[Quota], list[str]]:
    """Quotas in per cent of the eligible population, and notes on the reading."""
    reader, families = _Reader(protocol, upload), defaultdict[frozenset[str], list[_Group]](list)
    for group in reader.groups():
        families[group.questions].append(group)
    for one, other in combinations(families, 2):
        if one & other:
            line = min(families[one], families[other], key=lambda own: len(own[0].rules))[0].line
            raise reader.table.error(
                line, f"{', '.join(sorted(one ^ other))} is empty; fill it in on every row"
            )
    shares: list[tuple[tuple[AnswerRule, ...], float]] = []
    for questions, groups in families.items():
        _check_distinct(reader, groups)
        names, given = " and ".join(sorted(questions)), sum(group.amount for group in groups)
        if reader.is_percent and min(abs(given - 100), 100 * abs(given - 1)) > 1.5:
            reader.notes.append(f"The percentages of {names} add up to {given:g}, and were scaled to 100.")
        eligible = [group for group in groups if _is_eligible(reader, protocol, group)]
        if not (whole := sum(group.amount for group in eligible)):
            raise InputError(f"{upload.name} counts nobody who is eligible under {names}.")
        for chosen in [questions] if interlocked else [{key} for key in reader.questions if key in questions]:
            sums: dict[str, tuple[tuple[AnswerRule, ...], float]] = {}
            for group in eligible:
                rules = tuple(rule for rule in group.rules if rule.question in chosen)
                sums[str(rules)] = rules, sums.get(str(rules), ((), 0))[1] + group.amount
            shares += [(rules, round(100 * amount / whole, 4)) for rules, amount in sums.values()]
    if reader.left_out:
        reader.notes.append(f"Left out, because nobody in them is eligible: {listed(list(reader.left_out))}.")
    if interlocked and len(families) > 1:
        reader.notes.append(
            "Questions that the table counts apart cannot interlock, so their quotas are marginal."
        )
    if len(shares) > MAX_QUOTAS:
        raise InputError(f"{upload.name} would make {len(shares):,} quotas; the limit is {MAX_QUOTAS:,}.")
    keys = _unique([_key(rules) for rules, _ in shares])
    quotas = [
        Quota(key=key, percent=share, when=list(rules))
        for key, (rules, share) in zip(keys, shares, strict=True)
    ]
    return quotas, list(dict.fromkeys(reader.notes))


def _admitted(question: QuestionSpec, rule: AnswerRule, others: Sequence[AnswerRule]) -> list[bool]:
    """For each piece of the answers that `rule` covers, whether the other rules on its question all hold."""
    own = [other for other in others if other.question == question.key]
    answers = ({question.key: each.sample} for each in question.answer_ranges([rule, *own]))
    return [all(other.holds(answer) for other in own) for answer in answers if rule.holds(answer)]


def _check_distinct(reader: _Reader, groups: list[_Group]) -> None:
    lines: dict[str, int] = {}
    for group in groups:
        if (name := str(group.rules)) in lines:
            raise reader.table.error(group.line, f"this group is already on line {lines[name]}")
        lines[name] = group.line
    for key in groups[0].questions:
        question = reader.questions[key]
        bands = {str(rule): (rule, g.line) for g in groups for rule in g.rules if rule.question == key}
        for piece in question.answer_ranges([rule for rule, _ in bands.values()]):
            holding = [(rule, line) for rule, line in bands.values() if rule.holds({key: piece.sample})]
            if len(holding) > 1:
                (first, line), (second, later) = holding[:2]
                raise reader.table.error(
                    later, f"“{second}” overlaps “{first}” on line {line}; remove any subtotal"
                )


def _is_eligible(reader: _Reader, protocol: Protocol, group: _Group) -> bool:
    for rule in group.rules:
        admitted = _admitted(reader.questions[rule.question], rule, protocol.recruitment.eligibility)
        if not any(admitted):
            reader.left_out[str(rule)] = None
            return False
        if not all(admitted):
            reader.notes.append(f"Only part of “{rule}” is eligible, but all of it is counted.")
    return True


def _key(rules: Sequence[AnswerRule]) -> str:
    def part(rule: AnswerRule) -> str:
        low, high = (
            f"{bound:.15g}".replace(".", "_") if bound is not None else "" for bound in (rule.min, rule.max)
        )
        band = (
            f"{low}_plus"
            if not high
            else f"to_{high}"
            if not low
            else low
            if low == high
            else f"{low}_{high}"
        )
        return f"{rule.question}_{'_'.join(rule.one_of) or band}".replace("+", "")

    return "-".join(map(part, rules))


def _unique(keys: list[str]) -> Iterator[str]:
    used: set[str] = set()
    for key in keys:
        spellings = (key[:64] if number == 1 else f"{key[:58]}-{number}" for number in count(1))
        used.add(chosen := next(spelling for spelling in spellings if spelling not in used))
        yield chosen


def with_quotas(protocol: Protocol, quotas: list[Quota], keep_others: bool) -> dict[str, object]:
    """The document with these quotas. `keep_others` spares those on other sets of questions."""
    replaced = {frozenset(rule.question for rule in quota.when) for quota in quotas}
    kept = [
        quota
        for quota in protocol.recruitment.quotas
        if keep_others and frozenset(rule.question for rule in quota.when) not in replaced
    ]
    document = protocol.model_dump()
    document["recruitment"]["quotas"] = [quota.model_dump() for quota in [*kept, *quotas]]
    return document
