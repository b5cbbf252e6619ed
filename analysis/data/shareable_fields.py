"""The fields of a protocol that may leave the team. Any other field is reset to its default."""

import re
from collections.abc import Iterator
from typing import Any

from catalogues.specs import RecommenderSpec
from core.schema.specs import Spec
from studies.protocol import parsing
from studies.protocol.document import Language, Level, Protocol
from studies.protocol.steps.step_types import StepSpec, Variable

# By the class that declares them, so a field that a subclass adds is not covered by its parent's entry.
_SETTINGS = {
    "Keyed": "key",
    "Typed": "type",
    "Protocol": "schema slug catalogue languages recommenders factors recruitment questionnaires steps "
    "quality privacy analysis",
    "Factor": "design orders levels",
    "Level": "weight",
    "Recruitment": "target hold_minutes opens_at closes_at time_zone source eligibility quotas stratify_by "
    "exclude_studies",
    "Quota": "target percent when",
    "Quality": "min_seconds min_percent_of_median same_answers max_hidden_seconds honeypot exclude",
    "ExclusionRule": "flag at_least",
    "Privacy": "retention_days",
    "Analysis": "primary covariates adjust_for_order interactions weight_to_quotas smallest_effect power "
    "seed contrasts equivalence mediation",
    "PlannedContrast": "outcome factor weights",
    "EquivalenceTest": "outcome factor bound",
    "MediationModel": "factor through outcome",
    "AnswerTest": "question one_of min max",
    "ShowRule": "factor none_of",
    "ItemRule": "attribute contains one_of min max",
    # Recommenders
    "ItemKnnSpec": "neighbours shrinkage",
    "UserKnnSpec": "neighbours",
    "ContentSpec": "word_weight",
    "EaseSpec": "regularisation max_items",
    "ExplicitMfSpec": "factors regularisation iterations",
    "ImplicitMfSpec": "factors regularisation confidence iterations",
    "FixedSpec": "items",
    "HttpSpec": "timeout_seconds fallback",
    "RerankSpec": "base goal weight candidates",
    # Questionnaires. A construct's origin is a citation, whose address a reader needs.
    "Questionnaire": "matrix shuffle library instruments constructs questions derived",
    "Instrument": "preset",
    "Construct": "origin method min_answered score_from score_to includes",
    "Derived": "when",
    "QuestionSpec": "required ask_again not_applicable dont_remember new_page check expected show_if",
    "ScaleSpec": "construct reversed",
    "LikertSpec": "points",
    "SliderSpec": "min max step",
    "NumberSpec": "min max whole",
    "OptionsSpec": "options shuffle",
    "MultipleSpec": "min_choices max_choices",
    "Option": "other exclusive",
    "FreeTextSpec": "max_length",
    # Steps
    "TextSpec": "show show_if",
    "DebriefSpec": "ask_again",
    "SurveySpec": "questionnaire screener for_each from_step items max_items shuffle_items show show_if",
    "BlockSpec": "repeat_for steps",
    "WaveSpec": "after_days at testers_clock open_days if_missed reminder remind_after_hours",
    "ElicitSpec": "scale min_items length strategy pool search layout only show show_if",
    "TaskSpec": "explain explanation among_most_rated only allow_repeats feedback practice show show_if "
    "variants",
    "ChooseSpec": "recommender length min_choices max_choices layout details_on_request allow_give_up "
    "time_limit_seconds profile_controls goal_control ranks shuffle correct",
    "RateSpec": "recommender length scale allow_no_opinion layout details_on_request allow_give_up "
    "time_limit_seconds ranks shuffle",
    "RankSpec": "recommender length top layout details_on_request allow_give_up time_limit_seconds ranks "
    "shuffle",
    "CompareSpec": "between lists length allow_no_opinion questionnaire details_on_request ranks shuffle",
    "RevealSpec": "recommender length show_title allow_no_opinion replace_seen",
    "PrototypeSpec": "height recommender length time_limit_seconds results ranks correct",
    "Variant": "correct",
    "Result": "kind",
}
# The wording that a reader needs. It leaves without any code or address that was typed into it.
_WORDING = {
    "Protocol": "title",
    "Analysis": "question",
    "Language": "name",
    "Factor": "title",
    "Level": "title",
    "Questionnaire": "introduction",
    "Instrument": "wording labels",
    "Construct": "title definition",
    "Derived": "title",
    "QuestionSpec": "text hint",
    "LikertSpec": "labels",
    "SliderSpec": "labels",
    "Option": "text",
    "ElicitSpec": "prompt",
    "TaskSpec": "prompt explanation_template",
    "CompareSpec": "question",
    "RevealSpec": "second_prompt",
    "Variant": "prompt",
    "Result": "title",
}
# For the fields without which a protocol could not be published again.
_STAND_INS = {
    "text": "Withheld.",
    "url": "https://withheld.invalid/",
    "credit_url": "https://withheld.invalid/?id={id}",
    "completion_code": "withheld",
}
_ADDRESS = r"(?i:https?://\S*[^\s).,;!?]|[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+)"
_SHORTEST_CODE = 4
_LIKE_A_VOUCHER = re.compile(r"\b(?:(?=[A-Za-z-]*\d)(?=[\d-]*[A-Za-z])[A-Za-z\d-]{6,}|[A-Z]{8,})\b")


