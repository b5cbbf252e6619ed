"""Describes the differences between two designs in a researcher's words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any

from core.schema.specs import Keyed, Spec
from studies.designer.outline import title_of
from studies.models import Study
from studies.protocol import parsing
from studies.protocol.document import Protocol
from studies.versioning import drafts


@dataclass(frozen=True)
class Change:
    where: str
    what: str
    words: list[tuple[str, str]] = field(default_factory=list)
    """The old and the new value as one text, in runs that are kept, del or ins."""


def _as_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return "; ".join(f"{name} = {each}" for name, each in sorted(value.items()))
    if isinstance(value, list):
        return ", ".join(map(_as_text, value))
    if isinstance(value, Spec) and type(value).__str__ is Spec.__str__:
        return " ".join(_as_text(each) for _, each in value if each)
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else str(value)


def _inside(where: str, name: str) -> str:
    return f"{where} › {name}" if where else name  # noqa: RUF001


def _word_diff(old: str, new: str) -> list[tuple[str, str]]:
    before, after = (re.findall(r"\s+|[^\s]+", text or "(empty)") for text in (old, new))
    runs = []
    for kind, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes():
        parts = [("kept", before[a:b])] if kind == "equal" else [("del", before[a:b]), ("ins", after[c:d])]
        runs += [(name, "".join(words)) for name, words in parts if words]
    return runs


def _list_changes(old: list[Any], new: list[Any], where: str, title: str) -> Iterator[Change]:
    """Yield the changes to a list of parts, which are matched by their keys."""
    before, after = {part.key: part for part in old}, {part.key: part for part in new}
    here = _inside(where, title)
    yield from (Change(here, f"Removed {key} ({before[key].label})") for key in before if key not in after)
    yield from (Change(here, f"Added {key} ({after[key].label})") for key in after if key not in before)
    old_order, new_order = [key for key in before if key in after], [key for key in after if key in before]
    if old_order != new_order:
        yield Change(here, "Order", _word_diff(", ".join(old_order), ", ".join(new_order)))
    for key in new_order:
        yield from _part_changes(before[key], after[key], _inside(where, f"{after[key].label} {key}"))


def _part_changes(old: Spec, new: Spec, where: str) -> Iterator[Change]:
    if type(old) is not type(new):
        yield Change(where, "Type", _word_diff(old.label, new.label))
    for name, info in type(new).model_fields.items():
        title, after = title_of(info.alias or name, info), getattr(new, name)
        before = getattr(old, name, info.get_default())
        if before == after or name == "type":
            continue
        if isinstance(after, Spec) and isinstance(before, Spec):
            yield from _part_changes(before, after, _inside(where, title))
        elif isinstance(after, list) and isinstance(before, list) and isinstance((after or before)[0], Keyed):
            yield from _list_changes(before, after, where, title)
        else:
            yield Change(where or new.label, title, _word_diff(_as_text(before), _as_text(after)))


def between(old: Protocol, new: Protocol) -> list[Change]:
    return list(_part_changes(old, new, ""))


def in_plan(old: Protocol, new: Protocol) -> list[Change]:
    return list(_part_changes(old.analysis, new.analysis, ""))


def since_version(version: Protocol, draft: Protocol) -> list[Change]:
    """Return the draft's changes. Its library wording is written out first, as a version's is."""
    return between(version, draft.with_library())


def since_revision(study: Study, revision: int) -> list[Change]:
    base = study.revisions.filter(number=revision).first()
    return between(parsing.parse(base.document), study.draft_protocol()) if base else []


def conflict_message(study: Study, revision: int) -> str:
    """Return why an edit of an outdated revision was refused: who has changed what since."""
    message = str(drafts.StaleRevisionError())
    later = study.revisions.filter(number__gt=revision)
    names = sorted(set(later.exclude(by=None).values_list("by__username", flat=True)))
    if places := places_of(since_revision(study, revision)):
        message += f" {' and '.join(names) or 'Somebody'} changed: {', '.join(places[:5])}."
    return message


def places_of(changes: list[Change]) -> list[str]:
    return list(dict.fromkeys(change.where for change in changes))
