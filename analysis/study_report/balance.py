"""Whether the conditions differ in what no condition can have affected."""

from dataclasses import replace

from analysis.results.result_types import Balance
from analysis.results.variables import holm_of
from analysis.study_report import choices
from analysis.study_report.study_variables import Variables
from studies.protocol.document import Factor
from studies.protocol.measures import Measure


def tests(data: Variables) -> list[Balance]:
    """Test each measure against each factor that cannot have acted on it, with Holm's correction."""
    tested = [
        _test(data, measure, factor)
        for measure in data.design.measures.values()
        if (measure.is_comparable or measure.is_categorical) and not measure.is_detail
        for factor in data.unaffected_by(measure)
    ]
    adjusted = holm_of([getattr(each.test, "p", None) for each in tested])
    return [replace(each, p_holm=p_holm) for each, p_holm in zip(tested, adjusted, strict=True)]


def _test(data: Variables, measure: Measure, factor: Factor) -> Balance:
    variable = data.read_against(measure, factor)
    compared = choices.compare(data, variable) if measure.is_categorical else variable.briefly()
    [effect] = compared.effects
    return Balance(
        variable.title,
        factor.key,
        compared.n,
        effect.test,
        effect.effect_size,
        name=measure.full_name,
        kind=compared.kind,
        levels=effect.levels,
    )
