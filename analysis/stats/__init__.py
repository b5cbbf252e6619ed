"""Statistics for user studies: pure functions on tables, with the participant as the unit."""

from analysis.planning.power import PowerTest, detectable_effect, power, sample_size

from ._agreement import Kappa, cohen_kappa, krippendorff_alpha
from ._association import Association, correlate, independence
from ._chosen_models import Regression, gee, mixed_model
from ._comparison import compare
from ._factors import Factor, FactorAnalysis, FactorPair, FitIndices, Loading, factor_analysis
from ._mediation import Indirect, Mediation, mediate
from ._multiplicity import holm
from ._reliability import reliability
from ._results import (
    Cell,
    Check,
    Coefficient,
    Comparison,
    Contrast,
    Effect,
    EffectSize,
    Equivalence,
    Interval,
    Kind,
    Model,
    NotEstimable,
    Planned,
    Reliability,
    Scale,
    Summary,
    Survival,
    Test,
    Weights,
)
from ._summaries import describe
from ._weighting import rake

__all__ = [
    "Association",
    "Cell",
    "Check",
    "Coefficient",
    "Comparison",
    "Contrast",
    "Effect",
    "EffectSize",
    "Equivalence",
    "Factor",
    "FactorAnalysis",
    "FactorPair",
    "FitIndices",
    "Indirect",
    "Interval",
    "Kappa",
    "Kind",
    "Loading",
    "Mediation",
    "Model",
    "NotEstimable",
    "Planned",
    "PowerTest",
    "Regression",
    "Reliability",
    "Scale",
    "Summary",
    "Survival",
    "Test",
    "Weights",
    "cohen_kappa",
    "compare",
    "correlate",
    "describe",
    "detectable_effect",
    "factor_analysis",
    "gee",
    "holm",
    "independence",
    "krippendorff_alpha",
    "mediate",
    "mixed_model",
    "power",
    "rake",
    "reliability",
    "sample_size",
]
