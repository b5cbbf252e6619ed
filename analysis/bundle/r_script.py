"""An R script that repeats each outcome's main tests, and the tables that it reads."""

import json
import re
from collections.abc import Iterable
from typing import Any

import pandas as pd
from django.template.loader import render_to_string

from analysis import stats
from analysis.results.result_types import Outcome, Pair
from analysis.results.variables import Variable, term_name
from analysis.stats.one_factor.rates import RATES
from analysis.stats.regression.cautious import SHARED_ITEMS
from analysis.stats.regression.robust import ROBUST, ROBUST_RANKS

_MOST_PERIODS = 12
# By the start of the method's name. They run on the table `d`.
_CALLS = {
    RATES: "max(sapply(c(FALSE, TRUE), function(x) oneway.test(value ~ {terms}, d, var.equal = x)$p.value))",
    "Welch t": "t.test(value ~ {terms}, d)$p.value",
    "Welch ANOVA": "oneway.test(value ~ {terms}, d)$p.value",
    "Paired t": "t.test(wide(d, d${terms}) %*% c(-1, 1))$p.value",
    "Repeated": 'anova(lm(wide(d, d${terms}) ~ 1), X = ~1, test = "Spherical")[1, "G-G Pr"]',
    ROBUST_RANKS: "robust(~ {terms}, transform(d, value = rank(value)), {design})",
    ROBUST: "robust(~ {terms}, d, {design})",
    SHARED_ITEMS: "larger(mixed(value ~ {terms} + {random}, d), robust(~ {terms}, d, {design}))",
    "Fisher": "fisher.test(table(d${terms}, d$value), workspace = 2e8)$p.value",
    "Pearson": "chisq.test(table(d${terms}, d$value), correct = FALSE)$p.value",
    "Exact McNemar": "mcnemar(wide(d, d${terms}))",
    "Cochran": "friedman.test(wide(d, d${terms}))$p.value",
    "Logistic GEE": "gee(value ~ {terms}, d, df = {df})",
    "Log-rank": (
        "with(survival::survdiff(survival::Surv(value, event) ~ {terms}, d), "
        "pchisq(chisq, sum(exp > 0) - 1, lower.tail = FALSE))"
    ),
    "Cox": "wald(survival::coxph(survival::Surv(value, event) ~ {terms}, d), ~ {terms}, d)",
}


def _random_effects(
    comparison: stats.Comparison, names: dict[str, str], within: list[str], waves: str
) -> str:
    """Return the random terms of a mixed model, in lme4's notation."""
    variances, terms, slopes = comparison.models[0].variances, [], ""
    if any("participant's slope" in name for name in variances):
        slopes += f" + interaction({', '.join(within)})"
    if any("participant's change" in name for name in variances):
        slopes += f" + as.integer({waves})"
    for name in (each for each in variances if not each.startswith(("participant's", "residual"))):
        unit, *factors = name.split(" × ")
        group = ":".join([unit, *(names.get(factor, factor) for factor in factors)])
        terms.append(f"(1{slopes if name == 'participant' else ''} | {group})")
    return " + ".join(terms)


def _degrees_of_freedom(effects: Iterable[stats.Effect]) -> float | None:
    """Return those that the script's `gee` needs, from the first effect that has a test."""
    for test in (effect.test for effect in effects if isinstance(effect.test, stats.Test)):
        return test.df1 if test.df2 is None else test.df2 + (test.df1 or 0) - 1
    return 0


