"""Changing targets in the field, without publishing whatever else the draft holds."""

from collections.abc import Mapping
from typing import Any

from core import clock
from core.errors import InputError
from studies.enrolment import admission
from studies.enrolment.places import places_taken
from studies.models import Mode, ProtocolVersion, Study
from studies.protocol import parsing
from studies.versioning import drafts, publishing


def _with_targets(
    document: dict[str, Any], target: int | None, caps: Mapping[str, int | None]
) -> dict[str, Any]:
    plan = document["recruitment"]
    plan["target"] = target or plan["target"]
    for quota in plan["quotas"]:
        quota["target"] = caps.get(quota["key"], quota["target"])
    return document


def change(
    study: Study, target: int | None, caps: Mapping[str, int | None], user_id: int | None = None
) -> ProtocolVersion:
    """Publish the newest version again with these figures. A cap of None leaves it to the quota's percent."""
    seen = study.published()
    with admission.locked(study.pk):
        study.refresh_from_db()
        if study.version != seen:
            raise InputError(
                "Another version was published meanwhile. Check the figures and send them again."
            )
        old = seen.protocol.recruitment
        own = {quota.key: quota.target for quota in old.quotas}
        if unknown := caps.keys() - own.keys():
            raise InputError(
                f"There is no quota called {min(unknown)!r}; choose from {', '.join(own) or 'none'}."
            )
        # Only what changes goes into the draft too, which may hold figures of its own.
        target = None if target == old.target else target
        caps = {k: v for k, v in caps.items() if v != own[k]}
        if target is None and not caps:
            return seen
        protocol = parsing.parse(_with_targets(seen.protocol.model_dump(), target, caps))
        new = protocol.recruitment
        if bare := [quota.key for quota in new.quotas if quota.target is None and quota.percent is None]:
            raise InputError(f"The quota {bare[0]} has no percent, so it needs a cap.")
        admission.expire_holds(study.pk, Mode.LIVE, clock.now())
        places = places_taken(study.pk, Mode.LIVE)
        before, claimed = old.caps(), places.by_quota()
        figures = [("The target", old.target, new.target, places.total)]
        figures += [(f"The quota {key}", before[key], cap, claimed[key]) for key, cap in new.caps().items()]
        for name, was, becomes, taken in figures:
            if becomes < min(was, taken):
                raise InputError(
                    f"{name} cannot drop to {becomes}: {taken} testers have completed or hold a place."
                )
        models = {pin.recommender: pin.model for pin in seen.pinned_models.select_related("model")}
        drafts.save_draft(
            study, _with_targets(study.draft_protocol().model_dump(), target, caps), study.revision
        )
        return publishing.add_version(study, protocol, seen.catalogue, models, user_id)
