"""Checks that a study's recommenders can do what its steps ask of them."""

from collections.abc import Iterator

from core.schema.specs import Location, Problem
from studies.protocol.document import Protocol
from studies.protocol.references import References
from studies.protocol.steps.base import StepSpec
from studies.protocol.steps.item_fields import ranks_in


def blocking(protocol: Protocol, references: References) -> Iterator[Problem]:
    installation = references.installation
    for index, spec in enumerate(protocol.recommenders):
        here = ("recommenders", index)
        if spec.key in _bases(protocol, spec.key):
            yield Problem(here, f"{spec.key!r} ends up building on itself")
        if reason := spec.feedback_problem(installation.feedback.get(protocol.catalogue, "explicit")):
            yield Problem(here, reason)
        if (url := spec.calls()) and (reason := installation.refusal(url)):
            yield Problem((*here, "url"), reason)
        if reason := references.lacks_items(spec.named_items()):
            yield Problem((*here, "items"), reason)


def of_step(protocol: Protocol, location: Location, step: StepSpec) -> Iterator[Problem]:
    """Yield the problems of a step whose variables have been filled in."""
    specs = protocol.recommenders_by_key()
    furthest = max(ranks_in(getattr(step, "ranks", "")), default=0)
    for key in step.recommenders():
        if key in specs and 0 < len(specs[key].named_items()) < furthest:
            yield Problem((*location, "ranks"), f"{key!r} has fewer than {furthest:,} items")
    for key in step.recommenders() if step.names_ratings() else ():
        if key in specs and not _traces_ratings(protocol, key):
            message = f"{key!r} cannot say which ratings led to an item, so this explanation would be untrue"
            yield Problem((*location, "explanation"), message)


def _traces_ratings(protocol: Protocol, key: str) -> bool:
    """Return whether a recommender, or the one that it reorders, can say which ratings led to an item."""
    specs, seen = protocol.recommenders_by_key(), set()
    while key in specs and key not in seen and (base := specs[key].reorders()):
        seen.add(key)
        key = base
    return key not in specs or specs[key].traces_ratings


def _bases(protocol: Protocol, key: str) -> set[str]:
    """Return the recommenders that this one builds on, directly or through others."""
    specs = protocol.recommenders_by_key()
    bases, waiting = set[str](), set(specs[key].builds_on())
    while waiting := (waiting & specs.keys()) - bases:
        bases |= waiting
        waiting = {base for name in waiting for base in specs[name].builds_on()}
    return bases


def needs_ratings(protocol: Protocol, key: str) -> bool:
    return any(protocol.recommenders_by_key()[name].needs_ratings() for name in {key, *_bases(protocol, key)})


def advice(
    protocol: Protocol, location: Location, step: StepSpec, has_ratings: bool, has_shown: bool
) -> Iterator[Problem]:
    specs = protocol.recommenders_by_key()
    for key in step.recommenders():
        if not has_ratings and needs_ratings(protocol, key):
            yield Problem(location, f"{key!r} needs ratings, but no step before this one collects any")
        has_sliders = getattr(step, "profile_controls", False)
        if has_sliders and not (_traces_ratings(protocol, key) or specs[key].calls()):
            message = f"{key!r} does not use the tester's ratings, so their sliders change nothing"
            yield Problem(location, message)
        if specs[key].named_items() and has_shown and not getattr(step, "allow_repeats", True):
            message = f"items of {key!r} that a tester rated or got before are left out; see allow_repeats"
            yield Problem(location, message)
