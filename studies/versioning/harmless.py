"""Declaring a change between versions harmless, so that the data from before and after it is pooled."""

from collections.abc import Sequence
from typing import Annotated

from django.db import transaction
from pydantic import Field, StringConstraints

from core.errors import InputError
from core.schema.problems import validated
from core.schema.request_bodies import Body
from core.schema.specs import Line, suggestion
from studies import audit
from studies.models import HarmlessChange, Mode, Study
from studies.protocol.evolution.meanings import Part
from studies.protocol.evolution.pooling import Change
from studies.versioning.history import History


class Claim(Body):
    """That a change is harmless, and why."""

    part: Line = Field(description="What changed, such as question:easy.")
    reason: Annotated[Line, StringConstraints(min_length=1)] = Field(description="Reports print it.")
    against: int | None = Field(
        None, ge=1, le=10**6, description="The earlier version. By default the latest with live testers."
    )


def claim(part: str, reason: str, against: int | None = None) -> Claim:
    return validated(Claim, {"part": part, "reason": _given(reason), "against": against})


def _given(reason: str) -> str:
    if not reason.strip():
        raise InputError("Give a reason, such as “Only a typo was corrected.” Reports print it.")
    return " ".join(reason.split())


def meant_by(study: Study, wanted: Claim, changes: Sequence[Change]) -> tuple[Change, int]:
    """Return the change that a claim is about, and the earlier version that it is to be pooled with."""
    _given(wanted.reason)
    pairs = [
        (change, earlier)
        for change in changes
        for earlier in change.earlier
        if str(change.difference.part) == wanted.part and wanted.against in (None, earlier)
    ]
    if not pairs:
        against = f" against version {wanted.against}" if wanted.against else ""
        hint = suggestion(wanted.part, dict.fromkeys(str(change.difference.part) for change in changes))
        raise InputError(f"There is no change of meaning to {wanted.part!r}{against}; {hint}")
    live = set(study.participants.filter(mode=Mode.LIVE).values_list("version__number", flat=True).distinct())
    change, earlier = max(pairs, key=lambda pair: (pair[0].later, pair[1] in live, pair[1]))
    if not change.difference.may_be_harmless:
        raise InputError(
            f"{change.difference.summary}, so the data from before and after does not fit one model. "
            "It cannot be pooled."
        )
    return change, earlier


def _changes(history: History, version: int | None) -> list[Change]:
    if version and version not in history.rows:
        raise InputError(f"The study has no version {version}.")
    return history.changes_in(version) if version else history.changes()


@transaction.atomic
def declare(study: Study, wanted: Claim, version: int | None = None) -> None:
    """Pool the data across one change: the latest to its part, or else the one in `version`."""
    history, reason = History(study), _given(wanted.reason)
    change, earlier = meant_by(study, wanted, _changes(history, version))
    if change.reasons == [reason]:
        return
    HarmlessChange.objects.update_or_create(
        earlier=history.rows[earlier],
        later=history.rows[change.later],
        part=str(Part.named(wanted.part, history.carried[change.later].keys.reversed())),
        defaults={"reason": reason},
    )
    detail = f"{wanted.part} in version {change.later}, against version {earlier}, is harmless: {reason}"
    audit.record(study.pk, audit.Action.HARMLESS, detail)


@transaction.atomic
def withdraw(study: Study, wanted: Claim, version: int | None = None) -> None:
    """Take back the declarations that pool the data across one change."""
    history = History(study)
    change, earlier = meant_by(study, wanted, _changes(history, version))
    behind = [
        row.pk
        for row, each in history.declarations.items()
        if each.part == change.difference.part and each.reason in change.reasons
        if each.later > earlier and each.earlier < change.later
    ]
    if not behind:
        raise InputError(
            f"The change to {wanted.part!r} in version {change.later} was not declared harmless."
        )
    HarmlessChange.objects.filter(pk__in=behind).delete()
    detail = f"{wanted.part} in version {change.later}, against version {earlier}, is not harmless after all"
    audit.record(study.pk, audit.Action.HARMLESS, f"{detail}: {_given(wanted.reason)}")
