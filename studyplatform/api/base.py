"""The base class of endpoints, and the decorator that validates requests and describes them in the schema."""

import re
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Annotated, Any, TypeVar, cast, get_args, get_origin

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.core.files.uploadedfile import UploadedFile
from django.http import QueryDict
from django.http.response import HttpResponseBase
from django.urls import reverse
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
    """Return a marker for `Annotated[str, ...]` that acts as a Literal of values listed elsewhere."""
    return GetPydanticSchema(lambda kind, handler: core_schema.literal_schema(list(values)))


class Reply(BaseModel):
    model_config = ConfigDict(from_attributes=True, json_schema_serialization_defaults_required=True)


class Paging(Body):
    page: int = Field(1, ge=1)
    page_size: int = Field(100, ge=1, le=1_000)


class _Pagination(pagination.PageNumberPagination):
    page_size, page_size_query_param = 100, "page_size"


class _RawJsonParser(parsers.BaseParser):
    """Passes the bytes on, because Pydantic parses JSON faster and limits its depth."""

    media_type = "application/json"

    def parse(self, stream: Any, media_type: Any = None, parser_context: Any = None) -> Any:
        return parser_context["request"]._request.body  # unlike the stream, it keeps to the size limit


class _IgnoreAcceptHeader(DefaultContentNegotiation):
    """Always renders JSON, so that a client may ask for a file as text/html and still get errors."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class _HasSecret(permissions.BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        return request.auth is not None


class Endpoint(views.APIView):
    authentication_classes: Any = [TokenAuthentication]
    permission_classes = [_HasSecret]
    throttle_classes = [Throttle]
    parser_classes = [_RawJsonParser, parsers.FormParser, parsers.MultiPartParser]
    content_negotiation_class = _IgnoreAcceptHeader

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    def absolute_url(self, route: str, *arguments: object) -> str:
        return site_address(self.request) + reverse(route, args=arguments)

    def paginate(self, rows: Any, convert: Callable[[Any], BaseModel]) -> Response:
        """Return the page of `rows` that the query asks for, with each row converted to its reply."""
        paginator = _Pagination()
        page: Iterable[Any] = paginator.paginate_queryset(rows, self.request) or []
        return paginator.get_paginated_response([convert(row).model_dump(mode="json") for row in page])


def field_error(field: str, message: str) -> DocumentError:
    return DocumentError([Problem((field,), message)])


def sent_fields(body: BaseModel, *excluded: str) -> dict[str, Any]:
    """Return the fields that the client sent with a value other than null."""
    names = body.model_fields_set - set(excluded)
    return {name: value for name, value in body if name in names and value is not None}


def _form_values(model: type[BaseModel], form: QueryDict) -> dict[str, Any]:
    """Return the values of a form or query string: all for a list field, and otherwise the last."""
    if any(name.startswith("{") for name in form):
        raise InputError("This looks like JSON. Send it with the header Content-Type: application/json.")
    if any("\x00" in value for _, values in form.lists() for value in values if isinstance(value, str)):
        raise InputError(_HOLDS_NUL)
    lists = {name for name, field in model.model_fields.items() if get_origin(field.annotation) is list}
    return {name: form.getlist(name) if name in lists else form[name] for name in form if name != "format"}


def _validate(model: type[M], data: Any) -> M:
    """Return JSON bytes or a form as an instance of `model`, or raise an error that names the fields."""
    try:
        if not isinstance(data, bytes):
            return model.model_validate(_form_values(model, data or QueryDict()), strict=False)
        if b"\\u0000" in data and _ESCAPED_NUL.search(data):
            raise InputError(_HOLDS_NUL)
        return model.model_validate_json(data or b"{}")
    except ValidationError as error:
        problems = validation_problems(error)
        for index, cause in enumerate(error.errors()):
            # The usual message suggests the field that was meant, which only a study's specs can do.
            if cause["type"] == "extra_forbidden":
                problems[index] = Problem(problems[index].location, "there is no such field")
        raise DocumentError(problems) from error


def read_json(model: type[M], text: str, field: str) -> M:
    """Validate JSON that was sent as one field of a form, beside files."""
    try:
        return _validate(model, text.encode())
    except DocumentError as error:
        raise DocumentError([Problem((field, *at), message) for at, message in error.problems]) from error


def _query_parameters(query: type[BaseModel]) -> list[OpenApiParameter]:
    parameters = []
    for name, schema in query.model_json_schema()["properties"].items():
        not_null = {key: value for key, value in schema.get("anyOf", [schema])[0].items() if key != "title"}
        parameters.append(OpenApiParameter(name, not_null, description=schema.get("description", "")))
    return parameters


def _success_schema(reply: Any, status: int) -> dict[Any, Any]:
    if reply is None:
        return {204: None}
    if reply is bytes:
        return {(status, "*/*"): OpenApiTypes.BINARY}
    if get_origin(reply) is not list:
        return {status: reply}
    fields: dict[str, Any] = {"count": int, "next": str | None, "previous": str | None, "results": reply}
    return {status: create_model(f"{get_args(reply)[0].__name__}Page", **fields)}


def operation(
    name: str,
    reply: Any = None,
    status: int = 200,
    body: type[BaseModel] | None = None,
    query: type[BaseModel] | None = None,
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Decorate an endpoint's method, which then gets the path's values and a valid `body` and `query`.

    `reply` is a model, a list of one model, or bytes. The method's docstring is shown in the API's docs.
    """
    query = query or (Paging if get_origin(reply) is list else None)
    is_form = body is not None and "binary" in str(body.model_json_schema())

    def decorate(method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def handle(self: Endpoint, request: Request, **values: Any) -> HttpResponseBase:
            if query:
                parameters = _validate(query, request.query_params)
                if query is not Paging:  # `paginate` reads these itself
                    values["query"] = parameters
            if body:
                limit = MAX_UPLOAD_BYTES if is_form else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
                if (size := request.META.get("CONTENT_LENGTH") or "").isdecimal() and int(size) > limit:
                    raise RequestDataTooBig
                values["body"] = _validate(body, request.data)
            with current_user.acting(request.user.pk if request.user else None):
                result = method(self, **values)
            if isinstance(result, HttpResponseBase):
                return result
            return Response(result.model_dump(mode="json"), status) if result else Response(status=204)

        return extend_schema(
            operation_id=name,
            summary=name.replace("_", " ").capitalize(),
            description=method.__doc__ or " ",
            parameters=_query_parameters(query) if query else [],
            request=body and {"multipart/form-data" if is_form else "application/json": body},
            responses=_success_schema(reply, status) | _ERRORS,
        )(handle)

    return decorate
