from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse

from core import jobs
from core.errors import InputError
from core.models import User
from studies.models import Study
from studies.protocol.document import Protocol
from studies.workspace import render_tab, study_page
from studyplatform.simulation import effects, run


class _SimulationForm(forms.Form):
    testers = forms.IntegerField(min_value=1, max_value=5_000, help_text="Arrivals; not all will complete.")
    dropout = forms.FloatField(
        min_value=0, max_value=1, initial=run.DROPOUT, help_text="The share who leave."
    )
    seed = forms.IntegerField(initial=1, help_text="The same seed gives the same testers.")
    outcome = forms.ChoiceField(required=False, label="Plant an effect on")
    level = forms.ChoiceField(required=False, label="At the level")
    size = forms.FloatField(
        min_value=-10,
        max_value=10,
        initial=0.8,
        help_text="In standard deviations; for a text, the share that complain of waiting.",
    )

    def __init__(self, data: Any, protocol: Protocol) -> None:
        super().__init__(data, initial={"testers": min(500, round(1.4 * protocol.recruitment.target))})
        self._protocol = protocol
        outcomes = dict.fromkeys(effects.plantable(protocol).values())
        levels = [f"{factor.key}={level.key}" for factor in protocol.factors for level in factor.levels]
        for name, values in (("outcome", outcomes), ("level", levels)):
            self.fields[name].choices = [("", "None"), *((v, v) for v in values)]  # type: ignore[attr-defined]

    def clean(self) -> None:
        data = self.cleaned_data
        data["effects"] = []
        if bool(data.get("outcome")) != bool(data.get("level")):
            raise forms.ValidationError("To plant an effect, choose both an outcome and a level.")
        if data.get("outcome") and "size" in data:
            data["effects"] = [f"{data['outcome']}:{data['level']}:{data['size']:f}"]
            try:
                effects.parse(data["effects"][0], self._protocol)
            except InputError as error:
                raise forms.ValidationError(str(error)) from error


@study_page
def simulate(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    form = _SimulationForm(request.POST or None, study.version.protocol) if study.version else None
    if form is None or not form.is_valid():
        return render_tab(request, study, "reports", "simulate", form=form)
    settings = {name: form.cleaned_data[name] for name in ("testers", "seed", "dropout", "effects")}
    reports = f"{reverse('reports', args=[study.slug])}?mode=simulated"
    job = jobs.create("simulate", "Sending simulated testers", user, reports, study_id=study.pk, **settings)
    jobs.send(job.pk)
    return redirect("job", job.pk)


urlpatterns = [path("studies/<slug:slug>/simulate/", simulate, name="simulate")]
