"""The test for designs in which people share items.

The mixed model lets items vary but pools the groups' variances, and the robust test does the opposite. Each
alone finds too many effects where its assumption fails, so the more cautious of the two is reported.
"""

from dataclasses import replace

from analysis.stats.data.sample import Sample
from analysis.stats.inference.findings import Finding, Findings, more_cautious
from analysis.stats.regression import mixed, robust
from analysis.stats.results import NotEstimableError, Test

SHARED_ITEMS = "Mixed model with items or robust test, whichever has the larger p"


def shared_items(sample: Sample) -> Findings:
    try:
        model = mixed.trials_model(sample)
    except NotEstimableError:  # slopes often cannot be told apart in a small sample
        model = mixed.trials_model(sample, has_slopes=False)
    try:
        people = robust.of_means(sample)
    except NotEstimableError:  # people's means can be all alike though their trials vary
        return model
    assert model.fit is not None
    return replace(
        model,
        terms={term: _more_cautious(each, people.terms[term]) for term, each in model.terms.items()},
        fit=replace(model.fit, rival=people.fit),
        warnings=[warning for warning in model.warnings if warning != mixed.SINGULAR],
    )


def _more_cautious(one: Finding, other: Finding) -> Finding:
    is_other = isinstance(one.test, Test) and isinstance(other.test, Test) and other.test.p > one.test.p
    pairs = {pair: more_cautious(each, other.differences.get(pair)) for pair, each in one.differences.items()}
    return replace(other if is_other else one, differences=pairs)
