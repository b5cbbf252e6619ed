"""Endpoints for offline evaluations."""

from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from pydantic import Field

from analysis import downloads
from analysis.models import Evaluation, EvaluationQuerySet
from analysis.offline import plan as plans
from analysis.offline import running, to_study
from catalogues.storage import catalogue_named
from core.schema.request_bodies import Body
from core.tables import uploads
from studyplatform.api import jobs, studies
from studyplatform.api.base import Endpoint, File, Paging, operation, read_json, sent_fields
from studyplatform.api.outputs import ReportFormat, WithFiles, file_links


class EvaluationSummary(WithFiles):
    title: str
    catalogue: str | None


class EvaluationView(EvaluationSummary):
    settings: plans.Plan
    passing: list[str]
    metrics: dict[str, dict[str, float | None]] = Field(
        description="By recommender, best first. results.json has the rest."
    )


class _EvaluationEndpoint(Endpoint):
    def visible(self) -> EvaluationQuerySet:
        rows = Evaluation.objects.visible_to(self.user)
        return rows.select_related("catalogue").prefetch_related("parts__job")

    def evaluation(self, evaluation_id: UUID) -> Evaluation:
        return get_object_or_404(self.visible(), pk=evaluation_id)

    def summary(self, row: Evaluation) -> EvaluationSummary:
        links = file_links(self.absolute_url("api-evaluation-detail", row.pk), row.files)
        catalogue = row.catalogue.name if row.catalogue else None
        return EvaluationSummary(id=row.pk, title=row.title, catalogue=catalogue, **jobs.state(row), **links)

    def view(self, evaluation_id: UUID) -> EvaluationView:
        row = self.evaluation(evaluation_id)
        entries: list[dict[str, Any]] = row.results["leaderboard"] if row.files and row.results else []
        metrics = {
            entry["key"]: {name: metric and metric["estimate"] for name, metric in entry["metrics"].items()}
            for entry in entries
        }
        summary = dict(self.summary(row))
        return EvaluationView(
            **summary, settings=plans.parse(row.settings), passing=row.passing, metrics=metrics
        )


class _Start(Body):
    title: str = Field("", max_length=200)
    formats: list[ReportFormat] = []


class NewEvaluation(_Start):
    catalogue: str
    settings: plans.Plan


class _EvaluationFilter(Paging):
    catalogue: str | None = None


class Evaluations(_EvaluationEndpoint):
    @operation("list_evaluations", list[EvaluationSummary], query=_EvaluationFilter)
    def get(self, query: _EvaluationFilter) -> object:
        rows = self.visible().defer("results")
        if query.catalogue:
            rows = rows.filter(catalogue__name=query.catalogue)
        return self.paginate(rows, self.summary)

    @operation("start_evaluation", EvaluationView, 202, NewEvaluation)
    def post(self, body: NewEvaluation) -> EvaluationView:
        plan = plans.parse(body.settings)
        row = running.start(catalogue_named(body.catalogue), plan, self.user, body.title, body.formats)
        return self.view(row.pk)


class Scoring(_Start):
    runs: list[File] = Field(min_length=1, max_length=30)
    truth: File
    catalogue: str = ""
    settings: str = Field(
        "{}", description="A JSON object with any of k, relevant_from, rank_by and thresholds."
    )


class Score(_EvaluationEndpoint):
    @operation("score_lists", EvaluationView, 202, Scoring)
    def post(self, body: Scoring) -> EvaluationView:
        """Score lists or predictions that other tools made."""
        plan = plans.parse(read_json(plans.Plan, body.settings, "settings"))
        files = (body.truth, *body.runs)
        truth, *runs = (uploads.from_file(file, str(file.name), running.MAX_UPLOAD_BYTES) for file in files)
        catalogue = catalogue_named(body.catalogue) if body.catalogue else None
        row = running.start_scoring(truth, runs, catalogue, plan, self.user, body.title, body.formats)
        return self.view(row.pk)


class ThresholdChange(Body):
    thresholds: list[plans.Threshold] | None = None
    rank_by: str | None = None


class OneEvaluation(_EvaluationEndpoint):
    @operation("get_evaluation", EvaluationView)
    def get(self, evaluation_id: UUID) -> EvaluationView:
        return self.view(evaluation_id)

    @operation("change_thresholds", EvaluationView, body=ThresholdChange)
    def patch(self, evaluation_id: UUID, body: ThresholdChange) -> EvaluationView:
        """Change the thresholds or the ranking metric, and make the report again."""
        running.set_thresholds(self.evaluation(evaluation_id), sent_fields(body))
        return self.view(evaluation_id)

    @operation("delete_evaluation")
    def delete(self, evaluation_id: UUID) -> None:
        running.delete(self.evaluation(evaluation_id))


class Cancel(_EvaluationEndpoint):
    @operation("cancel_evaluation", EvaluationView)
    def post(self, evaluation_id: UUID) -> EvaluationView:
        running.cancel(self.evaluation(evaluation_id))
        return self.view(evaluation_id)


class Resume(_EvaluationEndpoint):
    @operation("resume_evaluation", EvaluationView)
    def post(self, evaluation_id: UUID) -> EvaluationView:
        running.resume(self.evaluation(evaluation_id))
        return self.view(evaluation_id)


class Finalists(Body):
    recommenders: list[str] | None = Field(None, description="By default, those that pass.")
    noun: str = Field("item", pattern="^[A-Za-z][A-Za-z -]{0,29}$", description="What testers call an item.")


class MakeStudy(_EvaluationEndpoint):
    @operation("make_study_from_evaluation", studies.StudyView, 201, Finalists)
    def post(self, evaluation_id: UUID, body: Finalists) -> studies.StudyView:
        row = self.evaluation(evaluation_id)
        return studies.study_view(to_study.make(row, body.recommenders or row.passing, self.user, body.noun))


class Download(_EvaluationEndpoint):
    @operation("download_evaluation", bytes)
    def get(self, evaluation_id: UUID, name: str) -> object:
        return downloads.stored_file(self.evaluation(evaluation_id).files, name, name, True)
