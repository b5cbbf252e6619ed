"""Quotas from a population table."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, count

from core.errors import InputError
from core.schema.specs import suggestion
from core.tables import Table, plain
from core.tables.uploads import Upload
from studies.protocol.checks.feasibility import short_list
from studies.protocol.document import Protocol
from studies.protocol.fieldwork.recruitment import MAX_QUOTAS, Quota
from studies.protocol.questions.base import QuestionSpec
from studies.protocol.rules import AnswerRule
from studies.recruitment.population_groups import amounts, rule_for

_MAX_ROWS = 5_000
# No key holds a colon, so these cannot clash with a question.
_FIXED_COLUMNS = {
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
    """Reads the groups of a population table.

    The table has a row per group, with a column per question or with `question` and `answer`. Or it is a
    cross table, with a column for each option of one question.
    """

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
        columns |= {c: [name for name in names if name not in taken] for c, names in _FIXED_COLUMNS.items()}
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
        """Return the columns that hold figures, each with the answer that it stands for, if any."""
        table = self.table
        crossed = defaultdict[str, list[str]](list)
        for column in table.positions:
            if (question := column.partition(":")[0]) and ":" in column and question not in table.positions:
                crossed[question].append(column)
        width = max(map(len, crossed.values()), default=0)
        widest = [key for key, columns in crossed.items() if len(columns) == width]
        if len(widest) > 1:
            names = " or ".join(widest)
            raise table.header_error(f"these columns could be options of {names}; give each a column")
        column = next((column for column in (":count", ":percent") if column in table.positions), "")
        if widest and (width > 1 or not column):
            [key] = widest
            for place, heading in enumerate(table.headings):
                if heading and place not in table.positions.values() and plain(heading) not in _TOTALS:
                    raise table.header_error(f"the column {heading!r} is not an option of {key}")
            return {c: (AnswerRule(question=key, one_of=[c.partition(":")[2]]),) for c in crossed[key]}
        if not column:
            options = ", ".join([name.partition(":")[2] for name in self._columns if name.find(":") > 0][:8])
            raise table.header_error(
                f"no column is called count or percent, or after options such as {options or 'a choice has'}"
            )
        self.is_percent = column == ":percent"
        return {column: ()}

    def _labels(self, line: int, row: dict[str, str]) -> dict[str, str]:
        """Return the row's label for each question that it names."""
        if ":question" not in self.table.positions:
            return {key: row[key] for key in self.questions if row[key]}
        name = row[":question"]
        for key, spec in self.questions.items():
            if plain(name) in (plain(key), plain(spec.text)):
                return {key: row[":answer"]}
        if plain(name) in _TOTALS:
            return {"": name}
        hint = suggestion(name, self.questions)
        raise self.table.error(line, f"there is no screener question {name!r}; {hint}")

    def _rules(self, line: int, labels: dict[str, str]) -> tuple[AnswerRule, ...] | None:
        """Return the rules that a row's labels stand for, or None for a row of totals."""
        try:
            return tuple(rule_for(self.questions[key], label) for key, label in labels.items())
        except (ValueError, KeyError) as error:
            if any(plain(label) in _TOTALS for label in labels.values()):
                return None
            raise self.table.error(line, str(error)) from None

    def groups(self) -> list[_Group]:
        columns, entries = self._figure_columns(), []
        for line, cells in self.table:
            row = dict(zip(self._columns, cells, strict=True))
            if not (labels := self._labels(line, row)):
                raise self.table.error(line, "the row names no group")
            if (rules := self._rules(line, labels)) is None:
                self.notes.append(f"Line {line} is a total and was passed over.")
                continue
            entries += [(line, rules + column_rules, row[column]) for column, column_rules in columns.items()]
            if len(entries) > _MAX_ROWS:
                raise self.table.error(line, f"a population table may have {_MAX_ROWS:,} figures")
        if not entries:
            raise InputError(f"{self.table.name} holds no group.")
        values = amounts(self.table, [(line, cell) for line, _, cell in entries], self.is_percent)
        return [_Group(line, rules, value) for (line, rules, _), value in zip(entries, values, strict=True)]


def quotas_from(protocol: Protocol, upload: Upload, interlocked: bool) -> tuple[list[Quota], list[str]]:
    """Return quotas in per cent of the eligible population, and warnings about the table."""
    reader = _Reader(protocol, upload)
    families = _families(reader)
    shares = [share for groups in families for share in _shares(reader, protocol, groups, interlocked)]
    notes = reader.notes
    if reader.left_out:
        notes.append(f"Left out, because nobody in them is eligible: {short_list(list(reader.left_out))}.")
    if interlocked and len(families) > 1:
        notes.append("Questions that the table counts apart cannot interlock, so their quotas are marginal.")
    if len(shares) > MAX_QUOTAS:
        raise InputError(f"{upload.name} would make {len(shares):,} quotas; the limit is {MAX_QUOTAS:,}.")
    keys = _unique(["-".join(map(_key, rules)) for rules, _ in shares])
    quotas = [
        Quota(key=key, percent=share, when=rules) for key, (rules, share) in zip(keys, shares, strict=True)
    ]
    return quotas, list(dict.fromkeys(notes))


