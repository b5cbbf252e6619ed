"""The admin site, and the helpers with which every app makes its pages."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.urls import URLPattern, URLResolver

from core.accounts import current_user, throttling
from core.background import health
from core.models import User


class _Site(admin.AdminSite):
    site_header = site_title = "studyplatform"
    site_url = None
    enable_nav_sidebar = False
    login_form = throttling.LoginForm

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        return super().each_context(request) | {"background_problem": health.background_problem}

    def get_urls(self) -> list[URLPattern | URLResolver]:
        # No model has a page "on the site", and this route looks up rows of any model for any account.
        return [url for url in super().get_urls() if getattr(url, "name", None) != "view_on_site"]


site = _Site()


@admin.register(User, site=site)
class _Accounts(UserAdmin):
    # Access comes from study membership, so Django's groups and permissions would only mislead.
    fieldsets = (
        (None, {"fields": ("username", "password", "first_name", "last_name", "email")}),
        ("Access", {"fields": ("is_active", "is_superuser")}),
    )
    list_display = ("username", "email", "is_active", "is_superuser")
    list_filter = ()

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.is_staff = True
        super().save_model(request, obj, form, change)


def admin_page(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """Require a signed-in researcher, who is passed to the view after the request."""

    @wraps(view)
    def with_user(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        with current_user.acting(request.user.pk):
            return cast(HttpResponse, view(request, request.user, **kwargs))

    return site.admin_view(with_user)


def render_page(
    request: HttpRequest, template: str, title: str, status: int = 200, **context: Any
) -> HttpResponse:
    context = {**site.each_context(request), "title": title, **context}
    return render(request, f"admin/{template}.html", context, status=status)
