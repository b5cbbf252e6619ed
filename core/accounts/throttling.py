"""Limits on guessing passwords, and on asking for mail. They are rows, so all web processes share them."""

import logging
from datetime import timedelta
from typing import Any

from django import forms
from django.contrib.admin.forms import AdminAuthenticationForm
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from core.models import Attempt
from core.web.addresses import client_address

logger = logging.getLogger(__name__)

_WINDOW = timedelta(minutes=15)
_REFUSAL = "There were too many tries. Wait 15 minutes."


def attempt(request: HttpRequest, purpose: str, name: str, max_tries: int) -> list[int]:
    """Count a try for this name and return the ids of its rows, or refuse it.

    One address gets `max_tries` tries at a name. From anywhere, or at any name, the limit is five times that,
    so that a stranger at one address cannot lock an account.
    """
    address, name = client_address(request), name.casefold()
    limits = {f"{address} {name}": max_tries, f"any {name}": 5 * max_tries}
    if address:
        limits[address] = 5 * max_tries
    limits = {salted_hmac(purpose, key, algorithm="sha256").hexdigest(): n for key, n in limits.items()}
    Attempt.objects.filter(at__lt=timezone.now() - _WINDOW).delete()
    # Written first, so that tries at the same moment see each other.
    rows = [Attempt.objects.create(key=key).pk for key in limits]
    if any(Attempt.objects.filter(key=key).count() > limit for key, limit in limits.items()):
        Attempt.objects.filter(pk__in=rows).delete()
        logger.warning("There were too many tries: %s.", purpose)
        raise forms.ValidationError(_REFUSAL)
    return rows


class LoginForm(AdminAuthenticationForm):
    def clean(self) -> dict[str, Any]:
        rows = attempt(self.request, "login", self.cleaned_data.get("username", ""), 10)  # type: ignore[arg-type]
        cleaned = super().clean()
        if self.user_cache:
            Attempt.objects.filter(pk__in=rows).delete()
        return cleaned
