"""The difference between two designs, in a researcher's words."""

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


def _written(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return "; ".join(f"{name} = {each}" for name, each in sorted(value.items()))
    if isinstance(value, list):
        return ", ".join(map(_written, value))
    if isinstance(value, Spec) and type(value).__str__ is Spec.__str__:
        return " ".join(_written(each) for _, each in value if each)
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)


def _words(old: str, new: str) -> list[tuple[str, str]]:
    before, after = (re.findall(r"\s+|[^\s]+", text or "(empty)") for text in (old, new))
    runs = []
    for kind, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes():
        parts = [("kept", before[a:b])] if kind == "equal" else [("del", before[a:b]), ("ins", after[c:d])]
        runs += [(name, "".join(own)) for name, own in parts if own]
    return runs


def _of_keyed(old: list[Any], new: list[Any], where: str, title: str) -> Iterator[Change]:
    before, after = ({each.key: each for each in own} for own in (old, new))
    here = f"{where} › " * bool(where)  # noqa: RUF001
    yield from (
        Change(f"{here}{title}", f"Removed {key} ({each.label})")
        for key, each in before.items()
        if key not in after
    )
    yield from (
        Change(f"{here}{title}", f"Added {key} ({each.label})")
        for key, each in after.items()
        if key not in before
    )
    kept, moved = [key for key in before if key in after], [key for key in after if key in before]
    if kept != moved:
        yield Change(f"{here}{title}", "Order", _words(", ".join(kept), ", ".join(moved)))
    for key in moved:
        yield from _of_part(before[key], after[key], f"{here}{after[key].label} {key}")


def _of_part(old: Spec, new: Spec, where: str) -> Iterator[Change]:
    if type(old) is not type(new):
        yield Change(where, "Type", _words(old.label, new.label))
    for name, about in type(new).model_fields.items():
        title, after = title_of(about.alias or name, about), getattr(new, name)
        before = getattr(old, name, about.get_default())
        if before == after or name == "type":
            continue
        if isinstance(after, Spec) and isinstance(before, Spec):
            yield from _of_part(before, after, title if not where else f"{where} › {title}")  # noqa: RUF001
        elif isinstance(after, list) and isinstance(before, list) and isinstance((after or before)[0], Keyed):
            yield from _of_keyed(before, after, where, title)
        else:
            yield Change(where or new.label, title, _words(_written(before), _written(after)))


def between(old: Protocol, new: Protocol) -> list[Change]:
    return list(_of_part(old, new, ""))


def in_plan(old: Protocol, new: Protocol) -> list[Change]:
    return list(_of_part(old.analysis, new.analysis, ""))


def since_version(version: Protocol, draft: Protocol) -> list[Change]:
    """A version has its library's wording written out, so the draft's is written out too."""
    return between(version, draft.with_library())


def since_revision(study: Study, revision: int) -> list[Change]:
    base = study.revisions.filter(number=revision).first()
    return between(parsing.parse(base.document), study.draft_protocol()) if base else []


def meanwhile(study: Study, revision: int) -> str:
    """Why an edit of this revision was stopped."""
    later = study.revisions.filter(number__gt=revision)
    names = sorted(set(later.exclude(by=None).values_list("by__username", flat=True)))
    places = list(dict.fromkeys(each.where for each in since_revision(study, revision)))[:5]
    return (
        f"{drafts.StaleRevisionError()}"
        + f" {' and '.join(names) or 'Somebody'} changed: {', '.join(places)}." * bool(places)
    )
