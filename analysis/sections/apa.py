"""The primary results in APA style, to go into a paper."""

from analysis import stats
from analysis.data.design import Layout
from analysis.document import numbers
from analysis.document.model import Block, Inline, Paragraph, Section, italic
from analysis.results.result_types import ALPHA, Outcome
from analysis.results.variables import factor_names, term_name
from analysis.sections.findings import adjusted_for

_SYMBOLS = {
    "Hedges g": "g",
    "d_z": "dz",
    "Cohen d": "d",
    "Cohen h": "h",
    "Cohen w": "w",
    "Cramér V": "V",
    "Kendall W": "W",
}
_UPRIGHT = {
    "partial eta squared": "partial η²",
    "eta squared": "η²",
    "partial eta squared of ranks": "partial η² of ranks",
}
_AT_MOST_ONE = {*_UPRIGHT, "Cramér V", "Kendall W", stats.CHANCE_OF_HIGHER}


def _p(value: float) -> list[Inline]:
    return [italic("p"), numbers.p_clause(value, "")]


def _size(size: stats.EffectSize) -> list[Inline]:
    def written(value: float) -> str:
        """What cannot exceed 1 has no leading zero."""
        return numbers.number(value).removeprefix("0" if size.name in _AT_MOST_ONE else "")

    name = italic(_SYMBOLS[size.name]) if size.name in _SYMBOLS else _UPRIGHT.get(size.name, size.name)
    text: list[Inline] = [name, f" = {written(size.estimate)}"]
    if size.low is not None and size.high is not None:
        text.append(f", 95% CI [{written(size.low)}, {written(size.high)}]")
    return text


def _statistic(test: stats.Test, n: int) -> list[Inline]:
    if test.statistic is None:
        return []
    dfs = ", ".join(f"{df:.2f}".removesuffix(".00") for df in (test.df1, test.df2) if df is not None)
    value = f" = {numbers.number(test.statistic)}, "
    if "chi-square" in test.statistic_name:
        return [f"χ²({dfs}, ", italic("N"), f" = {n})", value]
    return [italic(test.statistic_name), f"({dfs})" if dfs else "", value]


def _level(design: Layout, cell: stats.Cell, kind: stats.Kind) -> list[Inline]:
    centre, sd = numbers.estimate(cell.summary.centre, kind), numbers.number(cell.summary.sd)
    figures: list[Inline] = [italic("M"), f" = {centre}, ", italic("SD"), f" = {sd}"]
    if kind in ("binary", "time"):
        figures = [centre if kind == "binary" else f"geometric mean {centre}"]
    if cell.adjusted is not None:
        figures.append(f", adjusted {numbers.estimate(stats.Interval(cell.adjusted, None, None), kind)}")
    return [f"{design.label(cell.levels)} (", *figures, ", ", italic("n"), f" = {cell.summary.n})"]


def _sentence(design: Layout, outcome: Outcome, effect: stats.Effect) -> list[Inline]:
    comparison, name, test = outcome.comparison, factor_names(design, effect), effect.test
    subject = f"The effect of {name}" if len(effect.factors) == 1 else f"The {name} interaction"
    if isinstance(test, stats.NotEstimable):
        return [f"{subject} was not estimable, because {test.reason}."]
    p_holm = outcome.p_holm.get(term_name(effect))
    if p_holm is None:
        subject += " (exploratory)"
    verdict = "significant" if (p_holm or test.p) < ALPHA else "not significant"
    text = [f"{subject} was {verdict}, ", *_statistic(test, comparison.n), *_p(test.p)]
    if p_holm is not None:
        text += [", Holm-corrected ", *_p(p_holm)]
    if effect.effect_size:
        text += [", ", *_size(effect.effect_size)]
    for place, cell in enumerate([] if comparison.survival else effect.levels):
        text += ["; " if place else ": ", *_level(design, cell, comparison.kind)]
    return [*text, "."]


def results(design: Layout, outcomes: list[Outcome]) -> list[Block]:
    """Return a section with a paragraph for each primary outcome, if any was compared."""
    paragraphs: list[Block] = []
    for outcome in outcomes:
        if outcome.is_primary and outcome.comparison.effects and outcome.comparison.n:
            method = outcome.comparison.method
            if outcome.comparison.adjustments:
                method += f", adjusted for {adjusted_for(outcome.comparison)}"
            text: list[Inline] = [f"{outcome.title}: {method}."]
            for effect in outcome.comparison.effects:
                text += [" ", *_sentence(design, outcome, effect)]
            paragraphs.append(Paragraph(text))
    return [Section("Results in APA style", paragraphs)] if paragraphs else []
