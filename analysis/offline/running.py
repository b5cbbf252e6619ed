"""Starting, stopping and changing an evaluation, whose parts are jobs of their own."""

import json
import threading
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.urls import reverse

from analysis.models import Evaluation, EvaluationPart
from analysis.offline import plan as plans
from analysis.offline.plan import Plan
from analysis.offline.splits import Splitter
from catalogues import fitting, storage
from catalogues.models import Catalogue
from core.background import jobs
from core.errors import InputError
from core.files import scratch, stored_files
from core.models import Job, User
from core.tables.uploads import Upload

MAX_UPLOAD_BYTES = 200 * 2**20

# Parts in the threads of one worker would spoil each other's times and memory figures.
_one_at_a_time = threading.Lock()


def _check(catalogue: Catalogue, plan: Plan) -> None:
    if not plan.recommenders:
        raise InputError("Name at least one recommender.")
    if not catalogue.rating_count:
        raise InputError(f"{catalogue.name} has no ratings, so there is nothing to hold out.")
    fitting.check(catalogue, plan.recommenders, [*plan.push, *plan.sink])
    Splitter(plan, storage.load(catalogue.pk).data).check()


def _parts(plan: Plan) -> list[tuple[str, str, int]]:
    """Return the kind, recommender and fold of each job that the plan needs."""
    parts = [("fold", key, fold) for fold in range(plan.fold_count) for key in plan.specs]
    for check in ("engineering", "robustness"):
        parts += [(check, key, 0) for key in plan.specs if check in plan.checks and plan.learns_here(key)]
    if any(kind == "robustness" for kind, *_ in parts):
        parts.append(("detector", "", 0))
    if "clusters" in plan.checks:
        parts.append(("clusters", "", 0))
    return parts


def _add_parts(evaluation: Evaluation, parts: Sequence[tuple[str, str, int]]) -> None:
    page, made = reverse("evaluation", args=[evaluation.pk]), []
    for kind, recommender, fold in parts:
        title = ", ".join(filter(None, (recommender, f"fold {fold + 1}" if kind == "fold" else kind)))
        job = jobs.create("evaluate", title, evaluation.owner, page, part_id=str(part_id := uuid4()))
        evaluation.parts.create(id=part_id, job=job, kind=kind, recommender=recommender, fold=fold)
        made.append(job.pk)
    jobs.send(*made)


def start(
    catalogue: Catalogue, plan: Plan, owner: User | None, title: str = "", formats: Sequence[str] = ()
) -> Evaluation:
    _check(catalogue, plan)
    title = title or f"Recommenders on {catalogue.name}: {plans.SPLITS[plan.split].partition(':')[0].lower()}"
    with transaction.atomic():
        evaluation = Evaluation.objects.create(
            owner=owner, title=title, catalogue=catalogue, settings=plan.model_dump(), formats=list(formats)
        )
        _add_parts(evaluation, _parts(plan))
    return evaluation


def start_scoring(
    truth: Upload,
    runs: Sequence[Upload],
    catalogue: Catalogue | None,
    plan: Plan,
    owner: User,
    title: str = "",
    formats: Sequence[str] = (),
) -> Evaluation:
    evaluation = Evaluation(
        owner=owner, catalogue=catalogue, settings=plan.model_dump(), formats=list(formats)
    )
    evaluation.title = title or ", ".join(run.name for run in runs)[:200]
    evaluation.inputs = [
        [upload.name, default_storage.save(f"{folder(evaluation)}/input", ContentFile(upload.content))]
        for upload in (truth, *runs)
    ]
    with transaction.atomic():
        evaluation.save()
        _add_parts(evaluation, [("report", "", 0)])
    return evaluation


def folder(evaluation: Evaluation) -> str:
    return f"evaluations/{evaluation.pk}"


def locked(evaluation: Evaluation) -> Evaluation | None:
    """Lock the row until the transaction ends, and return it, or None if it has been deleted."""
    return Evaluation.objects.select_for_update(no_key=True).filter(pk=evaluation.pk).first()


def finish(part: EvaluationPart, result: dict[str, Any], arrays_file: str) -> None:
    """Keep what a part found. The last one to finish asks for the report."""
    with transaction.atomic():
        if evaluation := locked(part.evaluation):
            evaluation.parts.filter(pk=part.pk).update(result=result, arrays_file=arrays_file)
            is_stopped = evaluation.jobs.filter(status=Job.Status.CANCELLED).exists()
            is_waiting = evaluation.parts.filter(result__isnull=True) | evaluation.parts.filter(kind="report")
            if not is_stopped and not is_waiting.exists():
                _add_parts(evaluation, [("report", "", 0)])
        else:
            stored_files.remove_folder(folder(part.evaluation))


def cancel(evaluation: Evaluation) -> None:
    with transaction.atomic():
        locked(evaluation)
        jobs.cancel(evaluation.jobs)


def resume(evaluation: Evaluation) -> None:
    """Do the parts that failed or were cancelled. The others keep their results."""
    with transaction.atomic():
        locked(evaluation)
        jobs.retry(evaluation.jobs)


def set_thresholds(evaluation: Evaluation, changes: dict[str, Any]) -> None:
    """Change `thresholds` or `rank_by`, which needs a new report and no new measuring."""
    with transaction.atomic():
        current = locked(evaluation) or evaluation
        settings = plans.parse(current.settings | changes).model_dump()
        if settings == current.settings:
            return
        is_late = current.results is not None and settings["thresholds"] != current.settings["thresholds"]
        earlier, current.settings, current.files = current.files, settings, []
        current.has_late_thresholds |= is_late
        current.save()
        if report := current.parts.filter(kind="report").first():
            jobs.cancel(Job.objects.filter(pk=report.job_id))
            report.delete()
            _add_parts(current, [("report", "", 0)])
    stored_files.remove(earlier)


def delete(evaluation: Evaluation) -> None:
    place = folder(evaluation)
    with transaction.atomic():
        cancel(evaluation)
        evaluation.delete()
    stored_files.remove_folder(place)


def do_part(progress: jobs.Progress, part_id: str) -> None:
    """Run one part as a job. A part that has its result already is not measured again."""
    from analysis.offline import parts  # brings in pandas and scikit-learn, which the web process must not

    part = EvaluationPart.objects.select_related("evaluation").filter(pk=part_id).first()
    if part is None:
        return
    if part.kind == "report":
        progress(0.1, "Writing the report")
        with scratch.folder() as temporary:
            paths = parts.write_report(part.evaluation, temporary)
            results = json.loads((temporary / "results.json").read_text("utf-8"))
            files = stored_files.save(folder(part.evaluation), paths)
        _keep_report(part, results, files)
    elif part.result is not None:
        finish(part, part.result, part.arrays_file)
    else:
        progress(0, "Waiting its turn")
        with _one_at_a_time:
            result, arrays = parts.measure(part, jobs.throttled(progress))
        finish(part, result, storage.save_arrays(folder(part.evaluation), arrays) if arrays else "")


def _keep_report(part: EvaluationPart, results: dict[str, Any], files: stored_files.Files) -> None:
    """Replace the evaluation's report by this one, unless new thresholds have replaced the part meanwhile."""
    unwanted = files
    with transaction.atomic():
        if (current := locked(part.evaluation)) and current.parts.filter(pk=part.pk).exists():
            Evaluation.objects.filter(pk=current.pk).update(results=results, files=files)
            unwanted = current.files
    stored_files.remove(unwanted)
