"""Turn a site's user id into a keyed hash, and that into an arm."""

import hmac
from bisect import bisect_right
from itertools import accumulate

from django.utils.crypto import salted_hmac

from core.errors import InputError
from experiments.models import Experiment


class ChangedSecretError(InputError):
    def __init__(self) -> None:
        super().__init__(
            "This server’s secret key is not the one with which the experiment began, "
            "so it would take every user for a new one. Its operator must put that key back."
        )


class Hasher:
    """Hashes ids with the installation's secret and the experiment's salt, so the database reveals none."""

    def __init__(self, experiment: Experiment) -> None:
        self._key = salted_hmac("experiments", experiment.salt, algorithm="sha256").digest()
        self.check = hmac.digest(self._key, b"check", "sha256").hex()[:16]
        if experiment.key_check not in ("", self.check):
            raise ChangedSecretError

    def _number(self, purpose: bytes, text: str) -> int:
        return int.from_bytes(hmac.digest(self._key, purpose + text.encode(), "sha256")[:8], signed=True)

    def person(self, user_id: str) -> int:
        return self._number(b"user ", user_id)

    def event(self, event_id: str) -> int:
        return self._number(b"event ", event_id)


def across_experiments(user_id: str) -> str:
    """Return a hash that is the same in every experiment. It is stored only for forgotten users."""
    return salted_hmac("forgotten user", user_id, algorithm="sha256").hexdigest()[:32]


# A hash's two halves are independent draws, so letting more users in moves nobody between arms.


def is_let_in(person: int, percent: float) -> bool:
    return (person >> 32) % 2**32 < percent / 100 * 2**32


def arm_of(person: int, weights: list[float]) -> int:
    ends = list(accumulate(weights))
    return bisect_right(ends, person % 2**32 / 2**32 * ends[-1])
