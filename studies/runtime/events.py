"""What the page's script notices, sent in batches and with the submit. Sending it again is harmless."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any, NamedTuple

from django.db import IntegrityError, transaction
from django.http import QueryDict
from pydantic import Field, TypeAdapter, ValidationError

from core.database import prepared
from core.tables.cells import storable
from studies.models import Event, Visit
from studies.steps.base import StepType

MAX_PER_REQUEST = 500
MAX_PER_VISIT = 5_000

ACTIONS = ("select", "unselect", "rate", "place", "control", "open", "click")
"""What a tester does. A prototype's own events, whose kinds begin with `app:`, are actions too."""
_NOTICED = ("load", "hide", "show", "viewport", "seen", "view", "dwell", "close", "change")

_Count = Annotated[int, Field(ge=0, lt=2**31)]
_Text = Annotated[str, Field(max_length=200)]


class _Sent(NamedTuple):
    page_load: _Count
    sequence: _Count
    kind: Annotated[str, Field(pattern=rf"^({'|'.join(ACTIONS + _NOTICED)}|app:[A-Za-z0-9_.-]{{1,28}})$")]
    item: _Text
    milliseconds: _Count
    value: _Text = ""
    list_number: Annotated[int, Field(ge=1, lt=2**15)] | None = None


_ONE = TypeAdapter(_Sent)


def _read(posted: Mapping[str, Any]) -> Iterator[_Sent]:
    """One faulty event costs no other."""
    try:
        batch = json.loads(posted.get("_events") or "[]")
    except (ValueError, RecursionError):
        return
    for each in batch[:MAX_PER_REQUEST] if isinstance(batch, list) else ():
        with suppress(ValidationError, TypeError):
            yield _ONE.validate_python([storable(part) if isinstance(part, str) else part for part in each])


def store(visit: Visit, posted: Mapping[str, Any], now: datetime) -> None:
    rows = (Event(visit_id=visit.pk, received_at=now, **sent._asdict()) for sent in _read(posted))
    prepared.insert_new(*rows)


def store_batch(visit: Visit, posted: Mapping[str, Any], now: datetime) -> None:
    with suppress(IntegrityError), transaction.atomic():  # the tester may be erased at this very moment
        if visit.events.count() < MAX_PER_VISIT:
            store(visit, posted, now)


def keep_draft(step: StepType[Any], posted: QueryDict) -> None:
    """Ratings and places that are not sent yet, so that they are there in another browser too."""
    if step.keeps_drafts and not step.is_outdated(posted) and not step.is_over:
        form = step.form(None)
        draft = {name: posted[name] for name, field in form.fields.items() if _fits(field, posted.get(name))}
        # Added to, since an older tab knows less.
        if not draft.items() <= (kept := step.visit.draft or {}).items():
            Visit.objects.filter(pk=step.visit.pk, submitted_at=None).update(draft=kept | draft)


def _fits(field: Any, answer: object) -> bool:
    return bool(answer) and field.valid_value(answer)
