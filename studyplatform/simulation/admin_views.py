"""The admin page that starts a rehearsal with simulated testers."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from core.background import jobs
from core.errors import InputError
from core.models import Job, User
from studies.models import Mode, Study
from studies.previews import draft_copies
from studies.protocol.document import Protocol
from studies.simulated_testers import effects
from studies.versioning import publish_checks
from studies.workspace import editors_page, render_tab
from studyplatform.simulation import run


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
        primary = [
            name for name in outcomes if {name, name.partition(".")[2]} & set(protocol.analysis.primary)
        ]
        if primary and levels:
            self.initial.update(
                {
                    "outcome": primary[0],
                    "level": levels[-1],
                    "size": protocol.analysis.smallest_effect,
                }
            )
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


@editors_page
def simulate(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    protocol, is_published = study.draft_protocol(), draft_copies.is_published(study)
    form = (
        None
        if publish_checks.problems(protocol)
        else _SimulationForm(request.POST or None, protocol.with_library())
    )
    if form is None or not form.is_valid():
        latest = study.outputs.filter(
            kind="report", mode=Mode.SIMULATED, job__status="done", erased_at=None
        ).first()
        last = Job.objects.filter(kind="rehearse", created_by=user).order_by("created_at").last()
        if "done" in request.GET and latest and last and last.status == Job.Status.DONE:
            return redirect("view-report", study.slug, latest.pk)
        return render_tab(
            request, study, "design", "simulate", form=form, latest=latest, is_published=is_published
        )
    settings = {name: form.cleaned_data[name] for name in ("testers", "seed", "dropout", "effects")}
    job = jobs.create(
        "rehearse",
        "Rehearsing with simulated testers",
        user,
        f"{request.path}?done",
        study_id=study.pk,
        **settings,
    )
    jobs.send(job.pk)
    return redirect("job", job.pk)
