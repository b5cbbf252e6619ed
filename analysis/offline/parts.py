"""The work of an evaluation's jobs: measuring one part, and writing the report from all of them."""

from pathlib import Path

from analysis.models import Evaluation, EvaluationPart
from analysis.offline import plan as plans
from analysis.offline import quality
from analysis.offline.checks import attacks, clusters, engineering
from analysis.offline.contender import ContenderError
from analysis.offline.report import files
from analysis.offline.results import aggregation, outside
from analysis.offline.splits import Splitter
from catalogues import storage
from core.background.jobs import Progress
from core.files import stored_files
from core.tables.uploads import Upload

_ON_A_FOLD = {
    "fold": quality.measure,
    "engineering": engineering.measure,
    "robustness": attacks.measure,
    "detector": attacks.detect,
}


def measure(part: EvaluationPart, progress: Progress) -> quality.Result:
    plan = plans.parse(part.evaluation.settings)
    splitter = Splitter(plan, storage.load(part.evaluation.catalogue_id).data)
    if part.kind == "clusters":
        return clusters.find(plan, splitter.without_held(0), progress)
    try:
        return _ON_A_FOLD[part.kind](plan, part.recommender, splitter.fold(part.fold), progress)
    except ContenderError as error:
        return {"failure": str(error)}, {}


def write_report(evaluation: Evaluation, folder: Path) -> list[Path]:
    if evaluation.inputs:
        truth, *runs = (Upload(stored_files.read(stored), name) for name, stored in evaluation.inputs)
        findings = outside.score(truth, runs, evaluation.catalogue, plans.parse(evaluation.settings))
    else:
        findings = aggregation.of_evaluation(evaluation)
    return files.write(evaluation.title, findings, evaluation.has_late_thresholds, folder, evaluation.formats)
