"""Checking a draft, and freezing it as a version that testers can take."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from django.db.models import Exists, OuterRef
from django.urls import reverse

from catalogues import fitting, storage
from catalogues.models import Catalogue, FittedModel
from core.background import jobs
from core.background.jobs import Progress, no_progress
from core.errors import InputError
from core.models import Job, User
from core.schema.problems import DocumentError
from core.schema.specs import Problem
from core.web import outbound
from studies import audit
from studies.enrolment import admission, headcount
from studies.models import Membership, Mode, Participant, PinnedModel, ProtocolVersion, Study, UploadedList
from studies.protocol import parsing
from studies.protocol.checks import compatibility, draft_checks
from studies.protocol.document import SCHEMA, Protocol
from studies.protocol.references import Installation


def _item_facts(catalogue_id: int) -> list[dict[str, Any]]:
    return [item.facts for item in storage.load(catalogue_id).rows]


def installation(slug: str) -> Installation:
    """Return what a study may refer to: all catalogues, and the studies that one of its team can open."""
    others = Study.objects.filter(draft_of=None).exclude(slug=slug)
    team = Membership.objects.filter(study__slug=slug)
    if team.exists() and not team.filter(user__is_superuser=True).exists():
        others = others.filter(memberships__user__in=team.values("user")).distinct()
    catalogues = list(Catalogue.objects.current())
    return Installation(
        {row.name: partial(_item_facts, row.pk) for row in catalogues},
        list(others.order_by("slug").values_list("slug", flat=True)),
        outbound.refusal,
        {row.name: row.feedback for row in catalogues},
    )


def problems(protocol: Protocol) -> list[Problem]:
    """Return what stops this draft from being its study's next version."""
    earlier = [version.protocol for version in ProtocolVersion.objects.filter(study__slug=protocol.slug)]
    return draft_checks.blocking(protocol, installation(protocol.slug), earlier)


def problems_alone(protocol: Protocol) -> list[Problem]:
    """Return the draft's problems, without those that come from the study's earlier versions."""
    return draft_checks.blocking(protocol, installation(protocol.slug))


def checked_draft(study: Study) -> tuple[Protocol, Catalogue]:
    """Return the draft and its catalogue, or raise DocumentError if it cannot be published."""
    protocol = study.draft_protocol()
    if blocking := problems(protocol):
        raise DocumentError(blocking)
    return protocol, Catalogue.objects.current().get(name=protocol.catalogue)


def rule_problems(protocol: Protocol) -> list[Problem]:
    """Return the problems in the draft's quotas and eligibility, which prevent a quota check."""
    in_rules = (("recruitment", "quotas"), ("recruitment", "eligibility"))
    return [problem for problem in problems(protocol) if problem.location[:2] in in_rules]


def advice(protocol: Protocol) -> list[Problem]:
    """Return warnings to read before publishing a draft that has no problems."""
    warnings = draft_checks.advice(protocol)
    earlier = ProtocolVersion.objects.filter(study__slug=protocol.slug)
    newest, catalogue = earlier.last(), Catalogue.objects.current().get(name=protocol.catalogue)
    if newest and newest.catalogue != catalogue:
        message = (
            f"lists will come from {catalogue.name}, revision {catalogue.revision} "
            f"({catalogue.item_count:,} items), unlike in version {newest.number}"
        )
        warnings.append(Problem(("catalogue",), message))
    warnings += _missing_lists(protocol)
    live = Participant.objects.filter(version=OuterRef("pk"), mode=Mode.LIVE, admitted_at__isnull=False)
    for version in earlier.filter(Exists(live)):
        if difference := compatibility.other_experiment(version.protocol, protocol):
            message = (
                f"{difference} differs from version {version.number}, which has live testers. That makes "
                "this another experiment: a report will cover only the one that more testers complete"
            )
            warnings.append(Problem((), message))
    if newest:
        warnings += _overfilled(protocol, newest.study)
    return warnings


def _missing_lists(protocol: Protocol) -> Iterator[Problem]:
    lists = UploadedList.objects.filter(study__slug=protocol.slug)
    uploaded = set(lists.values_list("recommender", flat=True))
    for index, spec in enumerate(protocol.recommenders):
        if spec.takes_uploads and not spec.named_items() and spec.key not in uploaded:
            text = f"{spec.key!r} has no items and no uploaded lists, so its testers get the most rated items"
            yield Problem(("recommenders", index), text)


def _overfilled(protocol: Protocol, study: Study) -> Iterator[Problem]:
    counts, plan = headcount.count(study, Mode.LIVE), protocol.recruitment
    caps, taken = plan.caps(), {q.key: q.completed + q.held for q in counts.quotas}
    figures = [("the target", plan.target, counts.completed + counts.held)]
    figures += [(f"the quota {key!r}", cap, taken.get(key, 0)) for key, cap in caps.items()]
    for name, cap, number in figures:
        if cap < number:
            message = f"{name} is {cap}, but {number} live testers have a place and keep it"
            yield Problem(("recruitment",), message)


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


def fit_all(protocol: Protocol, catalogue: Catalogue, progress: Progress) -> dict[str, FittedModel | None]:
    models = {}
    for done, spec in enumerate(protocol.recommenders):
        progress(done / len(protocol.recommenders), f"Fitting {spec.key}")
        models[spec.key] = fitting.fit(catalogue, spec)
    return models


def publish(study: Study, user_id: int | None = None, progress: Progress = no_progress) -> ProtocolVersion:
    """Fit the draft's recommenders and freeze it. A first version opens the study."""
    protocol, catalogue = checked_draft(study)
    models = fit_all(protocol, catalogue, progress)
    with admission.locked(study.pk):
        checked_revision = study.revision
        study.refresh_from_db()
        if study.revision != checked_revision:
            raise InputError("The draft changed while it was being published. Check it and publish again.")
        previous = study.version
        if previous and _is_same(previous, protocol, catalogue):
            return previous
        return add_version(study, protocol, catalogue, models, user_id)


def add_version(
    study: Study,
    protocol: Protocol,
    catalogue: Catalogue,
    models: Mapping[str, FittedModel | None],
    user_id: int | None,
) -> ProtocolVersion:
    """Store a checked protocol as the study's newest version. Call it inside the study's lock."""
    previous, frozen = study.version, parsing.freeze(protocol)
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
        admission.recount(study, previous.protocol.recruitment, protocol.recruitment)
    study.save(update_fields=["version", "status"])
    audit.record(study.pk, audit.Action.PUBLISHED, f"version {version.number}, {version.hash[:12]}")
    return version


def request(study: Study, revision: int, user: User) -> Job:
    """Start a job that publishes this revision of the draft."""
    page = reverse("recruit", args=[study.slug])
    arguments = {"study_id": study.pk, "revision": revision, "user_id": user.pk}
    job = jobs.create("publish", f"Publishing {study.title}", user, page, **arguments)
    jobs.send(job.pk)
    return job


def publish_job(progress: Progress, study_id: int, revision: int, user_id: int) -> str:
    study = Study.objects.get(pk=study_id)
    if study.revision != revision:
        raise InputError("The draft changed before it could be published. Check it and publish again.")
    return f"Version {publish(study, user_id, progress).number} is published."


def set_status(study: Study, status: str) -> None:
    study.published()  # refuses a study without a version
    if status != study.status:
        audit.record(study.pk, audit.Action.STATUS, status)
    study.status = status
    study.save(update_fields=["status"])
