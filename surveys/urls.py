"""The admin pages of the questionnaire library."""

from django.urls import include, path

from surveys import admin_views

_admin = [
    path("studies/<slug:slug>/library/", admin_views.library, name="library"),
    path("studies/<slug:slug>/library/change/", admin_views.change_library, name="change-library"),
]

urlpatterns = [
    path("admin/", include(_admin)),
]
