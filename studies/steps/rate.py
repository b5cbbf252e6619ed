"""The task in which a tester rates every item of a list."""

from typing import Any

from django import forms
from django.http import QueryDict

from studies.models import Judgement
from studies.protocol.steps.rate import RateSpec
from studies.simulated_testers.persona import stars_for
from studies.simulated_testers.scene import Move, Scene
from studies.steps.task import NO_OPINION, EachItemStep, TaskForm, rating_field, stars_in


class RateStep(EachItemStep[RateSpec]):
    spec_class = RateSpec
    template = "studies/steps/rate.html"

    def form(self, data: QueryDict | None, action: str = "") -> forms.Form:
        form = TaskForm(data, self.outcome(action), self.visit.draft)
        other = NO_OPINION if self.spec.allow_no_opinion else ""
        for shown in self.impressions:
            form.fields[f"rating_{shown.item.key}"] = rating_field(
                shown.item.title, self.spec.scale, other, form.counts
            )
        return form

    def record(self, form: Any) -> None:
        self.store_judgements(
            (shown, Judgement.Kind.RATING, stars_in(answer)) for shown, answer in self.answers(form)
        )

    @classmethod
    def simulate(cls, spec: RateSpec, scene: Scene) -> Move:
        if scene.gives_up():
            return Move(scene.task_seconds(1), action="give_up")
        mood = 0.4 * scene.tendency("mean_rating")
        ratings = {
            f"rating_{item.key}": str(stars_for(scene.persona.liking(item) + mood, spec.scale))
            for item in scene.items_on_page()
        }
        return Move(scene.task_seconds(3), ratings)
