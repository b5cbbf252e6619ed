"""What may differ between versions. Data is pooled by key, so a key has to keep its meaning."""

from collections.abc import Iterable, Iterator
from typing import Any

from core.schema.specs import Location, Problem
from studies.protocol.document import Protocol
from studies.protocol.rules import AnswerRule


def _meanings(protocol: Protocol) -> Iterator[tuple[Location, str, dict[str, Any]]]:
    for index, spec in enumerate(protocol.recommenders):
        yield ("recommenders", index), f"recommender {spec.key!r}", {"type": spec.type}
    for index, factor in enumerate(protocol.factors):
        yield ("factors", index), f"factor {factor.key!r}", {"design": factor.design}
    for placed in protocol.placed_steps():
        yield (
            placed.location,
            f"step {placed.step.key!r}",
            {"type": placed.step.type, "a loop": placed.step.is_loop()},
        )
        for result in getattr(placed.step, "results", ()):
            yield placed.location, f"result {result.key!r} of {placed.step.key!r}", {"kind": result.kind}
    # Questions and constructs share their names, because both become columns and outcomes.
    for index, own in enumerate(protocol.questionnaires):
        whole, here = own.with_library(), ("questionnaires", index)
        for place, question in enumerate(whole.questions, start=len(own.questions) - len(whole.questions)):
            location = (*here, "questions", place) if place >= 0 else (*here, "library")
            yield location, f"key {question.key!r}", question.meaning()
        for construct in whole.constructs:
            if scale := whole.scale(construct.key):
                measure = construct.measure("", scale)
                meaning = {
                    "points": scale[0].bounds[1],
                    "the range": measure.bounds,
                    "the kind": measure.kind,
                }
                yield here, f"key {construct.key!r}", {"type": "construct", **meaning}
        for each in whole.derived:
            yield (
                here,
                f"key {each.key!r}",
                {"type": "derived", "the thresholds": sorted(map(str, each.when))},
            )


def _moved_wording(protocol: Protocol, earlier: Protocol) -> Iterator[Problem]:
    """Two questions that have exchanged their words, as when an instrument's lines are reordered."""
    for index, page in enumerate(protocol.with_library().questionnaires):
        old = earlier.questionnaires_by_key().get(page.key)
        before, now = ({q.key: q.wording for q in each.questions} if each else {} for each in (old, page))
        owners = {wording: key for key, wording in before.items()}
        for key, wording in now.items():
            if before.get(key, wording) != wording and now.get(owners.get(wording, ""), wording) != wording:
                message = f"the key {key!r} has the wording that {owners[wording]!r} was published with"
                yield Problem(("questionnaires", index), f"{message}; data is pooled by key, so use new keys")


def changed_meanings(protocol: Protocol, earlier: Iterable[Protocol]) -> Iterator[Problem]:
    """Keys that mean one thing here and another in an earlier version or elsewhere in the study."""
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
    screening = protocol.screening_steps()
    return {
        "the set of factors": {factor.key for factor in protocol.factors},
        **{
            f"what the level {level.key!r} of {factor.key!r} sets": level.set
            for factor in protocol.factors
            for level in factor.levels
        },
        **{f"a setting of the recommender {spec.key!r}": spec for spec in protocol.recommenders},
        **{
            f"which conditions the step {placed.step.key!r} is seen under": (
                set(placed.within),
                placed.step.key in screening,
            )
            for placed in protocol.placed_steps()
        },
    }


def other_experiment(one: Protocol, other: Protocol) -> str | None:
    """The first difference that makes two versions' conditions incomparable, if there is one."""
    ours, theirs = _experiment(one), _experiment(other)
    return next((what for what in ours if what in theirs and ours[what] != theirs[what]), None)


def changed_parts(old: Protocol, new: Protocol) -> list[str]:
    """The parts that testers meet which were added, removed or edited."""

    def parts(protocol: Protocol) -> dict[str, object]:
        return {
            **{f"the step {placed.step.key}": placed.step for placed in protocol.placed_steps()},
            **{f"the questionnaire {page.key}": page for page in protocol.questionnaires},
            "the sequence of steps": [placed.step.key for placed in protocol.placed_steps()],
            "recruitment": protocol.recruitment,
            "the translations": protocol.languages,
            "the weights of the levels": {
                (f.key, level.key): level.weight
                for f in protocol.factors
                for level in f.levels
                if level.weight != 1
            },
        }

    before, after = parts(old), parts(new)
    return [name for name in before | after if before.get(name) != after.get(name)]


def can_test(protocol: Protocol, rules: Iterable[AnswerRule]) -> bool:
    """Whether this version's screener has the questions and options that the rules name."""
    questions = protocol.screener_questions()
    return all(
        rule.question in questions and not any(questions[rule.question].rule_problems(rule)) for rule in rules
    )
