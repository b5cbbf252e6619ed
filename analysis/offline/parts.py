"""The jobs of an evaluation."""

import json
import threading
from pathlib import Path

from django.db import transaction

from analysis.models import Evaluation, EvaluationPart
from analysis.offline import aggregation, attacks, clusters, engineering, outside, quality, report, running
from analysis.offline.contender import ContenderError
from analysis.offline.splits import Splitter
from catalogues import storage
from core.background import jobs
from core.files import scratch, stored_files
from core.tables.uploads import Upload

_ON_A_FOLD = {
    "fold": quality.measure,
    "engineering": engineering.measure,
    "robustness": attacks.measure,
    "detector": attacks.detect,
}
# Parts in the threads of one worker would spoil each other's times and memory figures.
_one_at_a_time = threading.Lock()


def do(progress: jobs.Progress, part_id: str) -> None:
    part = EvaluationPart.objects.select_related("evaluation").filter(pk=part_id).first()
    if part is None:
        return
    if part.kind == "report":
        _report(part, progress)
    elif part.result is not None:
        running.finish(part, part.result, part.arrays_file)
    else:
        progress(0, "Waiting its turn")
        with _one_at_a_time:
            result, arrays = _measure(part, jobs.sparingly(progress))
        running.finish(
            part, result, storage.save_arrays(running.folder(part.evaluation), arrays) if arrays else ""
        )


def _measure(part: EvaluationPart, progress: jobs.Progress) -> quality.Result:
    plan, data = part.evaluation.plan, storage.load(part.evaluation.catalogue_id).data
    if part.kind == "clusters":
        return clusters.find(plan, Splitter(plan, data).without_held(0), progress)
    try:
        return _ON_A_FOLD[part.kind](plan, part.recommender, Splitter(plan, data).fold(part.fold), progress)
    except ContenderError as error:
        return {"failure": str(error)}, {}


def _write_report(evaluation: Evaluation, folder: Path) -> list[Path]:
    if evaluation.inputs:
        truth, *runs = (Upload(stored_files.read(stored), name) for name, stored in evaluation.inputs)
        found = outside.score(truth, runs, evaluation.catalogue, evaluation.plan)
    else:
        found = aggregation.of_evaluation(evaluation)
    return report.write(evaluation.title, found, evaluation.has_late_thresholds, folder, evaluation.formats)


def _report(part: EvaluationPart, progress: jobs.Progress) -> None:
    progress(0.1, "Writing the report")
    with scratch.folder() as folder:
        paths = _write_report(part.evaluation, folder)
        results = json.loads((folder / "results.json").read_text("utf-8"))
        files = stored_files.save(running.folder(part.evaluation), paths)
    with transaction.atomic():
        # New thresholds replace the part.
        if (current := running.locked(part.evaluation)) and current.parts.filter(pk=part.pk).exists():
            Evaluation.objects.filter(pk=current.pk).update(results=results, files=files)
            files = current.files
    stored_files.remove(files)
