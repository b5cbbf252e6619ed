"""Every way of editing a study ends in `save_draft`."""

from typing import Any

from django.db import IntegrityError, transaction

from core.errors import InputError
from core.models import User
from core.specs import Problem
from studies.models import Membership, Study
from studies.protocol import parsing
from studies.protocol.document import Protocol


class StaleRevisionError(InputError):
    def __init__(self) -> None:
        super().__init__("The draft was changed elsewhere after you opened this page, so nothing was saved.")


def create_study(protocol: Protocol, owner: User | None) -> Study:
    try:
        with transaction.atomic():
            study = Study.objects.create(
                slug=protocol.slug, title=protocol.title, draft=protocol.model_dump()
            )
            if owner:
                study.memberships.create(user=owner, role=Membership.Role.OWNER)
    except IntegrityError as error:
        problem = Problem(("slug",), f"another study is already called {protocol.slug!r}")
        raise parsing.ProtocolError([problem]) from error
    return study


def save_draft(study: Study, document: Any, revision: int) -> None:
    """Replace the draft, if it is still at `revision`. Broken references may stay until publishing."""
    protocol = parsing.parse(document)
    if protocol.slug != study.slug:
        raise parsing.ProtocolError([Problem(("slug",), f"this study's slug is {study.slug!r}")])
    changes = {"draft": protocol.model_dump(), "title": protocol.title, "revision": revision + 1}
    if not Study.objects.filter(pk=study.pk, revision=revision).update(**changes):
        raise StaleRevisionError
    vars(study).update(changes)
