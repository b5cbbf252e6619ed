from typing import Any, cast
from uuid import UUID

from django.db.models import QuerySet
from django.http import FileResponse
from django.urls import path
from rest_framework import mixins, status, viewsets
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import DefaultRouter
from rest_framework.serializers import BaseSerializer

from analysis import outputs
from analysis.models import Output
from core.models import User
from studies.models import Study
from studyplatform.api.serializers import OutputSerializer, StudyDetailSerializer, StudySerializer


def _visible_studies(request: Request) -> QuerySet[Study]:
    return Study.objects.readable_by(cast(User, request.user))


class _Studies(viewsets.ReadOnlyModelViewSet[Study]):
    lookup_field = "slug"

    def get_queryset(self) -> QuerySet[Study]:
        return _visible_studies(self.request).select_related("version").order_by("slug")

    def get_serializer_class(self) -> type[StudySerializer]:
        return StudyDetailSerializer if self.detail else StudySerializer


class _AnyAccept(DefaultContentNegotiation):
    """A client may ask for a file by its own type, such as text/html; errors are still JSON."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class _Outputs(mixins.CreateModelMixin, viewsets.ReadOnlyModelViewSet[Output]):
    kind: str
    serializer_class = OutputSerializer
    content_negotiation_class = _AnyAccept

    def get_queryset(self) -> QuerySet[Output]:
        studies = _visible_studies(self.request)
        if slug := self.request.query_params.get("study"):
            studies = studies.filter(slug=slug)
        return Output.objects.filter(kind=self.kind, study__in=studies).select_related("job", "study")

    def create(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        response = super().create(request, *args, **kwargs)
        response.status_code = status.HTTP_202_ACCEPTED
        return response

    def perform_create(self, serializer: BaseSerializer[Output]) -> None:
        serializer.save(kind=self.kind)

    def file(self, request: Request, pk: UUID, name: str) -> FileResponse:
        return outputs.download(self.get_object(), name, cast(User, request.user))


class _Reports(_Outputs):
    kind = Output.Kind.REPORT


class _Exports(_Outputs):
    kind = Output.Kind.EXPORT


_router = DefaultRouter()
_router.include_format_suffixes = False
_router.register("studies", _Studies, "api-study")
_router.register("reports", _Reports, "api-report")
_router.register("exports", _Exports, "api-export")

urlpatterns = [
    *_router.urls,
    path("reports/<uuid:pk>/files/<str:name>", _Reports.as_view({"get": "file"}), name="api-report-file"),
    path("exports/<uuid:pk>/files/<str:name>", _Exports.as_view({"get": "file"}), name="api-export-file"),
]
