"""Renames and duplicates the parts of a draft, and updates the references to them."""

from collections.abc import Iterator, Mapping
from typing import Any

from core.schema.specs import Location, Spec
from studies import lineage
from studies.models import Study
from studies.protocol.document import Protocol
from studies.protocol.evolution import rekeying
from studies.protocol.evolution.rekeying import free_key, keys_in, value_at
from studies.protocol.questions.instruments import Instrument
from studies.protocol.renames import OWNERS, Keys, Rename

__all__ = ["duplicate", "follow", "free_key", "keys_in", "value_at"]

_WITH_STUDY_WIDE_KEYS = ("steps", "questions", "derived")


def _rename(kind: str, old: str, new: str, of: str = "") -> Rename:
    return Rename.model_validate({"kind": kind, "of": of if kind in OWNERS else "", "old": old, "new": new})


def _wanted(protocol: Protocol, new_keys: Mapping[Location, str]) -> Iterator[Rename]:
    """Yield the renames that give these parts these keys, each under its owner's old key."""
    parts = dict(protocol.parts())
    for location, new in new_keys.items():
        part, owner = parts[location], getattr(parts.get(location[:-2]), "key", "")
        if isinstance(part, Instrument):  # Its key begins those of its questions and scores.
            written = part.expanded()
            for key in (each["key"] for each in (*written["questions"], *written["constructs"])):
                yield _rename("question", key, new[:50] + key.removeprefix(part.key))
        elif kind := rekeying.kind_of(part):
            yield _rename(kind, vars(part)["key"], new, owner)


def _in_order(protocol: Protocol, wanted: list[Rename]) -> list[Rename]:
    """Return the renames as a sequence, without those whose key is ambiguous. Keys may be swapped."""
    wanted = [each for each in wanted if each.old != each.new and rekeying.uses(protocol, each)[0] == 1]
    freed, taken = {(each.family, each.of, each.old) for each in wanted}, keys_in(protocol)
    first, last = [], []
    for each in sorted(wanted, key=lambda each: not each.of):  # A level goes before its factor.
        if (each.family, each.of, each.new) in freed:
            taken.add(aside := free_key(each.old, taken))
            first.append(each.model_copy(update={"new": aside}))
            owner = Keys(other for other in wanted if not other.of).key(OWNERS.get(each.kind, ""), each.of)
            last.append(each.model_copy(update={"old": aside, "of": owner}))
        elif not rekeying.uses(protocol, each)[1]:
            first.append(each)
    return first + last


def follow(
    study: Study, protocol: Protocol, new_keys: Mapping[Location, str], edited: Protocol
) -> dict[str, Any]:
    """Return the edited draft's document, in which the references follow the changed keys.

    `new_keys` has the keys that parts of `protocol` got in the edit. The renames that stored data needs are
    recorded in the document.
    """
    renames = _in_order(protocol, list(_wanted(protocol, new_keys)))
    if not renames:
        return edited.model_dump()
    document = rekeying.with_new_references(edited, Keys(renames))
    if not study.uploaded_lists.exists():
        longer = protocol.model_copy(update={"renamed": [*protocol.renamed, *renames]})
        carried = lineage.carried(list(study.versions.all()), longer).values()
        renames = [rename for rename in renames if any(rename in each.keys.renames for each in carried)]
    document["renamed"] += [rename.model_dump() for rename in renames]
    return document


def duplicate(protocol: Protocol, original: Spec) -> dict[str, Any]:
    """Return a copy with new keys. Its steps or questions refer to each other, and not to the original's."""
    taken, new_keys, renames = keys_in(protocol), {}, []
    for location, part in original.parts():
        if not location or (len(location) == 2 and location[0] in _WITH_STUDY_WIDE_KEYS):
            old = vars(part)["key"]
            taken.add(new := free_key(old, taken))
            new_keys[location] = new
            if location:
                renames.append(_rename(rekeying.kind_of(part), old, new))
    copy = rekeying.with_new_references(original, Keys(renames))
    for location, key in new_keys.items():
        value_at(copy, location)["key"] = key
    return copy
