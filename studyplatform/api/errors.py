"""The one shape of every error."""

from typing import Any

from django.core import exceptions as django_errors
from django.http import Http404, HttpRequest, HttpResponse, HttpResponsePermanentRedirect, JsonResponse
from django.urls import resolve
from django.views.decorators.csrf import csrf_exempt
from pydantic import BaseModel, Field
from rest_framework import exceptions, views
from rest_framework.response import Response

from core.errors import ConflictError, InputError, sentence_end
from core.schema.problems import DocumentError, path_of
from core.schema.specs import Problem
from experiments.hashing import ChangedSecretError

CODES = {
    400: "invalid",
    401: "not_authenticated",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    409: "conflict",
    413: "too_large",
    415: "unsupported_media_type",
    429: "throttled",
    500: "server_error",
    503: "unavailable",
}


class FieldError(BaseModel):
    field: str = Field(description="Its path, such as events[3].time. Empty for the whole request.")
    message: str


class Error(BaseModel):
    code: str = Field(description=f"One of {', '.join(CODES.values())}.")
    detail: str
    errors: list[FieldError]


def of_fields(problems: list[Problem]) -> list[FieldError]:
    return [FieldError(field=path_of(each.location), message=sentence_end(each.message)) for each in problems]


def body(status: int, detail: str, problems: list[Problem] | None = None) -> dict[str, Any]:
    return Error(code=CODES[status], detail=detail, errors=of_fields(problems or [])).model_dump()


def handle(error: Exception, context: Any) -> Response | None:
    if isinstance(error, InputError):
        status = (
            409 if isinstance(error, ConflictError) else 503 if isinstance(error, ChangedSecretError) else 400
        )
        return Response(
            body(status, str(error), error.problems if isinstance(error, DocumentError) else []), status
        )
    if isinstance(
        error,
        django_errors.RequestDataTooBig | django_errors.TooManyFieldsSent | django_errors.TooManyFilesSent,
    ):
        return Response(body(413, "The request is too large. Send less at a time."), 413)
    if isinstance(error, Http404):
        error = exceptions.NotFound("There is no such thing, or you are not on its team.")
    if (response := views.exception_handler(error, context)) is not None:
        response.data = body(response.status_code, str(response.data["detail"]))
    return response


@csrf_exempt
def no_route(request: HttpRequest) -> HttpResponse:
    """A redirect would turn a POST into a GET, and lose what it carried."""
    lacks_slash = resolve(f"{request.path}/").func is not no_route
    if lacks_slash and request.method == "GET":
        return HttpResponsePermanentRedirect(request.get_full_path(force_append_slash=True))
    return JsonResponse(
        body(404, "There is no such route." + " It ends with a slash." * lacks_slash), status=404
    )
