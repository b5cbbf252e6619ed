"""The root of all routes. Each app lists its own in its `urls.py`."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import include, path
from django.views.defaults import server_error
from django.views.generic import RedirectView

from studyplatform.api import errors
from studyplatform.launch import views as launch
from studyplatform.simulation import admin_views as simulation


def handler500(request: HttpRequest) -> HttpResponse:
    if request.path.startswith("/api/"):
        message = "Something went wrong on the server. Its log has the details."
        return JsonResponse(errors.body(500, message), status=500)
    return server_error(request)


urlpatterns = [
    path("", include("studies.urls")),
    path("", include("catalogues.urls")),
    path("", include("surveys.urls")),
    path("", include("analysis.urls")),
    path("", include("experiments.urls")),
    path("api/v1/", include("studyplatform.api.urls")),
    path("admin/studies/<slug:slug>/simulate/", simulation.simulate, name="simulate"),
    path("admin/studies/<slug:slug>/launch-check/", launch.launch_check, name="launch-check"),
    # This comes after the other apps, because Django's admin answers every address that is left.
    path("", include("core.urls")),
    path("", RedirectView.as_view(pattern_name="studies")),
]
