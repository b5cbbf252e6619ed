"""What a researcher is told before publishing: problems, advice, and the effect on the data so far."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Count
from django.urls import reverse

from core.schema.specs import Problem
from studies.designer import changes
from studies.designer.outline import Outline, path_of, row_fields
from studies.models import Mode, Study
from studies.protocol.checks import compatibility
from studies.protocol.document import Protocol
from studies.versioning import publishing

# These change no test of the report.
_HARMLESS_IN_A_PLAN = ("Research question", "Smallest effect that matters", "Power")


def context(study: Study, draft: Protocol) -> dict[str, Any]:
    """For the pages that have a Publish button."""
    blocking, has_changes = publishing.problems(draft), publishing.has_changes(study)
    return {
        "blocking": _linked(study, draft, blocking),
        "advice": [] if blocking else _linked(study, draft, publishing.advice(draft)),
        "consequences": list(_consequences(study, draft)) if has_changes and not blocking else [],
        "has_changes": has_changes,
    }


def _linked(study: Study, protocol: Protocol, problems: list[Problem]) -> list[tuple[str, str, str]]:
    """Each problem after the address and name of the place to mend it."""
    outline, links = Outline(protocol), []
    for location, message in problems:
        collection, node = outline.collections.get(path_of(location)), outline.nearest(location)
        if location[:1] == ("languages",) and location[1:] and location[-1] != "key":
            code = protocol.languages[int(location[1])].key
            links.append((reverse("translate", args=[study.slug, code]), code, message))
        elif collection:
            links.append(
                (f"{reverse('design', args=[study.slug])}#{collection.path}", collection.title, message)
            )
        else:
            inside = location[len(node.location) :]
            is_row = any((name,) == inside[:1] for name, *_ in row_fields(type(node.spec)))
            field = "#id_" + "-".join(map(str, inside[: 3 if is_row else 1])) if inside else ""
            links.append((reverse("edit-part", args=[study.slug, node.path]) + field, node.name, message))
    return links


def _consequences(study: Study, draft: Protocol) -> Iterator[str]:
    """What publishing would do to the analysis of the live testers so far."""
    admitted = study.participants.filter(mode=Mode.LIVE, admitted_at__isnull=False)
    counts = dict(admitted.values_list("version").annotate(Count("pk")))
    used, whole = list(study.versions.filter(pk__in=counts)), draft.with_library()
    if not used:
        return
    for version in used:
        who = f"The live testers of version {version.number} ({counts[version.pk]} so far)"
        if difference := compatibility.other_experiment(version.protocol, whole):
            yield (
                f"{who} cannot be analysed with the new ones, because {difference} differs. "
                "A report covers only the larger group."
            )
        else:
            parts = compatibility.changed_parts(version.protocol, whole)
            named = f", and the report names the differences: {', '.join(parts)}" if parts else ""
            yield f"{who} are pooled with the new ones{named}."
    first = used[0].protocol
    if any(change.what not in _HARMLESS_IN_A_PLAN for change in changes.in_plan(first, whole)):
        yield (
            f"The analysis plan of version {used[0].number} still counts. "
            "What you add to it is reported as exploratory."
        )
    yield from _losses(first, whole)
    if first.quality.exclude != whole.quality.exclude:
        yield "The new exclusion rules apply to everybody, and the report says that they were changed."


def _losses(old: Protocol, new: Protocol) -> Iterator[str]:
    before, after = old.outcomes(), new.outcomes()
    if lost := sorted({m.full_name for m in before.values() if not m.is_detail} - after.keys()):
        names = ", ".join(lost[:8])
        yield f"New testers will have no {names}, so those results rest on the earlier testers alone."
    planned = (name for name in old.analysis.primary if name in before)
    if primary := [name for name in planned if before[name].full_name not in after]:
        yield (
            f"The primary outcome {', '.join(primary)} is among them. Data is pooled by key: "
            "if you only renamed a step or question, give it its old key back, "
            "or no new tester counts towards the planned test."
        )
    if gone := sorted(_levels(old) - _levels(new)):
        yield (
            f"Nobody new gets the level {', '.join(gone)}, and it stays a condition of its own. If you only "
            "renamed it, give it its old key back and change its title, or one condition is split in two."
        )


def _levels(protocol: Protocol) -> set[str]:
    return {f"{level.key} of {factor.key}" for factor in protocol.factors for level in factor.levels}
