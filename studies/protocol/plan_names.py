"""What an analysis plan can name, besides the outcomes of single steps."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from studies.protocol import exposure
from studies.protocol.document import Protocol
from studies.protocol.measures import Measure

WAVES = "waves"
WAVE_FACTOR = "wave number"  # no key holds a space


@dataclass(frozen=True)
class Series:
    """One measure that is taken once in each of several waves. Its own `step` is "waves"."""

    measure: Measure
    by_wave: dict[int, Measure]


def waves_of_steps(protocol: Protocol) -> dict[str, int]:
    """Return the wave of each step, from 1, by the step's key."""
    waves, wave = {}, 1
    for placed in protocol.placed_steps():
        if placed.step.starts_wave:
            wave += 1
        waves[placed.step.key] = wave
    return waves


def series(protocol: Protocol) -> dict[str, Series]:
    """Return the measures that repeat over waves, by full name.

    Steps match if they are of one type and are repeated for the same factors.
    """
    return _series(protocol, protocol.outcomes().values())


def choice_series(protocol: Protocol) -> dict[str, Series]:
    """Return the choices and rankings that repeat over waves with the same options, by full name."""
    return _series(protocol, _asked_choices(protocol))


def _series(protocol: Protocol, candidates: Iterable[Measure]) -> dict[str, Series]:
    waves, placed = waves_of_steps(protocol), {each.step.key: each for each in protocol.placed_steps()}
    alike, by_name = defaultdict[object, list[Measure]](list), dict[str, Series]()
    for measure in dict.fromkeys(candidates):
        at = placed[measure.step]
        options = (measure.kind, frozenset(dict(measure.options))) if measure.is_categorical else None
        alike[measure.name, measure.table, at.step.type, at.within, at.step.is_loop(), options].append(
            measure
        )
    for measures in alike.values():
        if 1 < len(measures) == len({waves[each.step] for each in measures}) and WAVES not in placed:
            whole = replace(measures[0], step=WAVES, title=f"{measures[0].title} over the waves")
            by_name.setdefault(whole.full_name, Series(whole, {waves[each.step]: each for each in measures}))
    return by_name


def compared(protocol: Protocol) -> dict[str, Measure]:
    """Return every outcome that is compared between conditions or waves."""
    return protocol.outcomes() | {name: each.measure for name, each in series(protocol).items()}


def preferences(protocol: Protocol) -> dict[str, Measure]:
    """Return what compares the recommenders of one page: the pick, and answers on an A-versus-B scale."""
    picks = [measure for placed in protocol.placed_steps() for measure in placed.step.preferences()]
    asked = [measure for measure in protocol.measures() if measure.kind == "versus"]
    return _short(protocol, asked) | {measure.full_name: measure for measure in picks + asked}


def _asked_choices(protocol: Protocol) -> list[Measure]:
    before = protocol.screening_steps()
    return [each for each in protocol.measures() if each.is_categorical and each.step not in before]


def choices(protocol: Protocol) -> dict[str, Measure]:
    """Return the choices and rankings that are compared between conditions or waves."""
    asked = _asked_choices(protocol)
    over_waves = {name: each.measure for name, each in choice_series(protocol).items()}
    return _short(protocol, asked) | {measure.full_name: measure for measure in asked} | over_waves


def outcomes(protocol: Protocol) -> dict[str, Measure]:
    return preferences(protocol) | choices(protocol) | compared(protocol)


def covariates(protocol: Protocol) -> dict[str, Measure]:
    """Return the answers and scores that each tester has exactly one of."""
    once = {p.step.key for p in protocol.placed_steps() if not p.within and not p.step.is_loop()}
    usable = [
        measure
        for measure in protocol.measures()
        if measure.step in once
        and measure.table != "tasks"
        and measure.kind in ("number", "binary", "category")
    ]
    return _short(protocol, usable) | {measure.full_name: measure for measure in usable}


def _short(protocol: Protocol, measures: list[Measure]) -> dict[str, Measure]:
    """Return those of the measures that their name alone identifies, by that name."""
    uses = Counter(measure.name for measure in protocol.measures() if measure.table != "tasks")
    return {measure.name: measure for measure in measures if uses[measure.name] == 1}


def factors_of(protocol: Protocol, measure: Measure) -> dict[str, list[str]]:
    """Return the factors that can have acted on a compared outcome or a choice, with their levels."""
    over_waves = (series(protocol) | choice_series(protocol)).get(measure.full_name)
    step = list(over_waves.by_wave.values())[-1].step if over_waves else measure.step
    within = next(placed.within for placed in protocol.placed_steps() if placed.step.key == step)
    to_come = exposure.factors_to_come(protocol)[step]
    factors = {
        factor.key: [level.key for level in factor.levels]
        for factor in protocol.factors_at(within)
        if factor.key not in to_come
    }
    return factors | ({WAVE_FACTOR: list(map(str, over_waves.by_wave))} if over_waves else {})