def _block(outcome: Outcome, variable: Variable, file: str) -> tuple[dict[str, object], pd.DataFrame]:
    """Return what the script's template needs for one outcome, and the table that it reads."""
    comparison, roles = outcome.comparison, variable.roles
    factors = [e.factors[0] for e in comparison.effects if sum(level.summary.n > 0 for level in e.levels) > 1]
    adjusted = [check.factors[0] for check in comparison.adjustments]
    # Keys may hold signs that R would take for operators, and the numbers keep names apart.
    names = {
        name: f"{re.sub(r'[^A-Za-z0-9]', '_', name)}_{at}" for at, name in enumerate([*factors, *adjusted], 1)
    }
    names = {name: safe if safe[0].isalpha() else f"x{safe}" for name, safe in names.items()}
    others = {roles[role]: role for role in ("item", "event") if role in roles}
    period = [roles["period"]] if roles.get("period") else []
    needed = ["participant", "value", *factors, *others, *roles.get("covariates", ()), *period]
    rows = variable.rows.dropna(subset=needed)
    rows = rows[rows["value"] > 0] if variable.kind == "time" else rows
    within, method = [names[key] for key in factors if key in variable.within], comparison.method
    categories = [
        name
        for name in adjusted
        if rows[name].dtype != float
        or (name == roles.get("period") and rows[name].nunique() <= _MOST_PERIODS)
    ]
    tests = {term_name(e): e for e in comparison.effects if isinstance(e.test, stats.Test)}
    terms = " + ".join([" * ".join(names[key] for key in factors), *(names[name] for name in adjusted)])
    call = next((text for start, text in _CALLS.items() if method.startswith(start)), "")
    is_mixed = method == SHARED_ITEMS
    between = [names[key] for key in factors if key in variable.between]
    by = ", ".join(map(json.dumps, ["participant", *within]))
    design = f"by = c({by}), between = c({', '.join(map(json.dumps, between))})"
    design += f", has_waves = {str(roles.get('waves') in factors).upper()}"
    random = (
        _random_effects(comparison, names, within, names.get(roles.get("waves", ""), "")) if is_mixed else ""
    )
    block = {
        "name": json.dumps(outcome.name),
        "method": method,
        "file": json.dumps(file),
        "factors": ", ".join(
            f"{names[key]} = "
            f"c({', '.join(map(json.dumps, (variable.between | variable.within).get(key, ())))})"
            for key in (*factors, *categories)
        ),
        "has_unfinished": "event" in roles and not comparison.survival,
        "is_logged": variable.kind == "time" and not comparison.survival,
        "is_averaged": method not in (ROBUST, ROBUST_RANKS, SHARED_ITEMS),
        "by": by,
        "call": call.format(
            terms=terms, random=random, design=design, df=_degrees_of_freedom(comparison.effects)
        ),
        "expected": ", ".join(
            f"{json.dumps(':'.join(names[key] for key in e.factors))} = {getattr(e.test, 'p', 1)!r}"
            for e in tests.values()
        ),
        "holm": ", ".join(
            f"{json.dumps(':'.join(names[key] for key in tests[term].factors))} = {p!r}"
            for term, p in outcome.p_holm.items()
        ),
    }
    return block, rows[["participant", "value", *names, *others]].rename(columns=names | others)


def make(
    measured: list[tuple[Outcome, Variable]], results: dict[str, Any], pairs: list[Pair]
) -> tuple[str, dict[str, pd.DataFrame]]:
    """Return the script and its tables by file name.

    `results` has the study, the mode, the choices and the size of Holm's family, which `pairs` of lists
    also belong to.
    """
    blocks, tables = [], {}
    for number, (outcome, variable) in enumerate(measured, start=1):
        if any(isinstance(effect.test, stats.Test) for effect in outcome.comparison.effects):
            file = f"outcomes/{number:02}-{outcome.name}.csv"
            block, tables[file] = _block(outcome, variable, file)
            blocks.append(block)
    tests = [pair.comparison.effects[0].test for pair in pairs]
    for choice in results["choices"]:
        tests += [effect.test for effect in choice.comparison.effects if term_name(effect) in choice.p_holm]
    p_values = ", ".join(repr(getattr(test, "p", 1)) for test in tests)
    script = render_to_string(
        "analysis/analysis.R", {"blocks": blocks, "results": results, "p_values": p_values}
    )
    return script, tables
