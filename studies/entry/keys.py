"""Personal links. They are derived from the secret key, so none is stored and erasure ends them."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, lru_cache

from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac

from studies import versions
from studies.models import Participant


class Trust(StrEnum):
    """How sure it is that a request comes from the participant whom it names."""

    OWN = "own"
    GUEST = "guest"
    """A guest knows an id that others may know too. They may go on, but not withdraw, read or erase."""
    STRANGER = "stranger"
    """A stranger knows an id that proves too little. They get the completion code, and nothing else."""


@dataclass(frozen=True)
class KnownTester:
    """A participant, and how sure we are that this is them."""

    participant: Participant
    slug: str
    trust: Trust = Trust.OWN

    @property
    def is_own(self) -> bool:
        return self.trust == Trust.OWN

    @property
    def key(self) -> str:
        return _key(self.participant.public_id, self.trust)

    @cached_property
    def rights_path(self) -> str:
        has_page = self.trust != Trust.STRANGER and not self.participant.is_erased
        return f"{_rights_folder(self.slug)}{self.key}/" if has_page else ""

    @property
    def return_path(self) -> str:
        return reverse("come-back", args=[self.slug, self.key])


@lru_cache(maxsize=1_000)
def _rights_folder(slug: str) -> str:
    """Return the address that personal keys are appended to. It is cached, since every page links there."""
    return reverse("your-data", args=[slug, "key"]).removesuffix("key/")


def _key(public_id: str, trust: Trust) -> str:
    proof = salted_hmac("personal link", f"{public_id}/{trust}", algorithm="sha256").hexdigest()[:32]
    return f"{public_id}-{proof}"


def trust_of(key: str) -> Trust | None:
    """Return what a key allows, or None if it is not one of ours. Its tester may have been erased."""
    public_id = key.partition("-")[0]
    for trust in (Trust.OWN, Trust.GUEST):
        if constant_time_compare(key, _key(public_id, trust)):
            return trust
    return None


def holder(slug: str, key: str) -> KnownTester | None:
    """Return the tester whose personal key this is, or None if it does not work."""
    if (trust := trust_of(key)) is None:
        return None
    people = Participant.objects.filter(study__slug=slug, is_erased=False)
    participant = people.filter(public_id=key.partition("-")[0]).first()
    if participant is None:
        return None
    if trust == Trust.GUEST and versions.load(participant.version_id).source.needs_invitation:
        return None  # it came from a used invitation, which proves nothing
    return KnownTester(participant, slug, trust)
