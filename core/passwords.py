"""Resetting a forgotten password by e-mail, with Django's own pages."""

from typing import Any

from django.contrib.auth import views
from django.core.exceptions import ValidationError
from django.urls import path, reverse_lazy

from core import throttling
from core.addresses import site_address

_AROUND = {"site_header": "studyplatform", "site_title": "studyplatform"}


class _Request(views.PasswordResetView):
    email_template_name = "admin/password_reset.txt"
    extra_context = _AROUND

    def form_valid(self, form: Any) -> Any:
        try:
            throttling.attempt(self.request, "reset", form.cleaned_data["email"], 3)
        except ValidationError as error:
            form.add_error("email", error)
            return self.form_invalid(form)
        self.extra_email_context = {"site_address": site_address(self.request)}
        return super().form_valid(form)


_done = {**_AROUND, "login_url": reverse_lazy("admin:login")}
urlpatterns = [
    path("password-reset/", _Request.as_view(), name="admin_password_reset"),
    path(
        "password-reset/sent/",
        views.PasswordResetDoneView.as_view(extra_context=_AROUND),
        name="password_reset_done",
    ),
    path(
        "password-reset/done/",
        views.PasswordResetCompleteView.as_view(extra_context=_done),
        name="password_reset_complete",
    ),
    path(
        "password-reset/<uidb64>/<token>/",
        views.PasswordResetConfirmView.as_view(extra_context=_AROUND),
        name="password_reset_confirm",
    ),
]
