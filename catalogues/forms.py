"""The forms that upload, fetch and preview a catalogue."""

from typing import Any

from django import forms
from django.http import QueryDict

from catalogues import storage
from catalogues.importing import files, grouplens
from catalogues.importing.columns import ImportTable
from catalogues.importing.settings import ITEM_ROLES, RATING_ROLES, Settings
from catalogues.models import Catalogue
from core.errors import InputError
from core.files.archives import too_large
from core.models import User

FILE_FIELDS = ("file", "ratings", "pictures")


def is_free_for(user: User, name: str) -> bool:
    """Tell whether the user may import under this name.

    Other people's studies take a name's newest revision, so only its first importer may add one.
    """
    first = Catalogue.objects.filter(name=name, revision=1).first()
    return first is None or user.is_superuser or first.created_by == user


class _NameForm(forms.Form):
    name = forms.CharField(
        help_text="Studies refer to the catalogue by this name. Using a name again adds a revision; "
        "published studies keep the revision that they have."
    )

    def __init__(self, user: User, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._user = user

    def clean_name(self) -> str:
        try:
            storage.check_name(name := self.cleaned_data["name"])
        except InputError as error:
            raise forms.ValidationError(str(error)) from error
        if not is_free_for(self._user, name):
            raise forms.ValidationError("Somebody else imported a catalogue with this name. Choose another.")
        return name


class UploadForm(_NameForm):
    file = forms.FileField(
        label="Items",
        help_text="A table with an id and a title for each item: CSV, TSV, XLSX or JSON Lines. "
        "Or a zip with the ratings too, such as any MovieLens data set.",
    )
    ratings = forms.FileField(
        required=False,
        label="Ratings (optional)",
        help_text="A table of user, item and perhaps rating and time.",
    )
    pictures = forms.FileField(
        required=False,
        label="Pictures (optional)",
        help_text="A zip of pictures, each named by its item's id or in a column of the items.",
    )

    def clean(self) -> None:
        for name in FILE_FIELDS:
            if (file := self.cleaned_data.get(name)) and file.size > files.MAX_FILE_BYTES:
                self.add_error(name, str(too_large(file.name, files.MAX_FILE_BYTES)))


class FetchForm(_NameForm):
    data_set = forms.ChoiceField(
        choices=[(key, f"{key}: {text}") for key, text in grouplens.DATA_SETS.items()]
    )


def _choice(label: str, help_text: str = "", **options: str) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, help_text=help_text, choices=list(options.items()))


class PreviewForm(forms.Form):
    """How the files were understood, as fields to correct."""

    feedback = _choice(
        "The ratings are",
        auto="Whichever the columns suggest",
        explicit="Explicit: opinions on a scale",
        implicit="Implicit: clicks, plays or purchases",
    )
    zeros = _choice(
        "A rating of 0 means",
        auto="Not rated, if it is by far the commonest value",
        rating="The lowest rating",
        unrated="Used, but not rated",
    )
    date_order = _choice(
        "Dates such as 01/02/2024 have",
        auto="The order that the other dates show",
        day_first="The day first",
        month_first="The month first",
    )
    ignore_leading_zeros = forms.BooleanField(
        required=False, help_text="Then a rating of 007 counts for the item 7, unless 007 is an item too."
    )
    credit = forms.CharField(
        required=False, max_length=500, label="Source", help_text="Whom reports should credit for this data."
    )

    def __init__(
        self, data: QueryDict | None, settings: Settings, items: ImportTable, ratings: ImportTable | None
    ) -> None:
        super().__init__(data, initial=settings.model_dump())
        self._settings = settings
        if ratings is None:
            self.fields = {"credit": self.fields["credit"]}
        else:
            guess = "implicit" if ratings.has_counts else "explicit"
            choices = dict(self.fields["feedback"].choices)  # type: ignore[attr-defined]
            self.fields["feedback"].choices = choices | {"auto": f"As the columns suggest: {guess}"}  # type: ignore[attr-defined]
        self._options = list(self.fields)
        self._tables = {"item": items} | ({"rating": ratings} if ratings else {})
        for kind, table in self._tables.items():
            self.fields[f"{kind}_header"] = forms.BooleanField(
                required=False, initial=table.sheet.has_header, label="The first row holds headings"
            )
            for column in table.columns:
                self.fields[f"{kind}_{column.number}"] = forms.ChoiceField(
                    choices=list((ITEM_ROLES if kind == "item" else RATING_ROLES).items()),
                    initial=column.role,
                    widget=forms.Select({"aria-label": f"What {column.heading} is"}),
                )

    def options(self) -> list[forms.BoundField]:
        return [self[name] for name in self._options]

    def tables(self) -> list[dict[str, Any]]:
        return [
            {
                "title": f"{kind.title()}s",
                "sheet": table.sheet,
                "header": self[f"{kind}_header"],
                "columns": [(column, self[f"{kind}_{column.number}"]) for column in table.columns],
            }
            for kind, table in self._tables.items()
        ]

    @property
    def changes_header(self) -> bool:
        tables = self._tables.items()
        return any(self.cleaned_data[f"{kind}_header"] != table.sheet.has_header for kind, table in tables)

    def settings(self) -> Settings:
        values = self._settings.model_dump() | {name: self.cleaned_data[name] for name in self._options}
        for kind, table in self._tables.items():
            values[f"{kind}s_header"] = self.cleaned_data[f"{kind}_header"]
            roles = {str(c.number): self.cleaned_data[f"{kind}_{c.number}"] for c in table.columns}
            # With another header, the columns are guessed afresh.
            values[f"{kind}_columns"] = roles if values[f"{kind}s_header"] == table.sheet.has_header else {}
        return Settings.model_validate(values)
