"""A form field for each field of a spec. They only carry text: the schema does the validating."""

from typing import Any, Literal, get_args, get_origin

from django import forms
from pydantic.fields import FieldInfo

from core.schema.specs import Location, Paragraphs, Pick, marker
from studies.designer.outline import title_of
from studies.protocol.references import References
from studies.protocol.steps.base import Bindable

_INDENT = "  "


class _Text(forms.CharField):
    def show(self, value: Any) -> Any:
        if isinstance(value, bool):
            return str(value).lower()
        return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)

    def read(self, text: str) -> Any:
        return text

    def to_python(self, value: Any) -> Any:
        return super().to_python(value and value.replace("\r\n", "\n"))


class _Lines(_Text):
    def show(self, value: Any) -> str:
        return "\n".join(value or ())

    def read(self, text: str) -> list[str]:
        return [line.strip() for line in text.split("\n") if line.strip()]


class _Assignments(_Text):
    def show(self, value: Any) -> str:
        return "\n".join(
            f"{name} = {text}".replace("\n", f"\n{_INDENT}") for name, text in (value or {}).items()
        )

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


def _variables(
    field: FieldInfo, offered: dict[str, str] | None, value: Any, references: References
) -> list[str]:
    """Those that could fill this setting, and the one that it follows now."""
    choices = (
        ("true", "false")
        if field.annotation is bool
        else get_args(field.annotation)
        if get_origin(field.annotation) is Literal
        else offered
    )
    return [
        f"${name}"
        for factor in references.protocol.factors
        for name in factor.variable_names()
        if choices is None
        or value == f"${name}"
        or any(level.set.get(name) in choices for level in factor.levels)
    ]


def build(
    name: str,
    field: FieldInfo,
    value: Any,
    references: References,
    location: Location,
    may_follow: bool = True,
) -> forms.Field:
    """`may_follow` offers the factors' variables, where the setting can take one."""
    pick, is_list = marker(field, Pick), get_origin(field.annotation) is list
    offered = references.offered(pick.kind, location) if pick else {}
    variables = []
    if may_follow and marker(field, Bindable) is not None:
        variables = _variables(field, offered if pick else None, value, references)
    hints = [field.description or ""]
    if pick and not offered:
        hints.append(f"There is no {pick.kind} to choose yet.")

    made: forms.Field
    if pick and is_list:
        known = references.choices(pick.kind, location)
        choices = offered | {e: e + " (not found)" * (e not in known) for e in value if e not in offered}
        made = forms.MultipleChoiceField(choices=choices, widget=forms.CheckboxSelectMultiple)
    elif field.annotation is bool and not variables and isinstance(value, bool):
        made = forms.BooleanField()
    elif pick or field.annotation is bool or get_origin(field.annotation) is Literal:
        if field.annotation is bool:
            offered = {"false": "No", "true": "Yes"}
        else:
            offered = {"": "—", **(offered if pick else {each: each for each in get_args(field.annotation)})}
            if not pick and not field.is_required():
                del offered[""]
        offered |= {variable: f"{variable} (set by the condition)" for variable in variables}
        offered.setdefault(_Text().show(value), f"{value} (not found)")
        made = _Text(widget=forms.Select(choices=list(offered.items())))
    elif is_list:
        made = _Lines(widget=forms.Textarea({"rows": 6 if marker(field, Paragraphs) else 2}))
        hints.append("One on each line.")
    elif get_origin(field.annotation) is dict:
        made = _Assignments(widget=forms.Textarea({"rows": 2}))
        hints.append("One on each line, as name = value.")
    else:
        is_long = marker(field, Paragraphs) or "\n" in str(value)
        made = _Text(widget=forms.Textarea({"rows": 6}) if is_long else forms.TextInput)
        if variables:
            hints.append("A $variable works too.")
    made.label, made.help_text, made.required = title_of(name, field), " ".join(hints).strip(), False
    made.initial = made.show(value) if isinstance(made, _Text) else value
    return made


def read(made: forms.Field, cleaned: Any, before: Any) -> Any:
    """The document's value for what was sent. An untouched field keeps its exact value."""
    if isinstance(made, _Text):
        return before if cleaned == made.initial.strip() else made.read(cleaned)
    return before if isinstance(cleaned, list) and set(cleaned) == set(before) else cleaned
