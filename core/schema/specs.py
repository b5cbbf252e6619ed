"""Building blocks for the parts of a study document. No Django."""

import difflib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, NamedTuple, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    model_validator,
)
from pydantic.fields import FieldInfo

from core.registry import Registry

Location = tuple[str | int, ...]
M = TypeVar("M")

KEY_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}"


class Problem(NamedTuple):
    location: Location
    message: str


class Blank(str):
    """An unquoted `null`, `~` or nothing at all: "no value" for some fields, plain text for others."""

    @classmethod
    def if_blank(cls, text: str) -> str:
        return cls(text) if text in ("", "~", "null", "Null", "NULL") else text


@dataclass(frozen=True)
class Pick:
    """Marks a field that names something else. It drives both the reference check and the designer."""

    kind: str
    optional: bool = False


@dataclass(frozen=True)
class Paragraphs:
    """Marks text that needs more than one line to edit."""


@dataclass(frozen=True)
class Advanced:
    """Marks a field that few studies need, so that forms put it last."""


def _key(value: str) -> str:
    if not re.fullmatch(KEY_PATTERN, value):
        raise ValueError(
            f"{value!r} cannot be a key: use up to 64 letters, digits, - and _, "
            "starting with a letter or digit"
        )
    return value


def _storable(value: str) -> str:
    if re.search("[\x00\ud800-\udfff]", value):
        raise ValueError("the text holds a character that cannot be stored")
    return value.replace("\r\n", "\n")


def _web_address(value: str) -> str:
    # The host goes into a page's security policy, so it may hold nothing else.
    if value and not re.fullmatch(r"https?://[A-Za-z0-9][A-Za-z0-9._-]*(:\d{1,5})?([/?#][!-~]*)?", value):
        raise ValueError(
            f"{value!r} is not a web address; write it like https://example.org/page, "
            f"with no spaces or password"
        )
    return value


Key = Annotated[str, AfterValidator(_key)]
Line = Annotated[str, Field(max_length=2_000), AfterValidator(_storable)]
WebAddress = Annotated[str, Field(max_length=2_000), AfterValidator(_web_address)]
Markdown = Annotated[str, Field(max_length=50_000), AfterValidator(_storable), Paragraphs()]
Number = Annotated[float, PlainSerializer(lambda value: int(value) if float(value).is_integer() else value)]


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return the end of an error message about an unknown name: the nearest known one, or the choices."""
    names = list(known)
    if close := difflib.get_close_matches(name, names, n=1):
        return f"did you mean {close[0]!r}?"
    return f"choose from {', '.join(names[:20])}" if names else "there are none yet"


def marker(field: FieldInfo, kind: type[M]) -> M | None:
    """Return the field's annotation of this kind, such as a `Pick`, if it has one."""
    return next((entry for entry in field.metadata if isinstance(entry, kind)), None)


class Spec(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, serialize_by_alias=True
    )

    label: ClassVar[str]
    shown_texts: ClassVar[tuple[str, ...]] = ()
    """The fields whose text testers read, and which can be translated."""
    shared_settings: ClassVar[str] = ""
    """The fields, separated by spaces, that reach reports and bundles. Every other field is withheld.

    A class adds to the lists of its parents, so a new field stays private until it is listed.
    """
    shared_wording: ClassVar[str] = ""
    """Like `shared_settings`, for texts. They leave without any code or address that was typed into them."""
    withheld: ClassVar[str] = ""
    """The fields that are private on purpose. A step or question names each field in one of these lists."""
    without_meaning: ClassVar[str] = ""
    """The fields that alter neither a tester's task nor its scoring. Data is pooled across changes to these.

    A change to any other field keeps the data from before and after it apart.
    """

    @classmethod
    def listed(cls, attribute: str) -> set[str]:
        """Return the fields that this class and its parents name in one of those three lists."""
        return {name for kind in cls.__mro__ for name in vars(kind).get(attribute, "").split()}

    @classmethod
    def document_fields(cls) -> dict[str, FieldInfo]:
        """Return the fields by the names that documents use."""
        return {field.alias or name: field for name, field in cls.model_fields.items()}

    @model_validator(mode="before")
    @classmethod
    def _read_blanks(cls, data: Any) -> Any:
        if isinstance(data, Blank):
            return {}
        if not isinstance(data, dict):
            return data
        fields, cleaned = cls.document_fields(), {}
        for name, value in data.items():
            field = fields.get(name)
            if field is None:
                cleaned[name] = suggestion(
                    str(name), fields
                )  # the error for an unknown field quotes its value
            elif not (value is None or isinstance(value, Blank)):
                cleaned[name] = value
            elif value and field.annotation is str and not marker(field, Pick):
                cleaned[name] = str(value)
        return cleaned

    def problems(self) -> Iterator[Problem]:
        """Yield what is wrong with this part on its own. A draft may have problems; a version may not."""
        return iter(())

    def parts(self, location: Location = ()) -> Iterator[tuple[Location, "Spec"]]:
        """Yield this spec and every spec inside it, with their locations in the document."""
        yield location, self
        for name, field in type(self).model_fields.items():
            value, here = getattr(self, name), (*location, field.alias or name)
            if isinstance(value, Spec):
                yield from value.parts(here)
            elif isinstance(value, list):
                for index, entry in enumerate(value):
                    if isinstance(entry, Spec):
                        yield from entry.parts((*here, index))


class Keyed(Spec):
    """A part that others can name."""

    shared_settings = "key"

    key: Key = Field(description="A short name for exports and references. Testers never see it.")


# Inside `Typed`, the name `type` is its field. From Python 3.14 that holds in every annotation of the class.
_SpecClass = type[Any]


class Typed(Spec):
    """The spec of a plug-in. Subclass it once per family, with a registry, and then once per type."""

    registry: ClassVar[Registry[_SpecClass]]
    type_name: ClassVar[str]
    shared_settings = "type"

    type: str = Field(description="Which type it is. That decides its other fields.")

    def __init_subclass__(cls, name: str = "", **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if name:
            cls.type_name = name
            cls.registry.add(name, cls)

    @classmethod
    def of_its_type(cls) -> BeforeValidator:
        """Validate an entry with the spec that its `type` names."""
        return BeforeValidator(cls.from_data)

    @classmethod
    def from_data(cls, data: Any) -> Self:
        if isinstance(data, cls):
            return data
        family = cls.registry.family
        name = data.get("type") if isinstance(data, dict) else None
        if not name or not isinstance(name, str):
            raise ValueError(f"a {family} needs a type; choose from {', '.join(cls.registry)}")
        if name not in cls.registry:
            raise ValueError(f"{name!r} is not a type of {family}; {suggestion(name, cls.registry)}")
        return cls.registry[name].model_validate(data)
