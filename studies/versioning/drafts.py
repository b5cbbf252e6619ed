"""Every way of editing a study ends in `save_draft`."""

from typing import Any

from django.db import IntegrityError, transaction

from core import clock
from core.accounts import current_user
from core.errors import ConflictError, InputError
from core.models import User
from core.schema.problems import DocumentError
from core.schema.specs import Problem
from studies.models import DraftRevision, Membership, Study
from studies.protocol import parsing
from studies.protocol.document import Protocol
from studies.protocol.evolution import rekeying
from studies.protocol.renames import Keys

KEPT_REVISIONS = 200

_UPLOADED = ("lists", "personal_lists")


class StaleRevisionError(ConflictError):
    def __init__(self) -> None:
        super().__init__("The draft was changed elsewhere after you opened it, so nothing was saved.")


def as_written(protocol: Protocol) -> dict[str, Any]:
    """Return a study file's document, without the lists if the file says nothing of them."""
    return protocol.model_dump(exclude=set(_UPLOADED) - protocol.model_fields_set)


def completed(document: Any, study: Study | None) -> Protocol:
    """Parse a study's next draft. It keeps the lists unless it has its own, and its renames are followed."""
    protocol = parsing.parse(document)
    if study and (missing := set(_UPLOADED) - protocol.model_fields_set):
        current = study.draft_protocol()
        renamed = rekeying.with_new_references(current, Keys(rekeying.since(current, protocol)))
        protocol = parsing.parse(protocol.model_dump() | {name: renamed[name] for name in missing})
    return rekeying.followed(protocol)


def create_study(protocol: Protocol, owner: User | None) -> Study:
    protocol = rekeying.followed(protocol)
    try:
        with transaction.atomic():
            study = Study.objects.create(
                slug=protocol.slug, title=protocol.title, draft=protocol.model_dump()
            )
            if owner:
                study.memberships.create(user=owner, role=Membership.Role.OWNER)
    except IntegrityError as error:
        problem = Problem(("slug",), f"another study is already called {protocol.slug!r}")
        raise DocumentError([problem]) from error
    return study


def save_draft(study: Study, document: Any, revision: int, undoes_to: int | None = 0) -> None:
    """Replace the draft, if it is still at `revision`. Broken references may stay until publishing.

    By default, Undo then goes back to that revision.
    """
    protocol = completed(document, study)
    if protocol.slug != study.slug:
        raise DocumentError([Problem(("slug",), f"this study's slug is {study.slug!r}")])
    changes = {"draft": protocol.model_dump(), "title": protocol.title, "revision": revision + 1}
    with transaction.atomic():
        current = Study.objects.select_for_update(no_key=True).filter(pk=study.pk, revision=revision).first()
        if current is None:
            raise StaleRevisionError
        Study.objects.filter(pk=study.pk).update(**changes)
        study.revisions.get_or_create(number=revision, defaults={"document": current.draft})
        study.revisions.create(
            number=revision + 1,
            document=changes["draft"],
            undoes_to=revision if undoes_to == 0 else undoes_to,
            by_id=current_user.current(),
            at=clock.now(),
        )
        study.revisions.filter(number__lte=revision + 1 - KEPT_REVISIONS).delete()
    vars(study).update(changes)


def undo_target(study: Study) -> DraftRevision | None:
    """Return the revision that Undo would bring back."""
    latest = study.revisions.filter(number=study.revision).values("undoes_to")
    return study.revisions.filter(number__in=latest).first()


def undo(study: Study, revision: int) -> None:
    if (earlier := undo_target(study)) is None:
        raise InputError("There is nothing left to undo.")
    save_draft(study, earlier.document, revision, earlier.undoes_to)
