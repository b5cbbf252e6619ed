"""The form for one part of a draft: its own fields, and rows for its small lists."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import QueryDict
from pydantic import ValidationError

from core.errors import sentence_end
from core.specs import Location, Spec
from studies.designer import fields, outline
from studies.protocol.parsing import validation_problems
from studies.protocol.references import References

_SPARE_ROWS = 3


class _SpecForm(forms.Form):
    """The plain fields of one spec. `value` is the part as the document holds it; empty if it is new."""

    def __init__(
        self,
        kind: type[Spec],
        value: dict[str, Any],
        references: References,
        location: Location,
        data: QueryDict | None,
        prefix: str | None = None,
    ) -> None:
        super().__init__(data, prefix=prefix)
        self.kind, self.value, self._specs = kind, value, outline.plain_fields(kind)
        self._before = {
            name: value.get(name, None if field.is_required() else field.get_default())
            for name, field in self._specs.items()
        }
        for name, field in self._specs.items():
            self.fields[name] = fields.build(name, field, self._before[name], references, location)

    def part(self) -> dict[str, Any]:
        """The part with what was sent written into it. Call it once the form is cleaned."""
        part = dict(self.value)
        for name in self._specs.keys() & self.cleaned_data.keys():
            try:
                part[name] = fields.read(self.fields[name], self.cleaned_data[name], self._before[name])
            except forms.ValidationError as error:
                self.add_error(name, error)
                continue
            field = self._specs[name]
            if part[name] is None or (
                part[name] == "" and (field.is_required() or field.annotation is not str)
            ):
                del part[name]
        return part

    def add_problem(self, location: Location, message: str) -> None:
        name = str(location[0]) if location and location[0] in self.fields else None
        self.add_error(name, sentence_end(message[0].upper() + message[1:]))


@dataclass(frozen=True)
class _Rows:
    name: str
    title: str
    help_text: str
    forms: list[_SpecForm]


class PartEditor:
    def __init__(
        self,
        kind: type[Spec],
        value: dict[str, Any],
        references: References,
        location: Location,
        data: QueryDict | None,
    ) -> None:
        self.form = _SpecForm(kind, value, references, location, data)
        self.rows = []
        for name, field, entry in outline.row_fields(kind):
            row_forms = [
                _SpecForm(entry, row, references, location, data, prefix=f"{name}-{index}")
                for index, row in enumerate([*value.get(name, ()), *[dict[str, Any]()] * _SPARE_ROWS])
            ]
            for form in row_forms:
                if form.value:
                    form.fields["remove"] = forms.BooleanField(required=False)
            self.rows.append(_Rows(name, outline.title_of(name, field), field.description or "", row_forms))

    def validated(self) -> dict[str, Any] | None:
        """The edited part, or None with the reasons on the forms."""
        every = [self.form, *(form for rows in self.rows for form in rows.forms)]
        for form in every:
            form.full_clean()
        part = self.form.part()
        kept = {
            rows.name: [
                f for f in rows.forms if not f.cleaned_data.get("remove") and (f.value or f.has_changed())
            ]
            for rows in self.rows
        }
        part |= {name: [form.part() for form in row_forms] for name, row_forms in kept.items()}
        try:
            self.form.kind.model_validate(part)
        except ValidationError as error:
            for location, message in validation_problems(error):
                if len(location) > 1 and location[0] in kept:
                    kept[str(location[0])][int(location[1])].add_problem(location[2:], message)
                else:
                    self.form.add_problem(location, message)
        return None if any(form.errors for form in every) else part
