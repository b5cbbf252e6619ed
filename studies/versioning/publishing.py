"""Freezing a draft as a version that testers can take."""

from collections.abc import Mapping, Sequence

from django.urls import reverse

from catalogues import fitting
from catalogues.models import Catalogue, FittedModel
from core.background import jobs
from core.background.jobs import Progress, no_progress
from core.errors import InputError
from core.models import Job, User
from studies import audit, lineage
from studies.enrolment import admission
from studies.models import PinnedModel, ProtocolVersion, Study, UploadedList
from studies.protocol import parsing
from studies.protocol.document import SCHEMA, Protocol
from studies.protocol.evolution.pooling import Change
from studies.protocol.renames import Keys
from studies.versioning import harmless, publish_checks
from studies.versioning.history import History


def has_changes(study: Study) -> bool:
    """Return whether publishing now would make a new version."""
    protocol = study.draft_protocol()
    catalogue = Catalogue.objects.current().filter(name=protocol.catalogue).first()
    return not (study.version and catalogue and _is_same(study.version, protocol, catalogue))


def _is_same(version: ProtocolVersion, protocol: Protocol, catalogue: Catalogue) -> bool:
    # Frozen afresh, since the schema may have gained a field with a default after it was published.
    return version.catalogue_id == catalogue.pk and parsing.freeze(version.protocol) == parsing.freeze(
        protocol
    )


def changes_of_draft(study: Study) -> list[Change]:
    """Return the changes in a draft that can be published. If it is published, they are that version's."""
    history = History(study, study.draft_protocol() if has_changes(study) else None)
    return history.changes_in(history.newest)


def fit_all(protocol: Protocol, catalogue: Catalogue, progress: Progress) -> dict[str, FittedModel | None]:
    models = {}
    for done, spec in enumerate(protocol.recommenders):
        progress(done / len(protocol.recommenders), f"Fitting {spec.key}")
        models[spec.key] = fitting.fit(catalogue, spec)
    return models


def publish(
    study: Study,
    user_id: int | None = None,
    progress: Progress = no_progress,
    claims: Sequence[harmless.Claim] = (),
) -> ProtocolVersion:
    """Fit the draft's recommenders and freeze it. A first version opens the study.

    `claims` are the changes to declare harmless. If one cannot be, nothing is published.
    """
    protocol, catalogue = publish_checks.checked_draft(study)
    models = fit_all(protocol, catalogue, progress)
    with admission.locked(study.pk):
        checked_revision = study.revision
        study.refresh_from_db()
        if study.revision != checked_revision:
            raise InputError("The draft changed while it was being published. Check it and publish again.")
        if not (study.version and _is_same(study.version, protocol, catalogue)):
            add_version(study, protocol, catalogue, models, user_id)
        for claim in claims:
            harmless.declare(study, claim, study.published().number)
        return study.published()


def amend(study: Study, protocol: Protocol, user_id: int | None) -> ProtocolVersion:
    """Add a version with the newest one's catalogue and fitted models. Call it inside the study's lock."""
    version = study.published()
    models = {pin.recommender: pin.model for pin in version.pinned_models.select_related("model")}
    return add_version(study, protocol, version.catalogue, models, user_id)


def add_version(
    study: Study,
    protocol: Protocol,
    catalogue: Catalogue,
    models: Mapping[str, FittedModel | None],
    user_id: int | None,
) -> ProtocolVersion:
    """Store a checked protocol as the study's newest version. Call it inside the study's lock."""
    previous, frozen = study.version, parsing.freeze(protocol)
    _rename_personal_lists(study, lineage.pending(study, protocol))
    study.version = version = study.versions.create(
        number=previous.number + 1 if previous else 1,
        schema=SCHEMA,
        text=frozen.text,
        hash=frozen.hash,
        catalogue=catalogue,
        published_by_id=user_id,
    )
    PinnedModel.objects.bulk_create(
        PinnedModel(version=version, recommender=key, model=model) for key, model in models.items() if model
    )
    if previous is None:
        study.status = Study.Status.OPEN
    else:
        admission.recount(study, previous.protocol, protocol)
    study.save(update_fields=["version", "status"])
    audit.record(study.pk, audit.Action.PUBLISHED, f"version {version.number}, {version.hash[:12]}")
    return version


def _rename_personal_lists(study: Study, keys: Keys) -> None:
    rows = list(study.uploaded_lists.defer("entries")) if keys else []
    for row in rows:
        row.recommender, row.levels = keys.key("recommender", row.recommender), keys.levels(row.levels)
    UploadedList.objects.bulk_update(rows, ["recommender", "levels"], batch_size=200)


def start_job(study: Study, revision: int, user: User, claims: Sequence[harmless.Claim] = ()) -> Job:
    """Start a job that publishes this revision of the draft."""
    page = reverse("recruit", args=[study.slug])
    arguments = {"study_id": study.pk, "revision": revision, "user_id": user.pk}
    listed = [claim.model_dump() for claim in claims]
    job = jobs.create("publish", f"Publishing {study.title}", user, page, claims=listed, **arguments)
    jobs.send(job.pk)
    return job


def publish_job(
    progress: Progress, study_id: int, revision: int, user_id: int, claims: Sequence[object] = ()
) -> str:
    study = Study.objects.get(pk=study_id)
    if study.revision != revision:
        raise InputError("The draft changed before it could be published. Check it and publish again.")
    version = publish(study, user_id, progress, list(map(harmless.Claim.model_validate, claims)))
    changes = History(study).changes_in(version.number)
    return " ".join([f"Version {version.number} is published.", *(change.sentence for change in changes)])


def set_status(study: Study, status: str) -> None:
    study.published()  # refuses a study without a version
    if status != study.status:
        audit.record(study.pk, audit.Action.STATUS, status)
    study.status = status
    study.save(update_fields=["status"])
