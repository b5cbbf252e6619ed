"""Builds a form field for each field of a spec. The fields only carry text, which the schema validates."""

from typing import Any, Literal, NamedTuple, get_args, get_origin

from django import forms
from django.http import QueryDict
from pydantic.fields import FieldInfo

from core.schema.specs import Location, Paragraphs, Pick, marker
from studies.designer.outline import title_of
from studies.protocol.references import References
from studies.protocol.steps.base import Bindable

_INDENT = "  "


class FormContext(NamedTuple):
    """What the forms of one page share: the names to choose from, the part's place, and what was posted."""

    references: References
    location: Location
    data: QueryDict | None


def as_text(value: Any) -> str:
    """Return a single value of the document as it is written in a form."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else str(value)


class _Text(forms.CharField):
    """A field that converts between a value of the document and the text in its widget."""

    def to_text(self, value: Any) -> Any:
        return as_text(value)

    def read(self, text: str) -> Any:
        return text

    def to_python(self, value: Any) -> Any:
        return super().to_python(value and value.replace("\r\n", "\n"))


class _Lines(_Text):
    """A list, with one entry on each line."""

    def to_text(self, value: Any) -> str:
        return "\n".join(value or ())

    def read(self, text: str) -> list[str]:
        return [line.strip() for line in text.split("\n") if line.strip()]


class _Assignments(_Text):
    """A dictionary as lines of `name = value`. An indented line continues the value above."""

    def to_text(self, value: Any) -> str:
        lines = (f"{name} = {text}" for name, text in (value or {}).items())
        return "\n".join(line.replace("\n", f"\n{_INDENT}") for line in lines)

    def read(self, text: str) -> dict[str, str]:
        values, name = dict[str, str](), ""
        for line in text.split("\n"):
            if name and line.startswith(_INDENT):
                values[name] += "\n" + line.removeprefix(_INDENT)
            elif line.strip():
                name, sign, value = (part.strip() for part in line.partition("="))
                if not sign:
                    raise forms.ValidationError(f"Write {line!r} as name = value.")
                if name in values:
                    raise forms.ValidationError(f"{name!r} is set twice.")
                values[name] = value
        return values


def _options(field: FieldInfo, references: References, location: Location) -> dict[str, str] | None:
    """Return the label of each value that a field can take, or None if it takes free text."""
    if pick := marker(field, Pick):
        return references.offered(pick.kind, location)
    if field.annotation is bool:
        return {"false": "No", "true": "Yes"}
    if get_origin(field.annotation) is Literal:
        return {value: value for value in get_args(field.annotation)}
    return None


def _variables(options: dict[str, str] | None, value: Any, references: References) -> list[str]:
    """Return the variables that could fill a setting with these options, and the one that fills it now."""
    return [
        f"${name}"
        for factor in references.protocol.factors
        for name in factor.variable_names()
        if options is None
        or value == f"${name}"
        or any(level.set.get(name) in options for level in factor.levels)
    ]


def build(
    name: str, field: FieldInfo, value: Any, context: FormContext, offer_variables: bool = True
) -> forms.Field:
    """Return the form field for one field of a spec, with `value` as its initial value."""
    references, location = context.references, context.location
    pick, is_list = marker(field, Pick), get_origin(field.annotation) is list
    options = _options(field, references, location)
    takes_variables = offer_variables and marker(field, Bindable) is not None
    variables = _variables(options, value, references) if takes_variables else []
    hints = [field.description or ""]
    if pick and not options:
        hints.append(f"There is no {pick.kind} to choose yet.")

    form_field: forms.Field
    if pick and is_list:
        known, choices = references.choices(pick.kind, location), dict(options or {})
        for entry in value:
            choices.setdefault(entry, entry if entry in known else f"{entry} (not found)")
        form_field = forms.MultipleChoiceField(choices=choices, widget=forms.CheckboxSelectMultiple)
    elif field.annotation is bool and not variables and isinstance(value, bool):
        form_field = forms.BooleanField()
    elif options is not None:
        has_blank = pick or value is None or (field.is_required() and field.annotation is not bool)
        choices = {"": "—"} if has_blank else {}
        choices |= options | {variable: f"{variable} (set by the condition)" for variable in variables}
        choices.setdefault(as_text(value), f"{value} (not found)")
        form_field = _Text(widget=forms.Select(choices=list(choices.items())))
    elif is_list:
        form_field = _Lines(widget=forms.Textarea({"rows": 6 if marker(field, Paragraphs) else 2}))
        hints.append("One on each line.")
    elif get_origin(field.annotation) is dict:
        form_field = _Assignments(widget=forms.Textarea({"rows": 2}))
        hints.append("One on each line, as name = value.")
    else:
        is_long = marker(field, Paragraphs) or "\n" in str(value)
        form_field = _Text(widget=forms.Textarea({"rows": 6}) if is_long else forms.TextInput)
        if variables:
            hints.append("A $variable works too.")
    form_field.label = title_of(name, field)
    form_field.help_text = " ".join(hints).strip()
    form_field.required = False
    form_field.initial = form_field.to_text(value) if isinstance(form_field, _Text) else value
    return form_field


def read(form_field: forms.Field, cleaned: Any, before: Any) -> Any:
    """Return the document's value for what was sent. An untouched field keeps its exact value."""
    if isinstance(form_field, _Text):
        return before if cleaned == form_field.initial.strip() else form_field.read(cleaned)
    return before if isinstance(cleaned, list) and set(cleaned) == set(before) else cleaned
