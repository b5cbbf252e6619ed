"""Comparing Prolific's export with who finished here. Nothing of the file is stored."""

from dataclasses import dataclass, field
from typing import NamedTuple

from core import clock
from core.errors import InputError
from core.tables import Table, identifier, plain
from core.tables.uploads import Upload
from studies.models import Mode, Participant, Sitting, State, Study
from studies.quality import verdicts

GROUPS = {
    "to_approve": ("To approve", "They finished here and are awaiting review."),
    "finished_unpaid": (
        "Finished but not paid",
        "Their data is here, but Prolific will not pay them in full as things stand.",
    ),
    "paid_without_data": ("Paid without finishing", "Prolific paid them, but they did not finish here."),
    "to_review": (
        "Awaiting review without finishing",
        "Decide on each. Those screened out are usually paid.",
    ),
}

_COLUMNS = {"id": ["Participant id", "PROLIFIC_PID", "Prolific id"], "status": ["Status"]}
# Best first: somebody who returned one submission may have been paid for another.
_STANDINGS = {
    "paid": ("approved",),
    "waiting": ("awaitingreview",),
    "part": ("partiallyapproved", "screenedout"),
    "unpaid": ("returned", "timedout", "rejected", "active", "reserved", "unknown"),
}
_TURNED_AWAY = (State.SCREENED_OUT, State.OVER_QUOTA)


@dataclass(frozen=True)
class Case:
    panel_id: str
    on_prolific: str
    here: str
    participant: str = ""


@dataclass
class Reconciliation:
    submissions: int
    warnings: list[str]
    to_approve: list[Case] = field(default_factory=list)
    """Finished here, and awaiting review."""
    finished_unpaid: list[Case] = field(default_factory=list)
    """Finished here, but paid in part, returned, timed out, rejected, still active or not in the file."""
    paid_without_data: list[Case] = field(default_factory=list)
    to_review: list[Case] = field(default_factory=list)
    """Awaiting review, but not finished here."""
    paid: list[Case] = field(default_factory=list)
    """Finished or turned away here, and paid."""

    def add(
        self, case: Case, standing: str, has_finished: bool = False, was_turned_away: bool = False
    ) -> None:
        """Put a case in its group. Somebody who neither finished nor was paid is in none."""
        if has_finished:
            groups = {"paid": self.paid, "waiting": self.to_approve}
            groups.get(standing, self.finished_unpaid).append(case)
        elif standing == "waiting":
            self.to_review.append(case)
        elif standing != "unpaid":
            group = self.paid if was_turned_away else self.paid_without_data
            group.append(case)


class _Submission(NamedTuple):
    panel_id: str
    status: str
    standing: str
    """A key of `_STANDINGS`."""


def _read(upload: Upload) -> tuple[dict[str, _Submission], list[str]]:
    """Return each person's best submission by their case-folded id, and warnings about the file."""
    table, order = Table(*upload, _COLUMNS), list(_STANDINGS)
    standings = {status: name for name, statuses in _STANDINGS.items() for status in statuses}
    submissions: dict[str, _Submission] = {}
    for line, (cell, status) in table:
        if not (panel_id := identifier(cell)):
            raise table.error(line, "there is no participant id")
        if (standing := standings.get(plain(status))) is None:
            cause = f"{status!r} is not a status of Prolific's, such as APPROVED or AWAITING REVIEW"
            raise table.error(line, cause)
        best = submissions.get(panel_id.casefold())
        if best is None or order.index(standing) < order.index(best.standing):
            submissions[panel_id.casefold()] = _Submission(panel_id, status.upper(), standing)
    if not submissions:
        raise InputError(f"{upload.name} holds no submission.")
    return submissions, table.warnings


def reconcile(study: Study, upload: Upload, wave: int | None = None) -> Reconciliation:
    """Group testers by whether they finished and were paid, for one wave or else the whole study."""
    listed, warnings = _read(upload)
    result, verdict_of = Reconciliation(len(listed), warnings), verdicts.assess(study, Mode.LIVE)
    people = study.participants.filter(mode=Mode.LIVE, contact__source="prolific")
    if wave:
        sittings = Sitting.objects.filter(participant__in=people, wave=wave).exclude(finished_at=None)
        finished = set(sittings.values_list("participant", flat=True))
    else:
        finished = set(people.exclude(completed_at=None).values_list("pk", flat=True))
    unmatched = dict(listed)
    for person in people.as_of(clock.now()).select_related("contact").defer("plan").order_by("pk"):
        identity, has_finished = person.contact.identity, person.pk in finished
        panel_id, status, standing = unmatched.pop(
            identity.casefold(), (identity, "not in the file", "unpaid")
        )
        here = _describe(person, wave if has_finished else None, verdict_of[person.pk])
        case = Case(panel_id, status, here, person.public_id)
        result.add(case, standing, has_finished, was_turned_away=person.state in _TURNED_AWAY)
    for panel_id, status, standing in unmatched.values():
        result.add(Case(panel_id, status, "No record: never began, or erased since"), standing)
    if len(unmatched) == len(listed):
        warnings.append("None of these ids belongs to a live tester here. Is it this study's export?")
    return result


def _describe(person: Participant, wave: int | None, verdict: verdicts.Verdict) -> str:
    state = State(person.state_now).label  # type: ignore[attr-defined]
    text = f"Finished wave {wave}" if wave else "Completed" if person.completed_at else str(state)
    if person.state == State.WITHDRAWN and (wave or person.completed_at):
        text += ", then withdrew"
    return f"{text}; excluded from the results ({verdict.reason})" if verdict.excluded_by else text