class PlugInSpec(RecommenderSpec):
    """A plug-in, whose settings are not reported."""

    label = "Plug-in"


def _listed(spec: Spec, lists: dict[str, str]) -> set[str]:
    return {name for kind in type(spec).__mro__ for name in lists.get(kind.__name__, "").split()}


def names(spec: Spec) -> set[str]:
    """The fields of this part that may leave."""
    return _listed(spec, _SETTINGS) | _listed(spec, _WORDING)


def _values(spec: Spec) -> Iterator[tuple[str, Any]]:
    return ((field.alias or name, getattr(spec, name)) for name, field in type(spec).model_fields.items())


def codes(protocol: Protocol) -> set[str]:
    """The completion codes of the study, its waves and its exits."""
    values = (pair for _, part in protocol.parts() for pair in _values(part))
    return {value for name, value in values if name.endswith("code") and isinstance(value, str) and value}


def vouchers(protocol: Protocol) -> set[str]:
    """Whatever looks like a code on the final pages, in any language, and in the protocol's addresses."""
    values = (pair for _, part in protocol.parts() for pair in _values(part))
    final = [text for _, text in protocol.end]
    texts = final + [value for name, value in values if name.endswith("url")]
    texts += [language.texts.get(text, "") for language in protocol.languages for text in final]
    return {code for text in texts for code in _LIKE_A_VOUCHER.findall(text)}


def read(document: dict[str, Any]) -> Protocol:
    """Parse a protocol that has left. Its plug-ins need not be installed, since no figure depends on them."""

    def recommender(part: dict[str, Any]) -> Any:
        is_ours = (
            part["type"] in RecommenderSpec.registry
            and RecommenderSpec.registry[part["type"]].__module__ == RecommenderSpec.__module__
        )
        return part if is_ours else PlugInSpec(key=part["key"], type=part["type"])

    return parsing.parse(document | {"recommenders": list(map(recommender, document["recommenders"]))})


def allowed(protocol: Protocol) -> Protocol:
    return read(_Copier(protocol).part(protocol))


class _Copier:
    def __init__(self, protocol: Protocol) -> None:
        long = sorted((code for code in codes(protocol) if len(code) >= _SHORTEST_CODE), key=len)[::-1]
        self._private = re.compile("|".join([_ADDRESS, *(rf"(?<!\w){re.escape(c)}(?!\w)" for c in long)]))
        parts = [part for _, part in protocol.parts()]
        self._setting_variables, self._wording_variables = (
            {
                variable
                for part in parts
                if isinstance(part, StepSpec)
                for field, variable in part.variables().items()
                if field in _listed(part, lists)
            }
            for lists in (_SETTINGS, _WORDING)
        )
        self._originals = {
            text
            for part in parts
            for value in self._wording_of(part)
            for text in (value if isinstance(value, list) else [value])
        }

    def _wording_of(self, part: Spec) -> Iterator[Any]:
        wording = _listed(part, _WORDING)
        yield from (value for name, value in _values(part) if name in wording)
        if isinstance(part, Level):
            yield from (text for name, text in part.set.items() if name in self._wording_variables)

    def part(self, spec: Spec) -> dict[str, Any]:
        settings, wording, copy = _listed(spec, _SETTINGS), _listed(spec, _WORDING), {}
        for name, value in _values(spec):
            if name in settings:
                copy[name] = self._setting(value)
            elif name in wording:
                copy[name] = self._wording(value)
            elif value and name in _STAND_INS:
                copy[name] = _STAND_INS[name]
        # A variable's value and a translation leave only if the field that they are for does.
        if isinstance(spec, Level):
            copy["set"] = {
                name: text if name in self._setting_variables else self._wording(text)
                for name, text in spec.set.items()
                if name in self._setting_variables | self._wording_variables
            }
        if isinstance(spec, Language):
            copy["texts"] = {
                self._wording(original): self._wording(text)
                for original, text in spec.texts.items()
                if original in self._originals
            }
        return copy

    def _setting(self, value: Any) -> Any:
        if isinstance(value, list):
            return list(map(self._setting, value))
        return self.part(value) if isinstance(value, Spec) else value

    def _wording(self, value: Any) -> Any:
        if isinstance(value, list):
            return list(map(self._wording, value))
        # The mark is shorter than anything that it replaces, so the text still fits its field.
        return value if isinstance(value, Variable) else self._private.sub("[…]", value)
