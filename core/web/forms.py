"""Helpers for Django forms whose data a spec validates."""

from collections.abc import Iterable
from typing import Any, get_origin

from django import forms
from django.utils.text import capfirst

from core.errors import InputError
from core.schema.problems import DocumentError
from core.schema.specs import Problem, Spec


def setting(kind: type[Spec], name: str) -> forms.Field:
    """Return a form field for a spec's field. It only carries text, since the spec does the validating."""
    field = kind.model_fields[name]
    is_list = get_origin(field.annotation) is list
    return forms.CharField(
        required=False,
        label=field.title or capfirst(name.replace("_", " ")),
        help_text=(field.description or "") + (" Put commas between them." if is_list else ""),
        initial=None if is_list or field.is_required() else field.default,
    )


def entries(text: str | None) -> list[str]:
    """Split a comma-separated text into its entries."""
    return [entry.strip() for entry in (text or "").split(",") if entry.strip()]


def add_problems(form: forms.Form, problems: Iterable[Problem]) -> None:
    for location, message in problems:
        name = str(location[0]) if location and location[0] in form.fields else None
        form.add_error(name, f"{capfirst(message).rstrip('.')}.")


def refuse(form: forms.Form, error: InputError) -> None:
    """Show an error on the form: beside the fields, if every problem has one, and otherwise at the top."""
    if isinstance(error, DocumentError) and all(
        len(p.location) == 1 and p.location[0] in form.fields for p in error.problems
    ):
        add_problems(form, error.problems)
    else:
        form.add_error(None, forms.ValidationError(str(error).splitlines()))


def checked(form: forms.BaseForm) -> dict[str, Any]:
    """Return the form's cleaned data or raise a DocumentError, for a caller that does not show the form."""
    if not form.is_valid():
        raise DocumentError(
            [Problem((name,), str(errors[0]).rstrip(".")) for name, errors in form.errors.items()]
        )
    return form.cleaned_data
