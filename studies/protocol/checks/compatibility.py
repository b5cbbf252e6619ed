"""Checks what may differ between versions. Data is pooled by key, so a key has to keep its meaning."""

from collections.abc import Iterable, Iterator
from typing import Any

from core.schema.specs import Location, Problem
from studies.protocol.document import Protocol
from studies.protocol.rules import AnswerRule


def _meanings(protocol: Protocol) -> Iterator[tuple[Location, str, dict[str, Any]]]:
    """Yield the location and name of everything that has a key, with the properties that must not change."""
    for index, spec in enumerate(protocol.recommenders):
        yield ("recommenders", index), f"recommender {spec.key!r}", {"type": spec.type}
    for index, factor in enumerate(protocol.factors):
        yield ("factors", index), f"factor {factor.key!r}", {"design": factor.design}
    for placed in protocol.placed_steps():
        step = placed.step
        yield placed.location, f"step {step.key!r}", {"type": step.type, "a loop": step.is_loop()}
        for result in getattr(step, "results", ()):
            yield placed.location, f"result {result.key!r} of {step.key!r}", {"kind": result.kind}
    # Questions and constructs share their names, because both become columns and outcomes.
    for index, written in enumerate(protocol.questionnaires):
        expanded, here = written.with_library(), ("questionnaires", index)
        from_library = len(expanded.questions) - len(written.questions)  # these come first
        for place, question in enumerate(expanded.questions, start=-from_library):
            location = (*here, "questions", place) if place >= 0 else (*here, "library")
            yield location, f"key {question.key!r}", question.meaning()
        for construct in expanded.constructs:
            if scale := expanded.scale(construct.key):
                measure, points = construct.measure("", scale), scale[0].bounds[1]
                meaning = {"points": points, "the range": measure.bounds, "the kind": measure.kind}
                yield here, f"key {construct.key!r}", {"type": "construct", **meaning}
        for derived in expanded.derived:
            thresholds = sorted(map(str, derived.when))
            yield here, f"key {derived.key!r}", {"type": "derived", "the thresholds": thresholds}


def _moved_wording(protocol: Protocol, earlier: Protocol) -> Iterator[Problem]:
    """Find questions that have taken another's words, as when an instrument's lines are reordered."""
    for index, page in enumerate(protocol.with_library().questionnaires):
        old_page = earlier.questionnaires_by_key().get(page.key)
        before = {question.key: question.wording for question in old_page.questions} if old_page else {}
        now = {question.key: question.wording for question in page.questions}
        owners = {wording: key for key, wording in before.items()}
        for key, wording in now.items():
            owner = owners.get(wording, "")
            if before.get(key, wording) != wording and now.get(owner, wording) != wording:
                message = f"the key {key!r} has the wording that {owner!r} was published with"
                yield Problem(("questionnaires", index), f"{message}; data is pooled by key, so use new keys")


def changed_meanings(protocol: Protocol, earlier: Iterable[Protocol]) -> Iterator[Problem]:
    """Find keys that mean one thing here and another in an earlier version or elsewhere in the study."""
    known: dict[tuple[str, str], tuple[Any, str]] = {}
    for version in earlier:
        yield from _moved_wording(protocol, version)
        for _, name, meaning in _meanings(version):
            known |= {(name, field): (value, "was published") for field, value in meaning.items()}
    for location, name, meaning in _meanings(protocol):
        for field, value in meaning.items():
            before, where = known.setdefault((name, field), (value, "also appears"))
            # Other keys that appear twice are plain duplicates, which have a message of their own.
            if before != value and (name.startswith("key") or where == "was published"):
                advice = "data is pooled by key, so give the changed one a new key"
                yield Problem(location, f"the {name} {where} with {field} {before!r}; {advice}")
                break


def _experiment(protocol: Protocol) -> dict[str, Any]:
    """Return everything that defines the conditions, each under the words that a message calls it by."""
    facts: dict[str, Any] = {"the set of factors": {factor.key for factor in protocol.factors}}
    for factor in protocol.factors:
        for level in factor.levels:
            facts[f"what the level {level.key!r} of {factor.key!r} sets"] = level.set
    for spec in protocol.recommenders:
        facts[f"a setting of the recommender {spec.key!r}"] = spec
    screening = protocol.screening_steps()
    for placed in protocol.placed_steps():
        key = placed.step.key
        facts[f"which conditions the step {key!r} is seen under"] = set(placed.within), key in screening
    return facts


def incomparable_difference(one: Protocol, other: Protocol) -> str | None:
    """Return the first difference that makes two versions' conditions incomparable, if there is one."""
    ours, theirs = _experiment(one), _experiment(other)
    return next((what for what in ours if what in theirs and ours[what] != theirs[what]), None)


def changed_parts(old: Protocol, new: Protocol) -> list[str]:
    """Return the names of the parts that testers meet which were added, removed or edited."""

    def parts(protocol: Protocol) -> dict[str, object]:
        weights = {(f.key, level.key): level.weight for f in protocol.factors for level in f.levels}
        return {
            **{f"the step {placed.step.key}": placed.step for placed in protocol.placed_steps()},
            **{f"the questionnaire {page.key}": page for page in protocol.questionnaires},
            "the sequence of steps": [placed.step.key for placed in protocol.placed_steps()],
            "recruitment": protocol.recruitment,
            "the translations": protocol.languages,
            "the weights of the levels": {level: weight for level, weight in weights.items() if weight != 1},
        }

    before, after = parts(old), parts(new)
    return [name for name in before | after if before.get(name) != after.get(name)]


def can_test(protocol: Protocol, rules: Iterable[AnswerRule]) -> bool:
    """Return whether this version's screener has the questions and options that the rules name."""
    questions = protocol.screener_questions()
    return all(
        rule.question in questions and not any(questions[rule.question].rule_problems(rule)) for rule in rules
    )
