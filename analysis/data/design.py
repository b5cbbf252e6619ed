"""One view of a study's design across the versions that collected data. No Django."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

from studies.protocol import conditions, plan_names
from studies.protocol.conditions import Levels
from studies.protocol.document import Factor, Level, Protocol, condition_key
from studies.protocol.measures import Measure
from studies.protocol.questions.questionnaires import Construct


def level_column(factor: str) -> str:
    """Return the column of a factor's level. No key holds a colon, so no other column has this name."""
    return f"factor:{factor}"


def options_by_version(protocols: Mapping[int, Protocol]) -> dict[tuple[int, str], set[str]]:
    """Return the keys of each question's options, by a version's number and the question's full name."""
    return {
        (number, measure.full_name): set(dict(measure.options))
        for number, protocol in protocols.items()
        for measure in protocol.measures()
        if measure.options
    }


class Layout:
    """The factors of any data, and what a reader calls them."""

    def __init__(self, factors: list[Factor], more: Sequence[Factor] = ()) -> None:
        """`more` holds factors that only some outcomes have, such as the wave. They have no column."""
        self.factors, self._named = factors, [*factors, *more]

    @property
    def between(self) -> list[Factor]:
        return [factor for factor in self.factors if factor.design == "between"]

    def factor_title(self, key: str) -> str:
        return next((factor.title or key for factor in self._named if factor.key == key), key)

    def label(self, levels: Mapping[str, str]) -> str:
        """Return a condition's name for a reader."""
        chosen = (factor.level(levels[factor.key]) for factor in self._named if factor.key in levels)
        return " / ".join(level.title or level.key for level in chosen) or "All testers"


def named_factor(
    key: str, design: Literal["between", "within"], titles: Mapping[str, str], title: str = ""
) -> Factor:
    """Return a factor without validating it, so that its names need not be valid keys."""
    levels = [Level.model_construct(key=level, title=text) for level, text in titles.items()]
    return Factor.model_construct(key=key, title=title, design=design, levels=levels)


class Design(Layout):
    """The design of several versions, merged by key. The newest wording wins, and dropped parts stay."""

    def __init__(self, protocols: Sequence[Protocol]) -> None:
        """Merge the protocols, which come oldest first."""
        levels: dict[str, dict[str, Level]] = {}
        factors: dict[str, Factor] = {}
        self.measures: dict[str, Measure] = {}
        self.constructs: dict[str, Construct] = {}
        self.headings: dict[str, str] = {}
        self.waves: dict[str, int] = {}
        self.series: dict[str, plan_names.Series] = {}
        self._within: dict[str, tuple[str, ...]] = {}
        for protocol in protocols:
            for factor in protocol.factors:
                levels.setdefault(factor.key, {}).update({level.key: level for level in factor.levels})
                factors[factor.key] = factor.model_copy(update={"levels": list(levels[factor.key].values())})
            for measure in protocol.measures():
                options = dict(self.measures.get(measure.full_name, measure).options) | dict(measure.options)
                self.measures[measure.full_name] = replace(measure, options=tuple(options.items()))
            self.constructs |= {c.key: c for page in protocol.questionnaires for c in page.constructs}
            self._within |= {placed.step.key: placed.within for placed in protocol.placed_steps()}
            self.headings |= {placed.step.key: placed.step.heading() for placed in protocol.placed_steps()}
            self.waves |= plan_names.waves_of_steps(protocol)
            self.series |= plan_names.series(protocol)
        titles = {str(wave): f"Wave {wave}" for wave in sorted(set(self.waves.values()))}
        super().__init__(
            list(factors.values()), [named_factor(plan_names.WAVE_FACTOR, "within", titles, "wave")]
        )
        self.screening_steps = {key for protocol in protocols for key in protocol.screening_steps()}

    def within(self, step: str) -> list[Factor]:
        return [factor for factor in self.factors if factor.key in self._within[step]]

    def conditions(self, step: str) -> list[Levels]:
        """Return the conditions under which a step is seen, with between factors first."""
        return conditions.cross(self.factors_at(step))

    def factors_at(self, step: str) -> list[Factor]:
        return [] if step in self.screening_steps else [*self.between, *self.within(step)]

    def condition(self, levels: Mapping[str, str]) -> str:
        """Return a condition's key, with the factors in one order for all versions."""
        return condition_key(self.factors, levels)

    def levels_in(self, row: Mapping[str, object]) -> Levels:
        """Return the levels that a tidy row holds."""
        cells = ((factor.key, row.get(level_column(factor.key))) for factor in self.factors)
        return {key: level for key, level in cells if isinstance(level, str)}
