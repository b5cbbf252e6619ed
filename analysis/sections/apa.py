"""The primary results in APA style, to go into a paper."""

from collections.abc import Iterator

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from analysis import stats
from analysis.data.design import Layout
from analysis.document import numbers
from analysis.results.result_types import ALPHA, Outcome
from analysis.results.variables import term_name
from analysis.sections.findings import factor_names

_SYMBOLS = {
    "Hedges g": "g",
    "d_z": "dz",
    "Cohen d": "d",
    "Cohen h": "h",
    "Cohen w": "w",
    "Cramér V": "V",
    "Kendall W": "W",
}
_UPRIGHT = {"partial eta squared": "partial η²", "eta squared": "η²"}
_AT_MOST_ONE = {*_UPRIGHT, "Cramér V", "Kendall W"}


def _p(value: float) -> SafeString:
    return format_html("<em>p</em>{}", numbers.p_clause(value, ""))


def _size(size: stats.EffectSize) -> SafeString:
    def written(value: float) -> str:
        """What cannot exceed 1 has no leading zero."""
        return numbers.number(value).removeprefix("0" if size.name in _AT_MOST_ONE else "")

    name = (
        format_html("<em>{}</em>", _SYMBOLS[size.name])
        if size.name in _SYMBOLS
        else _UPRIGHT.get(size.name, size.name)
    )
    limits = (
        ""
        if size.low is None or size.high is None
        else f", 95% CI [{written(size.low)}, {written(size.high)}]"
    )
    return format_html(", {} = {}{}", name, written(size.estimate), limits)


def _statistic(test: stats.Test, n: int) -> str:
    if test.statistic is None:
        return ""
    dfs = ", ".join(f"{df:.2f}".removesuffix(".00") for df in (test.df1, test.df2) if df is not None)
    if "chi-square" in test.statistic_name:
        return format_html("χ²({}, <em>N</em> = {}) = {}, ", dfs, n, numbers.number(test.statistic))
    return format_html(
        "<em>{}</em>{} = {}, ", test.statistic_name, f"({dfs})" * bool(dfs), numbers.number(test.statistic)
    )


def _level(design: Layout, cell: stats.Cell, kind: stats.Kind) -> SafeString:
    summary = cell.summary
    centre = numbers.centre(summary.centre and stats.Interval(summary.centre.estimate, None, None), kind)
    shape = {"binary": "{} ({}, <em>n</em> = {n})", "time": "{} (geometric mean {}, <em>n</em> = {n})"}
    usual = "{} (<em>M</em> = {}, <em>SD</em> = {sd}, <em>n</em> = {n})"
    return format_html(
        shape.get(kind, usual), design.label(cell.levels), centre, n=summary.n, sd=numbers.number(summary.sd)
    )


def _sentences(design: Layout, outcome: Outcome) -> Iterator[str]:
    comparison = outcome.comparison
    yield f"{outcome.title}: {comparison.method}."
    for effect in comparison.effects:
        name, test, p_holm = factor_names(design, effect), effect.test, outcome.p_holm.get(term_name(effect))
        subject = f"The effect of {name}" if len(effect.factors) == 1 else f"The {name} interaction"
        if isinstance(test, stats.NotEstimable):
            yield f"{subject} was not estimable, because {test.reason}."
            continue
        verdict = (
            f"{'(exploratory) ' * (p_holm is None)}was {'not ' * ((p_holm or test.p) >= ALPHA)}significant"
        )
        levels = [] if comparison.survival else [(_level(design, c, comparison.kind),) for c in effect.levels]
        yield format_html(
            "{} {}, {}{}{}{}{}{}.",
            subject,
            verdict,
            _statistic(test, comparison.n),
            _p(test.p),
            "" if p_holm is None else format_html(", Holm-corrected {}", _p(p_holm)),
            _size(effect.effect_size) if effect.effect_size else "",
            ": " * bool(levels),
            format_html_join("; ", "{}", levels),
        )


def results(design: Layout, outcomes: list[Outcome]) -> list[SafeString]:
    """A paragraph for each."""
    return [
        format_html_join(" ", "{}", zip(_sentences(design, each)))
        for each in outcomes
        if each.is_primary and each.comparison.effects and each.comparison.n
    ]
