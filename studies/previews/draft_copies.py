"""Publishes a draft into a hidden copy of its study, because real pages need a published version."""

import secrets

from core.background.jobs import Progress
from studies.enrolment import admission
from studies.models import Study
from studies.versioning import publish_checks, publishing


def is_published(study: Study) -> bool:
    """Return whether the draft is the newest version, and so can be tried in the study itself."""
    return study.version is not None and not publishing.has_changes(study)


def copy_of(study: Study) -> Study | None:
    return Study.objects.filter(draft_of=study).first()


def prepare(study: Study, progress: Progress) -> Study:
    """Return the study in which the draft runs. A changed draft deletes the copy's earlier participants."""
    if is_published(study):
        return study
    protocol, catalogue = publish_checks.checked_draft(study)
    models = publishing.fit_all(protocol, catalogue, progress)
    defaults = {"slug": f"{study.slug[:48]}-draft-{secrets.token_hex(4)}", "title": study.title, "draft": {}}
    copy, _ = Study.objects.get_or_create(draft_of=study, defaults=defaults)
    with admission.locked(copy.pk):
        copy.refresh_from_db()
        copy.draft = protocol.model_dump() | {"slug": copy.slug}
        if publishing.has_changes(copy):
            copy.participants.all().delete()
            publishing.add_version(copy, copy.draft_protocol(), catalogue, models, None)
        Study.objects.filter(pk=copy.pk).update(draft=copy.draft, status=Study.Status.CLOSED)
    return copy
