"""The jobs that get a draft ready for a preview or a pilot run."""

from typing import Any

from catalogues.models import Catalogue
from core.background import jobs
from studies.models import Study
from studies.previews import draft_copies
from studies.protocol import parsing
from studies.versioning import publishing


def fit_job(progress: jobs.Progress, document: dict[str, Any]) -> None:
    protocol = parsing.parse(document)
    publishing.fit_all(protocol, Catalogue.objects.current().get(name=protocol.catalogue), progress)


def prepare_job(progress: jobs.Progress, study_id: int) -> None:
    draft_copies.prepare(Study.objects.get(pk=study_id), progress)
