"""The forms that start an evaluation, change its thresholds and make a study of it."""

from typing import Any

from django import forms

from analysis import formats
from analysis.models import Evaluation
from analysis.offline import plan as plans
from analysis.offline import running
from analysis.results import offline_metrics
from analysis.results.offline_metrics import METRICS
from catalogues import builtin, lineup
from catalogues.models import Catalogue
from catalogues.storage import catalogue_named
from core.models import User
from core.tables import uploads
from core.web.forms import entries, setting
from studies.study_templates.forms import ready_recommenders

_USUAL = ("random", "popular", "item_knn")


def _catalogues() -> dict[str, str]:
    rated = Catalogue.objects.current().filter(rating_count__gt=0)
    names = {each.name: f"{each.name} ({each.rating_count:,} ratings)" for each in rated}
    names.setdefault(builtin.NAME, "The built-in films, with simulated ratings")
    return names


class ThresholdsForm(forms.Form):
    rank_by = forms.ChoiceField(
        choices={name: metric.title for name, metric in METRICS.items()},
        initial="ndcg",
        required=False,
        label="Order the leaderboard by",
    )

    def __init__(self, data: Any = None, files: Any = None, plan: plans.Plan | None = None) -> None:
        rules = plan.thresholds if plan else []
        initial = {
            f"{r.metric}-{bound}": getattr(r, bound) for r in rules for bound in ("at_least", "at_most")
        }
        super().__init__(data, files, initial=initial | ({"rank_by": plan.rank_by} if plan else {}))
        for name, metric in METRICS.items():
            for bound in ("at_least", "at_most"):
                label = {"aria-label": f"{metric.title} {bound.replace('_', ' ')}", "step": "any"}
                self.fields[f"{name}-{bound}"] = forms.FloatField(
                    required=False, widget=forms.NumberInput(label)
                )

    def bounds(self) -> list[tuple[offline_metrics.Metric, forms.BoundField, forms.BoundField]]:
        return [
            (metric, self[f"{name}-at_least"], self[f"{name}-at_most"]) for name, metric in METRICS.items()
        ]

    def changes(self) -> dict[str, Any]:
        values = self.cleaned_data
        rules = (
            {"metric": n, "at_least": values[f"{n}-at_least"], "at_most": values[f"{n}-at_most"]}
            for n in METRICS
        )
        kept = [rule for rule in rules if (rule["at_least"], rule["at_most"]) != (None, None)]
        return {"thresholds": kept, "rank_by": values["rank_by"] or "ndcg"}


class _StartForm(ThresholdsForm):
    settings: tuple[str, ...]
    first: tuple[str, ...]
    """The fields that are not folded away."""

    title = forms.CharField(max_length=200, required=False)
    formats = forms.MultipleChoiceField(
        choices={key: name for key, name in formats.OF_REPORTS.items() if key != "html"},
        required=False,
        widget=forms.CheckboxSelectMultiple,
        label="Also write the report as",
    )

    def __init__(self, data: Any, files: Any) -> None:
        super().__init__(data, files)
        self.fields |= {name: setting(plans.Plan, name) for name in self.settings}

    def main(self) -> list[forms.BoundField]:
        return [self[name] for name in self.first]

    def more(self) -> list[forms.BoundField]:
        return [self[name] for name in ("title", *self.settings, "formats") if name not in self.first]

    def _plan(self, **more: Any) -> plans.Plan:
        values = {name: self.cleaned_data[name] or None for name in self.settings}
        for name in {"push", "sink"} & values.keys():
            values[name] = entries(values[name])
        return plans.parse(values | self.changes() | more)

    def start(self, owner: User) -> Evaluation:
        raise NotImplementedError


class EvaluationForm(_StartForm):
    first = ("catalogue", "recommenders", "others", "split", "k", "checks")
    settings = tuple(
        n
        for n in plans.Plan.model_fields
        if n not in ("recommenders", "split", "checks", "thresholds", "rank_by")
    )

    catalogue = forms.ChoiceField(choices=_catalogues)
    recommenders = forms.MultipleChoiceField(
        choices=ready_recommenders, initial=_USUAL, required=False, widget=forms.CheckboxSelectMultiple
    )
    others = forms.CharField(
        required=False,
        max_length=50_000,
        label="More recommenders, with settings",
        widget=forms.Textarea({"rows": 2}),
        help_text=(
            "One on each line, such as small=item_knn:neighbours=20 or fresh=rerank:base=ease,goal=novelty"
        ),
    )
    split = forms.ChoiceField(choices=plans.SPLITS, label="What to hold out")
    checks = forms.MultipleChoiceField(
        choices=plans.CHECKS,
        initial=list(plans.CHECKS),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        label="Further checks",
        help_text="The last two train each recommender about twenty times more.",
    )

    def start(self, owner: User) -> Evaluation:
        values = self.cleaned_data
        specs = lineup.from_texts([*values["recommenders"], *values["others"].splitlines()])
        plan = self._plan(recommenders=specs, split=values["split"], checks=values["checks"])
        return running.start(
            catalogue_named(values["catalogue"]), plan, owner, values["title"], values["formats"]
        )


class _Files(forms.FileInput):
    allow_multiple_selected = True


class _RunsField(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> Any:
        return [super(_RunsField, self).clean(each) for each in data or [None]]


class ScoringForm(_StartForm):
    first = ("runs", "truth", "catalogue", "k", "relevant_from")
    settings = ("k", "relevant_from")

    runs = _RunsField(
        widget=_Files,
        label="Lists or predictions",
        help_text="One or more tables with user, item and one of score, rank or prediction; or TREC runs.",
    )
    truth = forms.FileField(
        label="The truth",
        help_text="A table with user, item, and perhaps relevance or rating; or TREC qrels.",
    )
    catalogue = forms.ChoiceField(
        choices=lambda: {"": "None"} | _catalogues(),
        required=False,
        help_text="With the items’ catalogue, you also get coverage, diversity, novelty and the like.",
    )

    def start(self, owner: User) -> Evaluation:
        values = self.cleaned_data
        truth, *runs = (
            uploads.from_file(file, file.name, running.MAX_UPLOAD_BYTES)
            for file in (values["truth"], *values["runs"])
        )
        catalogue = catalogue_named(values["catalogue"]) if values["catalogue"] else None
        return running.start_scoring(
            truth, runs, catalogue, self._plan(), owner, values["title"], values["formats"]
        )


class StudyForm(forms.Form):
    recommenders = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple, label="Its conditions")
    noun = forms.RegexField(r"^[^\W\d][\w -]*$", max_length=30, label="Testers call an item a")

    def __init__(self, data: Any, evaluation: Evaluation) -> None:
        passing = evaluation.passing
        name = evaluation.catalogue.name.lower() if evaluation.catalogue else ""
        noun = "film" if name.startswith(("ml", "film", "movie")) else "item"
        super().__init__(data, initial={"recommenders": passing, "noun": noun})
        choices = {
            key: key if key in passing else f"{key} (fails, but can be a baseline)"
            for key in evaluation.measured
        }
        self.fields["recommenders"].choices = choices  # type: ignore[attr-defined]
