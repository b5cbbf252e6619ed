"""What every endpoint shares. One decorator both checks a request and describes it in the schema."""

import re
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Annotated, Any, TypeVar, cast, get_args, get_origin

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.core.files.uploadedfile import UploadedFile
from django.http import QueryDict
from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    GetPydanticSchema,
    InstanceOf,
    ValidationError,
    WithJsonSchema,
    create_model,
)
from pydantic_core import core_schema
from rest_framework import pagination, parsers, permissions, views
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response

from core.accounts import current_user
from core.errors import InputError
from core.models import User
from core.schema.problems import DocumentError, validation_problems
from core.schema.request_bodies import Body
from core.schema.specs import Problem
from core.web.addresses import site_address
from core.web.middleware import MAX_UPLOAD_BYTES
from studyplatform.api.authentication import Throttle, TokenAuthentication
from studyplatform.api.errors import Error

File = Annotated[InstanceOf[UploadedFile], WithJsonSchema({"type": "string", "format": "binary"})]

M = TypeVar("M", bound=BaseModel)

_ESCAPED_NUL = re.compile(rb"(?<!\\)(\\\\)*\\u0000")
_HOLDS_NUL = "The request holds the character U+0000, which cannot be stored."
_ERRORS = dict.fromkeys((400, 401, 403, 404, 409, 413, 415, 429), Error)


def one_of(values: Iterable[str]) -> GetPydanticSchema:
    """For `Annotated[str, ...]`: a Literal whose values are kept elsewhere."""
    return GetPydanticSchema(lambda kind, handler: core_schema.literal_schema(list(values)))


class Reply(BaseModel):
    model_config = ConfigDict(from_attributes=True, json_schema_serialization_defaults_required=True)


class Paging(Body):
    page: int = Field(1, ge=1)
    page_size: int = Field(100, ge=1, le=1_000)


class _Pages(pagination.PageNumberPagination):
    page_size, page_size_query_param = 100, "page_size"


class _Json(parsers.BaseParser):
    """Pydantic reads the bytes itself, faster and with a limit on their depth."""

    media_type = "application/json"

    def parse(self, stream: Any, media_type: Any = None, parser_context: Any = None) -> Any:
        return parser_context["request"]._request.body  # unlike the stream, it keeps to the size limit


class _AnyAccept(DefaultContentNegotiation):
    """A client may ask for a file by its own type, such as text/html; errors are still JSON."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class _HasSecret(permissions.BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        return request.auth is not None


class Endpoint(views.APIView):
    authentication_classes: Any = [TokenAuthentication]
    permission_classes = [_HasSecret]
    throttle_classes = [Throttle]
    parser_classes = [_Json, parsers.FormParser, parsers.MultiPartParser]
    content_negotiation_class = _AnyAccept

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    def address(self, path: str) -> str:
        return site_address(self.request) + path

    def page(self, rows: Any, shown: Callable[[Any], BaseModel]) -> Response:
        pages = _Pages()
        own: Iterable[Any] = pages.paginate_queryset(rows, self.request) or []
        return pages.get_paginated_response([shown(row).model_dump(mode="json") for row in own])


def refusal(field: str, message: str) -> DocumentError:
    return DocumentError([Problem((field,), message)])


def given(body: BaseModel, *without: str) -> dict[str, Any]:
    """The fields that were sent with a value."""
    return {
        name: value
        for name, value in body
        if name in body.model_fields_set - set(without) and value is not None
    }


def _read(kind: type[BaseModel], data: Any) -> BaseModel:
    try:
        if isinstance(data, bytes):
            if b"\\u0000" in data and _ESCAPED_NUL.search(data):
                raise InputError(_HOLDS_NUL)
            return kind.model_validate_json(data or b"{}")
        sent = dict((data or QueryDict()).lists())
        if any(name.startswith("{") for name in sent):
            raise InputError("This looks like JSON. Send it with the header Content-Type: application/json.")
        if any("\x00" in each for own in sent.values() for each in own if isinstance(each, str)):
            raise InputError(_HOLDS_NUL)
        lists = {name for name, field in kind.model_fields.items() if get_origin(field.annotation) is list}
        values = {name: own if name in lists else own[-1] for name, own in sent.items() if name != "format"}
        return kind.model_validate(values, strict=False)
    except ValidationError as error:
        problems = zip(validation_problems(error), error.errors(), strict=True)
        # A document's own parts suggest the field that was meant; these cannot.
        raise DocumentError(
            [
                each._replace(message="there is no such field")
                if cause["type"] == "extra_forbidden"
                else each
                for each, cause in problems
            ]
        ) from error


def read_json(kind: type[M], text: str, field: str) -> M:
    """A document in a field of a form that also carries files."""
    try:
        return cast(M, _read(kind, text.encode()))
    except DocumentError as error:
        raise DocumentError(
            [each._replace(location=(field, *each.location)) for each in error.problems]
        ) from error


def _parameters(query: type[BaseModel]) -> list[OpenApiParameter]:
    found = []
    for name, schema in query.model_json_schema()["properties"].items():
        own = {key: value for key, value in schema.get("anyOf", [schema])[0].items() if key != "title"}
        found.append(OpenApiParameter(name, own, description=schema.get("description", "")))
    return found


def _described(reply: Any) -> Any:
    if get_origin(reply) is not list:
        return reply
    fields: dict[str, Any] = {"count": int, "next": str | None, "previous": str | None, "results": reply}
    return create_model(f"{get_args(reply)[0].__name__}Page", **fields)


def operation(
    name: str,
    reply: Any = None,
    status: int = 200,
    body: type[BaseModel] | None = None,
    query: type[BaseModel] | None = None,
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """The method gets the checked `body` and `query`, and the path's values.

    `reply` is a model, a list of one, or bytes.
    """
    query = query or (Paging if get_origin(reply) is list else None)
    is_form = body is not None and "binary" in str(body.model_json_schema())

    def decorate(method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def answer(self: Endpoint, request: Request, **values: Any) -> HttpResponseBase:
            if query and (asked := _read(query, request.query_params)) and query is not Paging:
                values["query"] = asked
            if body:
                limit = MAX_UPLOAD_BYTES if is_form else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
                if (size := request.META.get("CONTENT_LENGTH") or "").isdecimal() and int(size) > limit:
                    raise RequestDataTooBig
                values["body"] = _read(body, request.data)
            with current_user.acting(request.user.pk if request.user else None):
                made = method(self, **values)
            if isinstance(made, HttpResponseBase):
                return made
            return Response(status=204) if made is None else Response(made.model_dump(mode="json"), status)

        good = (
            {(status, "*/*"): OpenApiTypes.BINARY}
            if reply is bytes
            else {status: _described(reply)}
            if reply
            else {204: None}
        )
        return extend_schema(
            operation_id=name,
            summary=name.replace("_", " ").capitalize(),
            description=method.__doc__ or " ",
            parameters=_parameters(query) if query else [],
            request=body and {"multipart/form-data" if is_form else "application/json": body},
            responses=good | _ERRORS,
        )(answer)

    return decorate
