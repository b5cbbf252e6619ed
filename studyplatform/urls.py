from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import include, path
from django.views.defaults import server_error
from django.views.generic import RedirectView

from core.admin_pages.admin_site import site
from studyplatform.api import errors


def handler500(request: HttpRequest) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse(
            errors.body(500, "Something went wrong on the server. Its log has the details."), status=500
        )
    return server_error(request)


urlpatterns = [
    path("s/", include("studies.urls")),
    path("", include("catalogues.views")),
    path("", include("analysis.sharing.views")),
    path("api/v1/", include("studyplatform.api.urls")),
    path("admin/", include("studies.admin_urls")),
    path("admin/", include("surveys.admin_views")),
    path("admin/", include("analysis.admin_views")),
    path("admin/", include("analysis.coding.urls")),
    path("admin/", include("analysis.uploaded.views")),
    path("admin/", include("analysis.offline.views")),
    path("admin/", include("analysis.online.views")),
    path("admin/", include("experiments.views")),
    path("admin/", include("analysis.planning.views")),
    path("admin/", include("studyplatform.simulation.admin_views")),
    path("admin/", include("studyplatform.launch.views")),
    path("admin/", include("core.accounts.password_reset")),
    path("admin/", include("catalogues.admin_views")),
    path("admin/", include("core.admin_pages.views")),
    path("admin/", site.urls),
    path("", RedirectView.as_view(pattern_name="studies")),
]
