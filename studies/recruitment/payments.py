"""Setting Prolific's export against who finished here. Nothing of the file is stored."""

from dataclasses import dataclass, field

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


def _read(upload: Upload) -> tuple[dict[str, tuple[str, str, str]], list[str]]:
    """For each person: their id, status and standing."""
    table = Table(*upload, _COLUMNS)
    standings, order = {s: name for name, statuses in _STANDINGS.items() for s in statuses}, list(_STANDINGS)
    found: dict[str, tuple[str, str, str]] = {}
    for line, (cell, status) in table:
        if not (panel_id := identifier(cell)):
            raise table.error(line, "there is no participant id")
        if (standing := standings.get(plain(status))) is None:
            raise table.error(
                line, f"{status!r} is not a status of Prolific's, such as APPROVED or AWAITING REVIEW"
            )
        best = found.get(panel_id.casefold())
        if best is None or order.index(standing) < order.index(best[2]):
            found[panel_id.casefold()] = panel_id, status.upper(), standing
    if not found:
        raise InputError(f"{upload.name} holds no submission.")
    return found, table.warnings


def reconcile(study: Study, upload: Upload, wave: int | None = None) -> Reconciliation:
    """`wave` is the sitting that the file pays for; by default, the whole study."""
    listed, warnings = _read(upload)
    result, judged = Reconciliation(len(listed), warnings), verdicts.assess(study, Mode.LIVE)
    people = study.participants.filter(mode=Mode.LIVE, contact__source="prolific")
    if wave:
        sittings = Sitting.objects.filter(participant__in=people, wave=wave).exclude(finished_at=None)
        finished = set(sittings.values_list("participant", flat=True))
    else:
        finished = set(people.exclude(completed_at=None).values_list("pk", flat=True))
    matched = 0
    for person in people.as_of(clock.now()).select_related("contact").defer("plan").order_by("pk"):
        matched += (key := person.contact.identity.casefold()) in listed
        panel_id, status, standing = listed.pop(key, (person.contact.identity, "not in the file", "unpaid"))
        here = _describe(person, wave if person.pk in finished else None, judged[person.pk])
        case = Case(panel_id, status, here, person.public_id)
        if person.pk in finished:
            {"paid": result.paid, "waiting": result.to_approve}.get(standing, result.finished_unpaid).append(
                case
            )
        elif standing == "waiting":
            result.to_review.append(case)
        elif standing != "unpaid":
            (result.paid if person.state in _TURNED_AWAY else result.paid_without_data).append(case)
    for panel_id, status, standing in listed.values():
        if standing != "unpaid":
            group = result.to_review if standing == "waiting" else result.paid_without_data
            group.append(Case(panel_id, status, "No record: never began, or erased since"))
    if not matched:
        warnings.append("None of these ids belongs to a live tester here. Is it this study's export?")
    return result


def _describe(person: Participant, wave: int | None, verdict: verdicts.Verdict) -> str:
    state = State(person.state_now).label  # type: ignore[attr-defined]
    text = f"Finished wave {wave}" if wave else "Completed" if person.completed_at else str(state)
    if person.state == State.WITHDRAWN and (wave or person.completed_at):
        text += ", then withdrew"
    return text + f"; excluded from the results ({verdict.reason})" * bool(verdict.excluded_by)
