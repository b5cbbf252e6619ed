from typing import Any

from django import forms
from django.utils.text import slugify
from pydantic import ValidationError

from catalogues import builtin
from catalogues.models import Catalogue
from catalogues.specs import RecommenderSpec
from catalogues.storage import catalogue_named
from core.errors import InputError
from studies.models import Study
from studies.protocol import yaml_format
from studies.study_templates.templates import Template

_MOST_TESTERS = 1_000_000


def _works_as_it_is(kind: type[RecommenderSpec], name: str) -> bool:
    try:
        return not kind.takes_uploads and not any(kind(key=name, type=name).problems())
    except ValidationError:
        return False


def ready_recommenders() -> dict[str, str]:
    """The types that need no setting, each with its description."""
    kinds = RecommenderSpec.registry.items()
    return {name: f"{kind.label}. {kind.__doc__}" for name, kind in kinds if _works_as_it_is(kind, name)}


def free_slug(title: str) -> str:
    stem = slugify(title).strip("-_")[:56] or "study"
    taken = set(Study.objects.filter(slug__startswith=stem).values_list("slug", flat=True))
    return next(each for n in range(1, len(taken) + 2) if (each := stem + f"-{n}" * (n > 1)) not in taken)


class NameForm(forms.Form):
    title = forms.CharField(
        max_length=200, help_text="Testers see it, so it should not give the conditions away."
    )
    slug = forms.SlugField(
        max_length=64,
        required=False,
        label="Name in links",
        help_text="It cannot change later. Leave it empty to use the title.",
    )

    def name(self) -> dict[str, str]:
        title = self.cleaned_data["title"]
        return {"title": title, "slug": self.cleaned_data["slug"] or free_slug(title)}


class GuidedForm(NameForm):
    question = forms.CharField(
        max_length=2_000,
        required=False,
        label="Your research question",
        widget=forms.Textarea({"rows": 2}),
        help_text="It heads the protocol and the report. Testers never see it.",
    )
    catalogue = forms.ChoiceField(required=False, help_text="The items that are recommended.")
    noun = forms.RegexField(
        r"^[^\W\d][\w -]*$", max_length=30, required=False, initial="film", label="One of them is called a"
    )
    nouns = forms.RegexField(
        r"^[^\W\d][\w -]*$", max_length=30, required=False, initial="films", label="Several are called"
    )

    def __init__(self, template: Template, data: Any) -> None:
        protocol = template.protocol
        super().__init__(data, initial={"title": protocol.title, "question": protocol.analysis.question})
        self._template = template
        catalogues = {
            each.name: f"{each.name} ({each.item_count:,} items)" for each in Catalogue.objects.current()
        }
        catalogues.setdefault(builtin.NAME, "The built-in films, with simulated ratings")
        self.fields["catalogue"].choices = catalogues  # type: ignore[attr-defined]
        kinds = ready_recommenders()
        for number, slot in enumerate(template.slots, start=1):
            label = f"Recommender {number}" if len(template.slots) > 1 else "Recommender"
            self.fields[f"kind_{slot.key}"] = forms.ChoiceField(
                choices=kinds, initial=slot.key, required=False, label=label
            )
        self.fields["target"] = forms.IntegerField(
            min_value=1,
            max_value=_MOST_TESTERS,
            required=False,
            initial=protocol.recruitment.target,
            label="Testers who should finish",
            help_text="The launch check says what this many can detect.",
        )
        if "gender" in protocol.screener_questions():
            self.fields["balanced"] = forms.BooleanField(
                required=False, label="Admit no more than half women, and no more than half men"
            )
        else:
            del self.fields["noun"], self.fields["nouns"]

    def _kinds(self) -> dict[str, str]:
        return {
            slot.key: self.cleaned_data.get(f"kind_{slot.key}") or slot.key for slot in self._template.slots
        }

    def clean(self) -> None:
        if len(set(self._kinds().values())) < len(self._kinds()):
            raise forms.ValidationError(
                "Choose different recommenders. To compare settings of one, add it twice later."
            )

    def document(self) -> dict[str, Any]:
        given = self.cleaned_data
        noun = given.get("noun") or "film"
        nouns = given.get("nouns") or "films"
        document = self._template.document(self._kinds(), (noun, f"{noun}s" if nouns == "films" else nouns))
        plan = document.setdefault("recruitment", {})
        plan |= {"target": given["target"]} if given["target"] else {}
        if given.get("balanced"):
            plan["quotas"] = [
                {"key": key, "percent": 50, "when": [{"question": "gender", "one_of": [option]}]}
                for key, option in (("women", "woman"), ("men", "man"))
            ]
        document.setdefault("analysis", {})["question"] = given["question"]
        return (
            document
            | self.name()
            | {"catalogue": given["catalogue"] and catalogue_named(given["catalogue"]).name}
        )


class StudyFileForm(forms.Form):
    file = forms.FileField(label="Study file", help_text="A YAML file, such as one exported from a study.")

    def clean_file(self) -> yaml_format.StudyFile:
        upload = self.cleaned_data["file"]
        try:
            return yaml_format.load(upload.read(yaml_format.MAX_BYTES + 1), upload.name)
        except InputError as error:
            raise forms.ValidationError(str(error).splitlines()) from error
