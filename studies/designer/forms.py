"""The form for one part of a draft: its own fields, and rows for its small lists."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.text import capfirst, slugify
from pydantic import ValidationError

from core.errors import sentence_end
from core.schema.problems import validation_problems
from core.schema.specs import Advanced, Location, Problem, Spec, marker
from studies.designer import fields, outline
from studies.designer.renaming import free_key
from studies.designer.settings import Settings
from studies.protocol.document import Factor, Level
from studies.protocol.references import References

_SPARE_ROWS, _MOST_ROWS = 3, 500
_VARIABLE = "sets_"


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
        self.notes: dict[str | None, list[str]] = {}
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
        self.add_error(self._field_at(location), _sentence(message))

    def point_at(self, location: Location, message: str) -> None:
        """A problem of the saved draft, which does not stop saving."""
        self.notes.setdefault(self._field_at(location), []).append(_sentence(message))

    def _field_at(self, location: Location) -> str | None:
        return str(location[0]) if location and location[0] in self.fields else None

    def _is_late(self, name: str) -> bool:
        return name in self._specs and marker(self._specs[name], Advanced) is not None

    @property
    def own_notes(self) -> list[str]:
        return self.notes.get(None, [])

    def groups(self) -> tuple[list[forms.BoundField], list[forms.BoundField]]:
        """The usual fields, and those that can wait. One that is set or at fault is always shown."""
        for name, field in self.fields.items():
            vars(field)["notes"] = self.notes.get(name, [])
        waiting = [
            name
            for name in filter(self._is_late, self.fields)
            if self._before[name] in (self._specs[name].get_default(), {}) and name not in self.notes
            if not (self.is_bound and (name in self.errors or name in self.changed_data))
        ]
        return [each for each in self if each.name not in waiting], [self[name] for name in waiting]


def _sentence(message: str) -> str:
    return sentence_end(capfirst(message))


class _LevelForm(_SpecForm):
    """Each variable that a setting can take has that setting's own field."""

    def __init__(
        self,
        settings: Settings,
        varied: list[str],
        value: dict[str, Any],
        references: References,
        location: Location,
        data: QueryDict | None,
        prefix: str,
    ) -> None:
        given, self._varied = value.get("set", {}), varied
        others = {"set": {name: text for name, text in given.items() if name not in settings.fields}}
        super().__init__(Level, value | others if value else {}, references, location, data, prefix)
        self.fields["set"].label = "Other variables"
        for name, (label, field) in settings.fields.items():
            shown = given.get(name, None if field.is_required() else field.get_default())
            made = self.fields[_VARIABLE + name] = fields.build(
                name,
                field,
                str(shown).lower() if isinstance(shown, bool) else shown,
                references,
                location,
                False,
            )
            made.label, made.help_text = label.partition(" ($")[0], ""
            made.widget.attrs["data-variable"] = name

    def _is_late(self, name: str) -> bool:
        return name in ("set", "weight")

    def part(self) -> dict[str, Any]:
        part = super().part()
        return part | {
            "set": {name: self.cleaned_data.get(_VARIABLE + name, "") for name in self._varied}
            | part.get("set", {})
        }


@dataclass(frozen=True)
class _Rows:
    name: str
    title: str
    help_text: str
    forms: list[_SpecForm]
    is_late: bool

    @property
    def can_wait(self) -> bool:
        return self.is_late and not any(
            form.value or (form.is_bound and form.has_changed()) for form in self.forms
        )


def _with_keys(entries: list[dict[str, Any]], kind: type[Spec]) -> list[dict[str, Any]]:
    """A row without a key gets one from its wording."""
    taken = {each["key"] for each in entries if "key" in each}
    for entry in (each for each in entries if "key" in kind.model_fields and "key" not in each):
        words = entry.get("text") or entry.get("title") or next(iter(entry.get("set", {}).values()), "")
        stem = slugify(words).replace("-", "_")[:30].strip("_")
        entry["key"] = free_key(stem if stem[:1].isalpha() else f"{slugify(kind.label)[:1]}{stem}", taken)
        taken.add(entry["key"])
    return entries


class PartEditor:
    def __init__(
        self,
        kind: type[Spec],
        value: dict[str, Any],
        references: References,
        location: Location,
        data: QueryDict | None,
    ) -> None:
        self.form, self._sent = _SpecForm(kind, value, references, location, data), data or QueryDict()
        settings = Settings(references.protocol, location) if kind is Factor else None
        if settings:
            self.form.fields["varies"] = forms.MultipleChoiceField(
                label="What differs between its levels",
                help_text=(
                    "Tasks that can follow a ticked setting do so. For wording, or for showing a step, "
                    "put the $name into that step’s field."
                ),
                choices={name: label for name, (label, _) in settings.fields.items()},
                initial=settings.own,
                required=False,
                widget=forms.CheckboxSelectMultiple,
            )
        varied = [name for name in self._sent.getlist("varies") if settings and name in settings.fields]
        self.rows = []
        for name, field, entry in outline.row_fields(kind):
            given = list(value.get(name, ()))
            posted = max(
                (at + 1 for at in range(_MOST_ROWS) if f"{name}-{at}-place" in self._sent), default=0
            )
            given += [{}] * max(posted - len(given), 0 if posted else _SPARE_ROWS)
            row_forms = [
                _LevelForm(settings, varied, row, references, location, data, prefix=f"{name}-{index}")
                if settings
                else _SpecForm(entry, row, references, location, data, prefix=f"{name}-{index}")
                for index, row in enumerate(given)
            ]
            for form in row_forms:
                form.fields["remove"] = forms.BooleanField(required=False)
            row_forms.sort(key=self._place)
            self.rows.append(
                _Rows(
                    name,
                    outline.title_of(name, field),
                    field.description or "",
                    row_forms,
                    marker(field, Advanced) is not None,
                )
            )

    def _place(self, form: _SpecForm) -> int:
        """Where the page's script has moved the row, if it has."""
        text = str(self._sent.get(f"{form.prefix}-place", ""))
        return int(text) if text.isdecimal() and len(text) < 5 else int(str(form.prefix).rpartition("-")[2])

    def point_at(self, problems: list[Problem]) -> None:
        """Their locations begin inside this part."""
        row_forms = {form.prefix: form for rows in self.rows for form in rows.forms}
        for location, message in problems:
            if row := row_forms.get("-".join(map(str, location[:2]))):
                row.point_at(location[2:], message)
            else:
                self.form.point_at(location, message)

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
        part |= {
            name: own and _with_keys([form.part() for form in own], own[0].kind) for name, own in kept.items()
        }
        try:
            self.form.kind.model_validate(part)
        except ValidationError as error:
            for location, message in validation_problems(error):
                if len(location) > 1 and location[0] in kept:
                    kept[str(location[0])][int(location[1])].add_problem(location[2:], message)
                else:
                    self.form.add_problem(location, message)
        return None if any(form.errors for form in every) else part
