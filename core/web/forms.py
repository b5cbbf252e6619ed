"""Between Django's forms and specs."""

from collections.abc import Iterable
from typing import Any, get_origin

from django import forms
from django.utils.text import capfirst

from core.errors import InputError
from core.schema.problems import DocumentError
from core.schema.specs import Problem, Spec


def setting(kind: type[Spec], name: str) -> forms.Field:
    """It only carries text: the spec does the validating."""
    field = kind.model_fields[name]
    is_list = get_origin(field.annotation) is list
    return forms.CharField(
        required=False,
        label=field.title or capfirst(name.replace("_", " ")),
        help_text=(field.description or "") + " Put commas between them." * is_list,
        initial=None if is_list or field.is_required() else field.default,
    )


def entries(text: str | None) -> list[str]:
    return [entry.strip() for entry in (text or "").split(",") if entry.strip()]


def add_problems(form: forms.Form, problems: Iterable[Problem]) -> None:
    for location, message in problems:
        form.add_error(
            str(location[0]) if location and location[0] in form.fields else None,
            f"{capfirst(message).rstrip('.')}.",
        )


def refuse(form: forms.Form, error: InputError) -> None:
    """Beside its field, if every problem has one."""
    if isinstance(error, DocumentError) and all(
        len(p.location) == 1 and p.location[0] in form.fields for p in error.problems
    ):
        add_problems(form, error.problems)
    else:
        form.add_error(None, forms.ValidationError(str(error).splitlines()))


def checked(form: forms.BaseForm) -> dict[str, Any]:
    """Its data, for a caller that does not show the form."""
    if not form.is_valid():
        raise DocumentError([Problem((name,), str(own[0]).rstrip(".")) for name, own in form.errors.items()])
    return form.cleaned_data
