"""Replacing a fixed recommender's lists, in the draft and in a new version."""

from collections.abc import Iterator
from typing import Any

from core.accounts import current_user
from core.errors import InputError
from core.schema.specs import suggestion
from core.tables.uploads import Upload
from studies import audit, lineage
from studies.enrolment import admission
from studies.lists import uploaded_lists
from studies.models import Mode, Slate, Study, UploadedList
from studies.protocol import parsing, yaml_format
from studies.protocol.checks import list_checks
from studies.protocol.document import Protocol
from studies.protocol.fixed_lists import FixedList
from studies.versioning import drafts, publish_checks, publishing
from studies.versioning.history import History


def takers(study: Study) -> list[str]:
    """Return the keys of the draft's recommenders that take uploaded lists."""
    return [spec.key for spec in study.draft_protocol().recommenders if spec.takes_uploads]


def counts(study: Study) -> dict[str, tuple[int, int]]:
    """Return how many lists the draft has for conditions and for people, by their recommender."""
    protocol, published = study.draft_protocol(), lineage.pending(study).reversed()
    shared = [each.recommender for each in protocol.lists]
    return {
        key: (
            shared.count(key),
            study.uploaded_lists.filter(
                recommender=published.key("recommender", key), edition=protocol.personal_lists.get(key, 1)
            ).count(),
        )
        for key in [*takers(study), *shared]
    }


def replace(study: Study, recommender: str, upload: Upload, publish: bool = True) -> list[str]:
    """Replace the recommender's lists with those in the upload. Return a summary, and then any notes.

    With `publish`, a published study gets a new version that differs from the last in these lists alone.
    """
    if recommender not in (known := takers(study)):
        raise InputError(
            f"The study has no fixed recommender called {recommender!r}; {suggestion(recommender, known)}"
        )
    revision, table = study.revision, uploaded_lists.read(study, recommender, upload)
    with admission.locked(study.pk):
        edition = _store(study, revision, recommender, table.shared, table.personal)
        if study.version and publish:
            return [*table.notes, *_publish(study, recommender, table.shared, edition)]
    is_waiting = study.version and publishing.has_changes(study)
    return table.notes + (["Publish the draft to give new testers these lists."] if is_waiting else [])


def remove(study: Study, recommender: str) -> None:
    """Take a recommender's lists out of the draft."""
    if recommender not in (known := counts(study)):
        raise InputError(f"The draft has no lists for {recommender!r}; {suggestion(recommender, known)}")
    with admission.locked(study.pk):
        _store(study, study.revision, recommender, [], [])


def _with_lists(protocol: Protocol, key: str, lists: list[FixedList], edition: int) -> dict[str, Any]:
    kept = [each for each in protocol.lists if each.recommender != key]
    editions = protocol.personal_lists | {key: edition}
    return protocol.model_dump() | {
        "lists": [each.model_dump() for each in sorted([*kept, *lists], key=lambda each: each.recommender)],
        "personal_lists": {name: number for name, number in editions.items() if number > 1},
    }


def _store(
    study: Study, revision: int, key: str, shared: list[FixedList], personal: list[UploadedList]
) -> int:
    """Save the lists in the draft, and return the edition of those for people."""
    study.refresh_from_db()
    edition = _store_personal(study, key, personal)
    document = _with_lists(study.draft_protocol(), key, shared, edition)
    if len(yaml_format.dump(parsing.parse(document)).encode()) > yaml_format.MAX_BYTES:
        raise InputError(
            f"These lists would make the design larger than {yaml_format.MAX_BYTES >> 20} MB. "
            "Leave out the items that are too far down to be shown."
        )
    drafts.save_draft(study, document, revision)
    detail = f"{key}: {len(shared)} for conditions or everybody, and {len(personal)} for people"
    audit.record(study.pk, audit.Action.LISTS, detail)
    return edition


def _store_personal(study: Study, key: str, rows: list[UploadedList]) -> int:
    """Store people's lists under the published keys, as a new edition if they change what testers get."""
    draft, pending = study.draft_protocol(), lineage.pending(study)
    published = pending.reversed()
    name, edition = published.key("recommender", key), draft.personal_lists.get(key, 1)
    for row in rows:
        levels, row.recommender, row.levels = row.levels, name, published.levels(row.levels)
        if (pending.key("recommender", name), pending.levels(row.levels)) != (key, levels):
            raise InputError("The draft gives an old key to a new part. Publish it before you upload these.")
    stored = study.uploaded_lists.filter(recommender=name)
    versions = lineage.carried(list(study.versions.all()), draft).values()
    in_use = {each.protocol.personal_lists.get(key, 1) for each in versions}
    if edition in in_use and _changes_the_treatment(study, key, list(stored.filter(edition=edition)), rows):
        edition = max(in_use) + 1
    stored.filter(edition=edition).delete()
    for row in rows:
        row.edition = edition
    UploadedList.objects.bulk_create(rows, batch_size=500)
    return edition


def _changes_the_treatment(study: Study, key: str, old: list[UploadedList], new: list[UploadedList]) -> bool:
    """Return whether these lists for people do more than add people, after live testers have seen lists.

    Lists for a later sitting are computed while the study runs, so they must reach those who have started.
    """
    before, after = (
        {(row.person, *sorted(row.levels.items())): row.entries for row in rows} for rows in (old, new)
    )
    if bool(old) == bool(new) and all(
        before.get(person, entries) == entries for person, entries in after.items()
    ):
        return False
    if any(wave > 1 and used == key for used, _, wave in _demands(study)):
        return False
    shown = Slate.objects.filter(visit__participant__study=study, visit__participant__mode=Mode.LIVE)
    return shown.exclude(recommender="").exists()


def _demands(study: Study) -> Iterator[tuple[str, dict[str, str], int]]:
    """Yield where the newest version uses fixed lists, under the draft's keys."""
    version = study.published()
    return list_checks.demands(lineage.carried([version], study.draft_protocol())[version].protocol)


def _publish(study: Study, key: str, shared: list[FixedList], edition: int) -> Iterator[str]:
    """Give the newest version these lists, and yield what the researcher should know."""
    newest, published = study.published().protocol, lineage.pending(study).reversed()
    name = published.key("recommender", key)
    lists = [
        each.model_copy(update={"recommender": name, "levels": published.levels(each.levels)})
        for each in shared
    ]
    protocol = parsing.parse(_with_lists(newest, name, lists, edition))
    if protocol == newest:
        return
    if problems := publish_checks.problems(protocol):
        yield f"The lists are only in the draft. In the published study, {problems[0].message}."
        return
    version = publishing.amend(study, protocol, current_user.current())
    yield f"New testers get them in version {version.number}. Those who have started keep their lists."
    yield from (change.sentence for change in History(study).changes_in(version.number))
