"""Remove one user from an experiment for good."""

import zlib
from collections.abc import Callable
from contextlib import nullcontext, suppress

from django.db import connection, transaction
from django.db.models import F

from catalogues import storage
from core.backups import ledger
from core.database import locks
from core.files import stored_files
from core.models import User
from core.registry import Registry
from core.tables import identifier
from experiments import hashing, lifecycle
from experiments.models import Experiment, ForgottenUser

COPIES: Registry[Callable[[Experiment], None]] = Registry("store of copies")
"""Each removes what it made of an experiment's data, inside the transaction that removes a user."""


def forget(experiment: Experiment, user_id: str) -> int:
    """Forget a user, and return how many events, or rows of an uploaded log, were deleted."""
    normalised_id = identifier(user_id.strip())
    person = hashing.Hasher(experiment).person(normalised_id if experiment.log else user_id)
    digest = hashing.across_experiments(normalised_id)
    ledger.record("forgotten", f"{experiment.salt}.{person}.{digest}")
    # A backup holds this lock, and must not get the row of the old log with the file of the new one.
    with locks.exclusive("migrate") if experiment.log else nullcontext():
        deleted = _remove(experiment.salt, person, digest)
    stored_files.sweep()
    return deleted


def _lock(salt: str, function: str) -> None:
    """Take the lock that batches share. With a row lock, a stream of them could keep forgetting waiting."""
    if connection.vendor == "postgresql":  # on SQLite, the transaction itself keeps other writers out
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {function}(%s)", [zlib.crc32(f"forgetting {salt}".encode())])


def _remove(salt: str, person: int, digest: str) -> int:
    with stored_files.Batch(lifecycle.folder(salt)) as batch, transaction.atomic():
        _lock(salt, "pg_advisory_xact_lock")
        experiment = Experiment.objects.select_for_update(no_key=True).filter(salt=salt).first()
        team = list(experiment.members.values_list("user", flat=True)) if experiment else []
        ForgottenUser.objects.get_or_create(
            salt=salt, person=person, defaults={"digest": digest, "team": team}
        )
        batch.keep()
        if experiment is None:
            return 0
        deleted = experiment.events.filter(person=person).delete()[0]
        deleted += _remove_from_log(experiment, person, batch.place)
        if deleted:
            Experiment.objects.filter(pk=experiment.pk).update(erasures=F("erasures") + 1)
            for remove in COPIES.values():
                remove(experiment)
        return deleted


def _remove_from_log(experiment: Experiment, person: int, folder: str) -> int:
    if experiment.log is None:
        return 0
    arrays = storage.load_arrays(experiment.log["file"])
    kept = arrays["person"] != person
    if not kept.all():
        stored_files.discard(experiment.log["file"])
        experiment.log["file"] = storage.save_arrays(folder, {k: a[..., kept] for k, a in arrays.items()})
        experiment.save(update_fields=["log"])
    return int((~kept).sum())


def forgotten_among(experiment: Experiment, people: set[int]) -> set[int]:
    """Return the `people` who are forgotten. No other can be until the caller's transaction ends."""
    _lock(experiment.salt, "pg_advisory_xact_lock_shared")
    rows = ForgottenUser.objects.filter(salt=experiment.salt, person__in=people)
    return set(rows.values_list("person", flat=True))


def digests_for(uploader: User | None) -> set[str]:
    """Return the users to leave out of a log. Other teams' do not count: their user 17 is somebody else."""
    rows = ForgottenUser.objects.values_list("digest", "salt", "team")
    if uploader is None or uploader.is_superuser:
        return {digest for digest, _, _ in rows}
    salts = set(Experiment.objects.open_to(uploader).values_list("salt", flat=True))
    return {digest for digest, salt, team in rows if salt in salts or uploader.pk in team}


def forget_again() -> None:
    """Forget, after a restore, the users whom the ledger lists."""
    known = set(ForgottenUser.objects.values_list("salt", "person"))
    for salt, person, digest in (key.split(".") for key in ledger.keys("forgotten")):
        if (salt, int(person)) not in known:
            with suppress(FileNotFoundError):  # a log that the backup lacks holds nobody
                _remove(salt, int(person), digest)
    stored_files.sweep()
