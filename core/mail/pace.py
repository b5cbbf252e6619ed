"""How fast mail may leave, and the pause after a refusal. One row holds both, so all workers share them."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction

from core import clock
from core.models import MailPace

logger = logging.getLogger(__name__)

# A server never says when its limit ends, so one message tries again after each pause.
_FIRST_PAUSE, _LONGEST_PAUSE = timedelta(minutes=1), timedelta(minutes=15)
_UNEXPLAINED_BEFORE_PAUSE = 3


def current() -> MailPace:
    return MailPace.objects.first() or MailPace()


def is_paused(pace: MailPace) -> bool:
    return pace.paused_until is not None and pace.paused_until > clock.now()


def has_room(pace: MailPace) -> bool:
    """Tell whether a message of a batch may go now."""
    now, rate = clock.now().timestamp(), settings.EMAILS_PER_MINUTE
    ages = [abs(now - sent) for sent in pace.recent]
    # Deliveries run every ten seconds. Each run takes a sixth of the minute's messages, to spread them out.
    return (
        not is_paused(pace)
        and sum(age < 60 for age in ages) < rate
        and sum(age < 9 for age in ages) < math.ceil(rate / 6)
    )


@contextmanager
def _changing() -> Iterator[MailPace]:
    with transaction.atomic():
        pace, _ = MailPace.objects.select_for_update().get_or_create(pk=1)
        yield pace
        pace.save()


def count_message(only_if_room: bool) -> bool:
    """Count a message that is about to be sent. Return False, and count nothing, if it has to wait."""
    with _changing() as pace:
        if only_if_room and not has_room(pace):
            return False
        now = clock.now().timestamp()
        pace.recent = [sent for sent in pace.recent if abs(now - sent) < 60] + [now]
    return True


def pause(reason: str) -> datetime:
    """Hold back all batches, for longer with each refusal in a row. Return the end of the pause."""
    with _changing() as pace:
        if pace.paused_until is None or not is_paused(pace):
            pace.pause = min(2 * pace.pause or _FIRST_PAUSE, _LONGEST_PAUSE)
            pace.paused_until = clock.now() + pace.pause
            logger.warning("Mail is paused for %s, because %s.", pace.pause, reason)
        pace.reason = reason
        return pace.paused_until


def note_unexplained_refusal(reason: str) -> None:
    """Count a refusal, and pause after several in a row: they are probably a limit in unknown words."""
    with _changing() as pace:
        pace.unexplained += 1
    if pace.unexplained >= _UNEXPLAINED_BEFORE_PAUSE:
        pause(reason)


def note_accepted() -> None:
    MailPace.objects.update(paused_until=None, pause=timedelta(0), reason="", unexplained=0)
