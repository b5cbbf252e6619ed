"""Error responses, which have the same shape on every route."""

from collections.abc import Iterable
from typing import Any

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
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
_STATUSES = {ConflictError: 409, ChangedSecretError: 503}


class FieldError(BaseModel):
    field: str = Field(description="Its path, such as events[3].time. Empty for the whole request.")
    message: str


class Error(BaseModel):
    code: str = Field(description=f"One of {', '.join(CODES.values())}.")
    detail: str
    errors: list[FieldError]


def field_errors(problems: Iterable[Problem]) -> list[FieldError]:
    return [FieldError(field=path_of(at), message=sentence_end(message)) for at, message in problems]


def body(status: int, detail: str, problems: Iterable[Problem] = ()) -> dict[str, Any]:
    return Error(code=CODES[status], detail=detail, errors=field_errors(problems)).model_dump()


def handle(error: Exception, context: Any) -> Response | None:
    """Return the response to an exception, or None if it is unexpected. DRF calls this."""
    if isinstance(error, InputError):
        status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 400)
        problems = error.problems if isinstance(error, DocumentError) else []
        return Response(body(status, str(error), problems), status)
    if isinstance(error, RequestDataTooBig | TooManyFieldsSent | TooManyFilesSent):
        return Response(body(413, "The request is too large. Send less at a time."), 413)
    if isinstance(error, Http404):
        error = exceptions.NotFound("There is no such thing, or you are not on its team.")
    if (response := views.exception_handler(error, context)) is not None:
        response.data = body(response.status_code, str(response.data["detail"]))
    return response


@csrf_exempt
def no_route(request: HttpRequest) -> HttpResponse:
    """Answer an unknown route. Only a GET is redirected to add a slash, since a POST would lose its body."""
    message = "There is no such route."
    if resolve(f"{request.path}/").func is not no_route:
        if request.method == "GET":
            return HttpResponsePermanentRedirect(request.get_full_path(force_append_slash=True))
        message += " It ends with a slash."
    return JsonResponse(body(404, message), status=404)
