"""The admin pages of jobs, API tokens and password resets, and Django's own."""

from django.urls import URLPattern, URLResolver, include, path

from core.accounts import password_reset
from core.admin_pages import views
from core.admin_pages.admin_site import site

_admin: list[URLPattern | URLResolver] = [
    path("password-reset/", password_reset.request_reset, name="admin_password_reset"),
    path("password-reset/sent/", password_reset.sent, name="password_reset_done"),
    path("password-reset/done/", password_reset.complete, name="password_reset_complete"),
    path("password-reset/<uidb64>/<token>/", password_reset.confirm, name="password_reset_confirm"),
    path("jobs/<uuid:job_id>/", views.job_page, name="job"),
    path("jobs/<uuid:job_id>/progress/", views.job_progress, name="job-progress"),
    path("tokens/", views.tokens, name="tokens"),
    path("tokens/<int:token_id>/revoke/", views.revoke_token, name="revoke-token"),
    path("", site.urls),
]

urlpatterns = [
    path("admin/", include(_admin)),
]
