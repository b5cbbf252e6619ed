"""The admin pages of experiments. What their sites call is in the API."""

from django.urls import URLPattern, URLResolver, include, path

from experiments import views

_experiment = [
    path("", views.overview, name="experiment"),
    path("design/", views.edit, name="edit-experiment"),
    path("change/", views.change, name="change-experiment"),
]

_admin: list[URLPattern | URLResolver] = [
    path("experiments/", views.experiments, name="experiments"),
    path("new-experiment/", views.new, name="new-experiment"),
    path("experiments/<slug:slug>/", include(_experiment)),
]

urlpatterns = [
    path("admin/", include(_admin)),
]
