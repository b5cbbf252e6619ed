"""Checking a draft against the database before it is published."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from django.db.models import Exists, OuterRef

from catalogues import storage
from catalogues.models import Catalogue
from core.schema.problems import DocumentError
from core.schema.specs import Problem
from core.web import outbound
from studies.enrolment import headcount
from studies.models import Membership, Mode, Participant, ProtocolVersion, Study, UploadedList
from studies.protocol.checks import compatibility, draft_checks
from studies.protocol.document import Protocol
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
        if difference := compatibility.incomparable_difference(version.protocol, protocol):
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
