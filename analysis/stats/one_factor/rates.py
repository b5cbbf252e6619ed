"""The test of groups in which each person has a rate of yes over several trials.

Near 0% or 100%, a small group that happens to be extreme also seems to vary little, which misleads Welch's
test. The pooled test is safe there, but not under unequal spread. So a difference must convince both.
"""

from dataclasses import replace

from analysis.stats.data.sample import Sample
from analysis.stats.inference.findings import Findings, more_cautious_finding
from analysis.stats.one_factor import means
from analysis.stats.regression import linear

RATES = "Welch or pooled test of rates, whichever has the larger p"


def independent_rates(sample: Sample) -> Findings:
    welch = means.welch_t(sample) if sample.group_count == 2 else means.welch_anova(sample)
    [(term, unpooled)] = welch.terms.items()
    finding = more_cautious_finding(unpooled, linear.anova(sample).terms[term])
    size = finding.differences[0, 1].effect_size if sample.group_count == 2 else unpooled.effect_size
    return Findings({term: replace(finding, effect_size=size)})
