"""A tag that tells researchers about their study's mail that has not gone yet."""

import math
from typing import Any

from django import template
from django.conf import settings

from core import clock
from core.mail import pace as mail_pace
from core.mail import smtp
from studies.models import Delivery, Study

register = template.Library()


@register.inclusion_tag("admin/study/mail_wait.html")
def mail_wait(study: Study) -> dict[str, Any]:
    """Show how many of the study's messages wait, why, and for how long."""
    now, pace = clock.now(), mail_pace.current()
    due = Delivery.objects.filter(status=Delivery.Status.WAITING, due_at__lte=now).exclude(
        kind=Delivery.Kind.CREDIT
    )
    return {
        "count": 0 if smtp.goes_to_files() else due.filter(study=study).count(),
        "reason": pace.reason,
        "paused_until": max(pace.paused_until or now, now),
        "rate": settings.EMAILS_PER_MINUTE,
        # Other studies' mail shares the pace.
        "minutes": math.ceil(due.count() / settings.EMAILS_PER_MINUTE),
    }
