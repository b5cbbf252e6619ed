from typing import Any

from django import forms
from django.utils.text import slugify

from catalogues.models import Catalogue
from core.errors import InputError
from core.models import User
from studies.models import Membership
from studies.protocol import yaml_format


class NewStudyForm(forms.Form):
    title = forms.CharField(max_length=200, help_text="Testers see it.")
    slug = forms.SlugField(
        max_length=64,
        required=False,
        help_text="Its name in testers' links, which cannot change later. Leave it empty to use the title.",
    )
    catalogue = forms.ChoiceField(required=False, help_text="The items that are recommended.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        choices = [*Catalogue.objects.current().values_list("name", "name"), ("", "Choose later")]
        self.fields["catalogue"].choices = choices  # type: ignore[attr-defined]
        self.fields["catalogue"].initial = choices[0][0]

    def document(self) -> dict[str, Any]:
        slug = self.cleaned_data["slug"] or slugify(self.cleaned_data["title"])[:64] or "study"
        return {**self.cleaned_data, "slug": slug, "steps": [{"key": "consent", "type": "consent"}]}


class StudyFileForm(forms.Form):
    file = forms.FileField(label="Study file", help_text="A YAML file, such as one exported from a study.")

    def clean_file(self) -> yaml_format.StudyFile:
        upload = self.cleaned_data["file"]
        try:
            return yaml_format.load(upload.read(yaml_format.MAX_BYTES + 1), upload.name)
        except InputError as error:
            raise forms.ValidationError(str(error).splitlines()) from error


class MemberForm(forms.Form):
    username = forms.CharField(help_text="A superuser makes accounts under Accounts.")
    role = forms.ChoiceField(choices=Membership.Role.choices, initial=Membership.Role.MEMBER)

    def clean_username(self) -> User:
        user = User.objects.filter(username=self.cleaned_data["username"]).first()
        if user is None:
            raise forms.ValidationError("There is no account with this username.")
        return user
