from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from django.urls import reverse
from pydantic import Field

from analysis import outputs
from analysis.models import Evaluation, EvaluationQuerySet
from analysis.offline import plan as plans
from analysis.offline import running, to_study
from catalogues.storage import catalogue_named
from core.schema.request_bodies import Body
from core.tables import uploads
from studyplatform.api import studies
from studyplatform.api.base import Endpoint, File, Paging, given, operation, read_json
from studyplatform.api.outputs import ReportFormat, WithFiles, with_files


class EvaluationSummary(WithFiles):
    title: str
    catalogue: str | None


class EvaluationView(EvaluationSummary):
    settings: plans.Plan
    passing: list[str]
    metrics: dict[str, dict[str, float | None]] = Field(
        description="By recommender, best first. results.json has the rest."
    )


class _Evaluations(Endpoint):
    def visible(self) -> EvaluationQuerySet:
        return (
            Evaluation.objects.visible_to(self.user)
            .select_related("catalogue")
            .prefetch_related("parts__job")
        )

    def one(self, evaluation_id: UUID) -> Evaluation:
        return get_object_or_404(self.visible(), pk=evaluation_id)

    def summary(self, row: Evaluation) -> EvaluationSummary:
        own = {
            name: getattr(row, name) for name in ("id", "title", "status", "progress", "error", "created_at")
        }
        url = self.address(reverse("api-evaluation-detail", args=[row.pk]))
        return EvaluationSummary(
            **own, **with_files(url, row.files), catalogue=row.catalogue.name if row.catalogue else None
        )

    def view(self, evaluation_id: UUID) -> EvaluationView:
        row = self.one(evaluation_id)
        entries: list[dict[str, Any]] = row.results["leaderboard"] if row.files and row.results else []
        figures = {
            each["key"]: {name: own and own["estimate"] for name, own in each["metrics"].items()}
            for each in entries
        }
        return EvaluationView(
            **dict(self.summary(row)), settings=row.plan, passing=row.passing, metrics=figures
        )


class _Start(Body):
    title: str = Field("", max_length=200)
    formats: list[ReportFormat] = []


class NewEvaluation(_Start):
    catalogue: str
    settings: plans.Plan


class _Filter(Paging):
    catalogue: str | None = None


class Evaluations(_Evaluations):
    @operation("list_evaluations", list[EvaluationSummary], query=_Filter)
    def get(self, query: _Filter) -> object:
        found = self.visible().defer("results")
        return self.page(
            found.filter(catalogue__name=query.catalogue) if query.catalogue else found, self.summary
        )

    @operation("start_evaluation", EvaluationView, 202, NewEvaluation)
    def post(self, body: NewEvaluation) -> EvaluationView:
        plan = plans.parse(body.settings)
        return self.view(
            running.start(catalogue_named(body.catalogue), plan, self.user, body.title, body.formats).pk
        )


class Scoring(_Start):
    runs: list[File] = Field(min_length=1, max_length=30)
    truth: File
    catalogue: str = ""
    settings: str = Field(
        "{}", description="A JSON object with any of k, relevant_from, rank_by and thresholds."
    )


class Score(_Evaluations):
    @operation("score_lists", EvaluationView, 202, Scoring)
    def post(self, body: Scoring) -> EvaluationView:
        """Lists or predictions that other tools made."""
        plan = plans.parse(read_json(plans.Plan, body.settings, "settings"))
        truth, *runs = (
            uploads.limited(file, str(file.name), running.MAX_UPLOAD_BYTES)
            for file in (body.truth, *body.runs)
        )
        catalogue = catalogue_named(body.catalogue) if body.catalogue else None
        return self.view(
            running.start_scoring(truth, runs, catalogue, plan, self.user, body.title, body.formats).pk
        )


class ThresholdChange(Body):
    thresholds: list[plans.Threshold] | None = None
    rank_by: str | None = None


class OneEvaluation(_Evaluations):
    @operation("get_evaluation", EvaluationView)
    def get(self, evaluation_id: UUID) -> EvaluationView:
        return self.view(evaluation_id)

    @operation("change_thresholds", EvaluationView, body=ThresholdChange)
    def patch(self, evaluation_id: UUID, body: ThresholdChange) -> EvaluationView:
        """The report is made again."""
        running.set_thresholds(self.one(evaluation_id), given(body))
        return self.view(evaluation_id)

    @operation("delete_evaluation")
    def delete(self, evaluation_id: UUID) -> None:
        running.delete(self.one(evaluation_id))


class Cancel(_Evaluations):
    @operation("cancel_evaluation", EvaluationView)
    def post(self, evaluation_id: UUID) -> EvaluationView:
        running.cancel(self.one(evaluation_id))
        return self.view(evaluation_id)


class Resume(_Evaluations):
    @operation("resume_evaluation", EvaluationView)
    def post(self, evaluation_id: UUID) -> EvaluationView:
        running.resume(self.one(evaluation_id))
        return self.view(evaluation_id)


class Finalists(Body):
    recommenders: list[str] | None = Field(None, description="By default, those that pass.")
    noun: str = Field("item", pattern="^[A-Za-z][A-Za-z -]{0,29}$", description="What testers call an item.")


class MakeStudy(_Evaluations):
    @operation("make_study_from_evaluation", studies.StudyView, 201, Finalists)
    def post(self, evaluation_id: UUID, body: Finalists) -> studies.StudyView:
        row = self.one(evaluation_id)
        return studies.view_of(to_study.make(row, body.recommenders or row.passing, self.user, body.noun))


class Download(_Evaluations):
    @operation("download_evaluation", bytes)
    def get(self, evaluation_id: UUID, name: str) -> object:
        return outputs.stored_file(self.one(evaluation_id).files, name, name, True)
