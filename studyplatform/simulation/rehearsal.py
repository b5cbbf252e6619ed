"""The job that sends simulated testers through a draft and then makes their report."""

from typing import Any

from analysis import outputs
from analysis.models import Output
from core.accounts import current_user
from core.background import jobs
from core.errors import InputError
from core.models import Job, User
from studies.models import Mode, Study
from studies.previews import draft_copies
from studyplatform.simulation import run as simulation


def run(progress: jobs.Progress, study_id: int, **settings: Any) -> str:
    study = Study.objects.get(pk=study_id)
    stage = draft_copies.prepare(study, jobs.part_of(progress, 0, 0.1))
    ends = simulation.simulate(stage, replace=True, progress=jobs.part_of(progress, 0.1, 0.85), **settings)
    progress(0.85, "Making the report")
    user = User.objects.filter(pk=current_user.current() or 0).first()
    output = outputs.create(
        study, Output.Kind.REPORT, Mode.SIMULATED, user, source=None if stage == study else stage
    )
    jobs.run(output.job_id)
    if error := Job.objects.get(pk=output.job_id).error:
        raise InputError(error)
    return simulation.summary(ends)
