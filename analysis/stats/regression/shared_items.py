"""The test for designs in which people share items.

The mixed model lets items vary but pools the groups' variances, and the robust test does the opposite. Each
alone finds too many effects where its assumption fails, so the more cautious of the two is reported.
"""

from dataclasses import replace

from analysis.stats.data.sample import Sample
from analysis.stats.inference.findings import Findings, more_cautious_finding
from analysis.stats.regression import mixed, robust
from analysis.stats.results import NotEstimableError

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
        terms={term: more_cautious_finding(each, people.terms[term]) for term, each in model.terms.items()},
        fit=replace(model.fit, rival=people.fit),
        warnings=[warning for warning in model.warnings if warning != mixed.SINGULAR],
    )
