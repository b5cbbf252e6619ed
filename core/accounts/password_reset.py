"""Resetting a forgotten password by e-mail, with Django's own pages."""

import logging
import secrets
from datetime import timedelta
from typing import Any

from celery import shared_task
from django.contrib import messages
from django.contrib.auth import views
from django.contrib.auth.tokens import default_token_generator
from django.core.exceptions import ValidationError
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse_lazy
from django.utils.http import urlsafe_base64_encode

from core import clock
from core.accounts import throttling
from core.mail import pace, refusals, smtp
from core.models import PasswordReset
from core.web.addresses import site_address
from core.web.outbound import OutboundError

logger = logging.getLogger(__name__)

_PAGE_CONTEXT = {"site_header": "studyplatform", "site_title": "studyplatform"}
_RETRY, _GIVE_UP_AFTER = timedelta(minutes=10), timedelta(days=3)


class _RequestView(views.PasswordResetView):
    extra_context = _PAGE_CONTEXT

    def form_valid(self, form: Any) -> Any:
        try:
            throttling.attempt(self.request, "reset", form.cleaned_data["email"], 3)
        except ValidationError as error:
            form.add_error("email", error)
            return self.form_invalid(form)
        # Decided before sending, so that the page does not show whether the address has an account.
        if pace.current().reason:
            messages.warning(
                self.request,
                "Mail is held up just now. Your message will go once the mail server accepts it.",
            )
        for user in form.get_users(form.cleaned_data["email"]):
            now = clock.now()
            state = {"site_address": site_address(self.request), "asked_at": now, "due_at": now}
            _send(PasswordReset.objects.update_or_create(user=user, defaults=state)[0])
        return redirect(self.get_success_url())


def send_due() -> None:
    """Try again the messages that the mail server did not take when they were asked for."""
    for reset in PasswordReset.objects.filter(due_at__lte=clock.now()).select_related("user"):
        _send(reset)


def _send(reset: PasswordReset) -> None:
    row, user = PasswordReset.objects.filter(pk=reset.pk), reset.user
    # The claim lapses, so a process that dies here only delays the message.
    if not row.filter(due_at=reset.due_at).update(due_at=clock.now() + _RETRY):
        return
    context = {
        "user": user,
        "site_address": reset.site_address,
        "uid": urlsafe_base64_encode(str(user.pk).encode()),
        "token": default_token_generator.make_token(user),
    }
    body = render_to_string("admin/password_reset.txt", context)
    try:
        smtp.send(secrets.token_hex(16), user.email, "Reset your studyplatform password", body, {})
    except (OutboundError, smtp.UnconfirmedError) as error:  # a second copy does no harm
        may_pass = not isinstance(error, OutboundError) or error.may_pass
        if may_pass and clock.now() < reset.asked_at + _GIVE_UP_AFTER:
            return
        cause = refusals.without_addresses(str(error))
        logger.error("The password reset of account %s was not sent, because %s.", user.pk, cause)
    row.delete()


_task = shared_task(name="studyplatform.send_password_resets")(send_due)

_complete_context = {**_PAGE_CONTEXT, "login_url": reverse_lazy("admin:login")}
request_reset = _RequestView.as_view()
sent = views.PasswordResetDoneView.as_view(extra_context=_PAGE_CONTEXT)
confirm = views.PasswordResetConfirmView.as_view(extra_context=_PAGE_CONTEXT)
complete = views.PasswordResetCompleteView.as_view(extra_context=_complete_context)