def _families(reader: _Reader) -> list[list[_Group]]:
    """Split the table's groups by the questions that define them. No two families may share a question."""
    families = defaultdict[frozenset[str], list[_Group]](list)
    for group in reader.groups():
        families[group.questions].append(group)
    for one, other in combinations(families, 2):
        if one & other:
            line = min(families[one][0], families[other][0], key=lambda group: len(group.rules)).line
            missing = ", ".join(sorted(one ^ other))
            raise reader.table.error(line, f"{missing} is empty; fill it in on every row")
    return list(families.values())


def _shares(
    reader: _Reader, protocol: Protocol, groups: list[_Group], interlocked: bool
) -> Iterator[tuple[list[AnswerRule], float]]:
    """Yield the rules and the percentage of each quota that one family of groups gives."""
    _check_distinct(reader, groups)
    questions, total = groups[0].questions, sum(group.amount for group in groups)
    names = " and ".join(sorted(questions))
    if reader.is_percent and min(abs(total - 100), 100 * abs(total - 1)) > 1.5:
        reader.notes.append(f"The percentages of {names} add up to {total:g}, and were scaled to 100.")
    eligible = [group for group in groups if _is_eligible(reader, protocol, group)]
    if not (whole := sum(group.amount for group in eligible)):
        raise InputError(f"{reader.table.name} counts nobody who is eligible under {names}.")
    margins = (
        [questions] if interlocked else [frozenset([key]) for key in reader.questions if key in questions]
    )
    for margin in margins:
        rules_by_name, sums = {}, defaultdict[str, float](float)
        for group in eligible:
            rules = [rule for rule in group.rules if rule.question in margin]
            rules_by_name[str(rules)] = rules
            sums[str(rules)] += group.amount
        for name, amount in sums.items():
            yield rules_by_name[name], round(100 * amount / whole, 4)


def _admitted(question: QuestionSpec, rule: AnswerRule, others: Sequence[AnswerRule]) -> list[bool]:
    """Return for each range of answers that `rule` covers whether the other rules on its question hold."""
    related = [other for other in others if other.question == question.key]
    answers = ({question.key: each.sample} for each in question.answer_ranges([rule, *related]))
    return [all(other.holds(answer) for other in related) for answer in answers if rule.holds(answer)]


def _check_distinct(reader: _Reader, groups: list[_Group]) -> None:
    """Refuse a group that is repeated, or that overlaps another."""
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
                cause = f"“{second}” overlaps “{first}” on line {line}; remove any subtotal"
                raise reader.table.error(later, cause)


def _is_eligible(reader: _Reader, protocol: Protocol, group: _Group) -> bool:
    for rule in group.rules:
        admitted = _admitted(reader.questions[rule.question], rule, protocol.recruitment.eligibility)
        if not any(admitted):
            reader.left_out[str(rule)] = None
            return False
        if not all(admitted):
            reader.notes.append(f"Only part of “{rule}” is eligible, but all of it is counted.")
    return True


def _key(rule: AnswerRule) -> str:
    """Return a rule's part of a quota's key, such as `age_18_29`."""
    low, high = ("" if bound is None else f"{bound:.15g}".replace(".", "_") for bound in (rule.min, rule.max))
    if rule.one_of:
        answers = "_".join(rule.one_of)
    elif not high:
        answers = f"{low}_plus"
    else:
        answers = low if low == high else f"{low or 'to'}_{high}"
    return f"{rule.question}_{answers}".replace("+", "")


def _unique(keys: list[str]) -> Iterator[str]:
    """Yield the keys, cut to 64 characters, and numbered where they would repeat."""
    used: set[str] = set()
    for key in keys:
        spellings = (key[:64] if number == 1 else f"{key[:58]}-{number}" for number in count(1))
        used.add(chosen := next(spelling for spelling in spellings if spelling not in used))
        yield chosen


def with_quotas(protocol: Protocol, quotas: list[Quota], keep_others: bool) -> dict[str, object]:
    """Return the document with these quotas. `keep_others` spares those on other sets of questions."""
    replaced = {frozenset(rule.question for rule in quota.when) for quota in quotas}
    kept = [
        quota
        for quota in protocol.recruitment.quotas
        if keep_others and frozenset(rule.question for rule in quota.when) not in replaced
    ]
    document = protocol.model_dump()
    document["recruitment"]["quotas"] = [quota.model_dump() for quota in [*kept, *quotas]]
    return document
