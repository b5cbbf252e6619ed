"""Which parts mean something else in one design than in another, and which measures that reaches."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from studies.protocol import plan_names
from studies.protocol.evolution.meanings import LAYOUT, ORDER, Fields, Meanings, Part, differ, in_words

_LONGEST_VALUE = 160
_TITLES = {
    "catalogue": "The catalogue",
    "order": "The order of the steps",
    "phrases": "The wording of buttons and messages",
    "derived": "The derived variable {}",
    "page": "The page of the step {}",
}


@dataclass
class Difference:
    """A part whose meaning changed. It reaches whole steps, or single questions and scores in them."""

    part: Part
    fields: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The old and the new value of each field that changed."""
    event: str = "changed"
    """`changed`, `added` or `removed`."""
    steps: set[str] = field(default_factory=set)
    asked: set[tuple[str, str]] = field(default_factory=set)
    """Pairs of a step and a key in its questionnaire."""

    @property
    def may_be_harmless(self) -> bool:
        """Whether the data of both sides fits into the same cells at all."""
        return LAYOUT not in self.fields and (self.part.kind == "step" or self.event == "changed")

    @property
    def summary(self) -> str:
        """What changed, without the values, some of which must stay within the team."""
        title = _TITLES.get(self.part.kind, f"The {self.part.kind} {{}}").format(self.part.key)
        if self.event != "changed":
            return f"{title} was {self.event}"
        return f"{title} changed ({'; '.join(self.fields)})" if self.fields else f"{title} changed"

    @property
    def details(self) -> list[str]:
        return [f"{name}: “{old}” became “{new}”" for name, (old, new) in self.fields.items()]


def _changed_fields(old: Fields, new: Fields) -> dict[str, tuple[str, str]]:
    def short(value: object, other: object) -> str:
        return text if len(text := in_words(value, other)) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"

    pairs = {name: (old.get(name), new.get(name)) for name in old | new}
    return {name: (short(*pair), short(*pair[::-1])) for name, pair in pairs.items() if differ(*pair)}


def between(old: Meanings, new: Meanings) -> list[Difference]:
    """Return the differences that reach a measure which both designs have. Both must use the same keys."""
    measured = {m.step for m in old.protocol.measures()} & {m.step for m in new.protocol.measures()}
    common = [key for key in new.steps if key in old.steps]
    differences = [
        *_of_parts(old, new, common),
        *_of_questions(old, new, common),
        *_lost_covariates(old, new, common),
    ]
    for difference in differences:
        _spread(difference, old, common)
        _spread(difference, new, common)
        difference.steps &= measured
    return [each for each in differences if each.steps or each.asked]


def _of_parts(old: Meanings, new: Meanings, common: list[str]) -> Iterator[Difference]:
    for part in old.parts | new.parts:
        steps = {key for key in common if part in old.steps[key].parts | new.steps[key].parts}
        if part in old.parts and part in new.parts:
            if fields := _changed_fields(old.parts[part], new.parts[part]):
                # What only one side rests on is reported as the change that made the step rest on it.
                shared = {key for key in steps if part in old.steps[key].parts & new.steps[key].parts}
                yield Difference(part, fields, steps=steps if part.kind == "step" else shared)
        elif part.kind in ("step", "factor"):
            yield Difference(part, event="added" if part in new.parts else "removed", steps=steps)

    def treatments(meanings: Meanings, step: str) -> list[str]:
        return [key for key in meanings.steps if key in common and key in meanings.steps[step].preceding]

    def position(meanings: Meanings, step: str) -> int:
        """Count the treatments that come first, which tells a step's place inside a block."""
        order = list(meanings.steps)
        return sum(order.index(key) < order.index(step) for key in treatments(meanings, step))

    is_reordered = common != [key for key in old.steps if key in new.steps]
    moved = {
        key
        for key in common
        if (treatments(old, key), position(old, key)) != (treatments(new, key), position(new, key))
    }
    if is_reordered and moved:
        yield Difference(ORDER, {"Steps": (", ".join(old.steps), ", ".join(new.steps))}, steps=moved)


def _of_questions(old: Meanings, new: Meanings, common: list[str]) -> Iterator[Difference]:
    by_key: dict[str, Difference] = {}
    for step in common:
        before, after = old.steps[step].asked, new.steps[step].asked
        for key in (key for key in after if key in before):
            if fields := _changed_fields(before[key], after[key]):
                part = Part(new.kinds_of_scores.get(key, "question"), key)
                difference = by_key.setdefault(key, Difference(part))
                difference.fields |= fields
                difference.asked.add((step, key))
    return iter(by_key.values())


def _lost_covariates(old: Meanings, new: Meanings, common: list[str]) -> Iterator[Difference]:
    """Yield the covariates that later testers lack. A model of both sides would have to leave them out."""
    traits, kept = plan_names.covariates(old.protocol), plan_names.covariates(new.protocol)
    for trait in (traits[name] for name in old.protocol.analysis.covariates):
        if trait.full_name not in kept:
            steps = set(common) - new.protocol.screening_steps()
            yield Difference(Part("covariate", trait.full_name), event="removed", steps=steps)


def _spread(difference: Difference, meanings: Meanings, common: list[str]) -> None:
    """Add whatever is made from, shown by or adjusted for that which the difference reaches."""
    protocol = meanings.protocol
    traits, opening = plan_names.covariates(protocol), protocol.screening_steps()
    covariates = {(traits[name].step, traits[name].name) for name in protocol.analysis.covariates}
    users = defaultdict[str, set[tuple[str, str]]](set)
    for step in common:
        for key, needs in meanings.steps[step].needs.items():
            for needed in needs:
                users[needed].add((step, key))
    series = [{m.step for m in each.by_wave.values()} for each in plan_names.series(protocol).values()]
    size = -1
    while size < (size := len(difference.steps) + len(difference.asked)):
        keys = {key for _, key in difference.asked}
        difference.asked |= {user for key in keys for user in users[key]}
        difference.steps |= {step for step in common if keys & meanings.steps[step].inputs}
        if any(pair in difference.asked or pair[0] in difference.steps for pair in covariates):
            difference.steps |= set(common) - opening
        # A change over the waves compares each tester with themselves, so its waves stay together.
        difference.steps |= {step for steps in series if steps & difference.steps for step in steps}
