import ast
import csv
import io
import re

import pytest
from django.conf import settings as django_settings

from analysis.data.dataset import Dataset
from core import translation
from core.errors import InputError
from studies.models import Impression, Participant
from studies.protocol import parsing, wording
from studies.protocol.languages import places_differ
from studies.protocol.steps.base import StepSpec
from studies.versioning import publishing
from surveys.models import Answer
from tests.support.designs import CONSENT, OPINION, PICK, PROLIFIC, SCREENER, design, factor, publish, wave
from tests.support.visitor import Visitor

ROOT = django_settings.TEMPLATES[0]["DIRS"][0].parent
GERMAN = {
    "key": "de",
    "texts": {"May we?": "Dürfen wir?", "Woman": "Frau", "Hi": "Hallo", "Finish": "Fertig"},
}
LANGUAGES = [{"key": "en"}, GERMAN, {"key": "ar", "texts": {"Continue": "متابعة"}}]


def said_in_the_source():
    for path in (ROOT / "templates").rglob("*.html"):
        yield from (match[2] for match in re.finditer(r"""\{% say (["'])(.+?)\1""", path.read_text()))
    for path in (
        each for name in ("catalogues", "studies", "surveys") for each in (ROOT / name).rglob("*.py")
    ):
        for call in ast.walk(
            ast.parse(text)
            if re.search(r"translate\(|RefusalError\(", text := path.read_text())
            else ast.Pass()
        ):
            if isinstance(call, ast.Call) and getattr(call.func, "id", "") in ("translate", "RefusalError"):
                parts = (node for argument in call.args for node in ast.walk(argument))
                yield from (node.value for node in parts if isinstance(getattr(node, "value", None), str))


def test_every_phrase_and_usual_text_is_in_every_language_with_its_places():
    steps = [{"key": kind, "type": kind} for kind in StepSpec.registry]
    usual = wording.texts(parsing.parse({"slug": "s", "title": "Continue", "steps": steps}))
    said = set(said_in_the_source())
    assert len(said) > 150
    for code in translation.BUILT_IN:
        table = translation.built_in(code)
        assert {*said, *usual} - table.keys() == set()
        assert [text for text, own in table.items() if not own or places_differ(text, own)] == []


@pytest.fixture
def study(films, time):
    text = {"key": "hello", "type": "text", "text": "$words"}
    steps = [CONSENT, SCREENER, text, {**PICK, "explain": True}, OPINION, *wave(2)]
    return publish(
        design(languages=LANGUAGES, steps=steps, factors=[factor("f", "between", "x", words=["Hi"])])
    )


def test_a_tester_keeps_one_language_from_consent_to_their_rights_and_the_data_keeps_its_keys(study):
    visitor = Visitor()
    assert ("May we?" in visitor.text, visitor.page.html["lang"]) == (True, "en")
    assert "Wählen Sie Ja oder Nein" in visitor.follow("Deutsch").submit(consent=None).text
    assert "Frau" in visitor.submit().open(lang="en").text
    assert "Tausendertrennzeichen" in visitor.submit(age="1.000").text
    assert "Hallo" in visitor.submit().text
    assert "Wählen Sie eines aus." in visitor.submit().text
    assert Impression.objects.first().explanation.startswith("Bewertet von")
    assert "Stimme zu" in visitor.submit().text
    assert "Fertig" in visitor.text
    assert "Sonntag, 8. März 2026 um 12:00" in visitor.submit().text
    assert "Dürfen wir?" in visitor.follow("Teilnahme beenden").text
    dataset = Dataset(study, "live")
    assert [(row["text"], row["answer"]) for row in dataset.consents()] == [
        ("Dürfen wir?", "Ja, ich bin einverstanden")
    ]
    assert (
        [row["language"] for row in dataset.participants()],
        Answer.objects.get(question="gender").value,
    ) == (["de"], "woman")
    assert "Continue" in Visitor().text  # nothing of it is left for the next request


@pytest.mark.parametrize(
    ("header", "code", "direction"),
    [("fr, de-AT;q=0.8, en;q=0.5", "de", "ltr"), ("ar-EG", "ar", "rtl"), ("ja", "en", "ltr")],
)
def test_the_browser_s_language_is_used_if_the_study_has_it(study, header, code, direction):
    visitor = Visitor()
    visitor.client.defaults["HTTP_ACCEPT_LANGUAGE"] = header
    assert (visitor.reload().submit().page.html.attrs, Participant.objects.get().language) == (
        {"lang": code, "dir": direction},
        code,
    )
    assert ("متابعة" in visitor.text) == (code == "ar")


def test_a_panel_s_id_outlasts_a_change_of_language_and_a_refusal_is_translated(films):
    publish(design(languages=[{"key": "cs"}, GERMAN], recruitment={"source": PROLIFIC}))
    assert "Tento odkaz je neúplný" in Visitor().text
    Visitor(PROLIFIC_PID="abc").follow("Deutsch").submit()
    assert Participant.objects.values_list("language", "contact__identity").get() == ("de", "abc")


def test_a_translation_must_keep_its_insertions(films):
    with pytest.raises(InputError, match=r"must hold \{number\}"):
        publish(design(languages=[{"key": "de", "texts": {"{number} s left": "noch {Zahl} s"}}]))


def test_translating_in_the_form_and_by_spreadsheet_clears_the_warning(study, admin_client):
    def warnings():
        study.refresh_from_db()
        return [
            each.message for each in publishing.advice(study.draft_protocol()) if "into de" in each.message
        ]

    address = "/admin/studies/trial/languages/de/"
    assert address in admin_client.get("/admin/studies/trial/").text
    form = admin_client.get(address).context["texts"]
    fields = {field.name: field.value() for field in form} | {
        "text_0": "=Versuch",
        "revision": study.revision,
    }
    admin_client.post(address, fields)
    assert "such as 'Age'" in warnings()[0]
    assert "changed elsewhere" in admin_client.post(address, fields).text

    header, *rows = csv.reader(
        io.StringIO(admin_client.get(address + "?download").content.decode("utf-8-sig"))
    )
    sheet = io.StringIO()
    csv.writer(sheet, delimiter=";").writerows(
        [header, *([text, own or text.upper()] for text, own in rows), ["Gone", "Weg"]]
    )
    assert (
        "1 row(s)" in admin_client.post(address, {"upload": "", "pasted": sheet.getvalue()}, follow=True).text
    )
    assert warnings() == []
    texts = study.draft_protocol().languages[1].texts
    assert (texts["A trial"], texts["Age"], texts["Finish"], "Continue" in texts) == (
        "=Versuch",
        "AGE",
        "Fertig",
        False,
    )
