from django import forms
from django.http import QueryDict

from studies.models import State
from studies.protocol.steps import ConsentSpec, TextSpec
from studies.steps.base import Conclusion, StepType


class TextStep(StepType[TextSpec]):
    spec_class = TextSpec
    template = "studies/steps/text.html"


class _ConsentForm(forms.Form):
    consent = forms.ChoiceField(
        label="Do you agree to take part?",
        choices=[("yes", "Yes, I agree"), ("no", "No, I do not want to take part")],
        error_messages=dict.fromkeys(("required", "invalid_choice"), "Choose yes or no."),
    )


class ConsentStep(StepType[ConsentSpec]):
    spec_class = ConsentSpec
    template = "studies/steps/consent.html"

    def form(self, data: QueryDict | None, action: str = "") -> forms.Form:
        return _ConsentForm(data)

    def conclude(self, form: forms.Form) -> Conclusion:
        agreed = form.cleaned_data["consent"] == "yes"
        return Conclusion(details={"consent": agreed}, ends_as=None if agreed else State.DECLINED)
