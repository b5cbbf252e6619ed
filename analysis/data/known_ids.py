"""What to mask in a study's comments: its codes, and its testers' ids, also once those are erased."""

from collections.abc import Iterator

from django.db.models import QuerySet
from django.utils.crypto import salted_hmac

from analysis.data import shareable_fields
from analysis.models import RetiredId
from analysis.qualitative.masking import Masker
from studies.models import Contact, Study


def _digest(study_id: int, identity: str) -> str:
    return salted_hmac("retired id", f"{study_id} {identity.casefold()}", algorithm="sha256").hexdigest()[:32]


def _ids(contacts: QuerySet[Contact]) -> Iterator[tuple[int, str]]:
    rows = contacts.values_list("study", "identity", "participant__public_id")
    return ((study_id, identity) for study_id, identity, reference in rows if identity != reference)


def retire(contacts: QuerySet[Contact]) -> None:
    """Keep what is needed to mask these ids, which are about to be erased."""
    rows = [RetiredId(study_id=study_id, digest=_digest(study_id, name)) for study_id, name in _ids(contacts)]
    RetiredId.objects.bulk_create(rows, ignore_conflicts=True)


def masker_of(study: Study) -> Masker:
    """Return a masker for the study's codes and for the ids of its present and erased testers."""
    # Contacts are read first, so an id that is retired between the two queries is in both, not in neither.
    ids = [identity for _, identity in _ids(study.contacts.all())]
    retired = set(RetiredId.objects.filter(study=study).values_list("digest", flat=True))
    protocols = [version.protocol for version in study.versions.all()]
    return Masker(
        ids,
        {
            code
            for protocol in protocols
            for code in shareable_fields.codes(protocol) | shareable_fields.vouchers(protocol)
        },
        (lambda word: _digest(study.pk, word) in retired) if retired else None,
    )
