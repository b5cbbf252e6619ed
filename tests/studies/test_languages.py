import csv
import gettext
import io
import re
import shutil
import subprocess

import pytest
from django.conf import settings as django_settings
from django.core.management import call_command
from django.template import Context, Template, TemplateSyntaxError
from django.template.loader import render_to_string

from analysis.data.dataset import Dataset
from core import translation
from core.errors import InputError
from studies.models import Impression, Participant
from studies.protocol import parsing, wording
from studies.protocol.languages import places_differ
from studies.protocol.steps.base import StepSpec
from studies.versioning import publish_checks
from surveys.models import Answer
from tests.support.designs import CONSENT, OPINION, PICK, PROLIFIC, SCREENER, design, factor, publish, wave
from tests.support.visitor import Visitor

ROOT = django_settings.TEMPLATES[0]["DIRS"][0].parent
GERMAN = {
    "key": "de",
    "texts": {"May we?": "Dürfen wir?", "Woman": "Frau", "Hi": "Hallo", "Finish": "Fertig"},
}
LANGUAGES = [{"key": "en"}, GERMAN, {"key": "ar", "texts": {"Continue": "متابعة"}}]

needs_gettext = pytest.mark.skipif(not shutil.which("msgfmt"), reason="GNU gettext is not installed")


def compiled(po_file):
    """Return what GNU gettext makes of a message file. It leaves out empty, fuzzy and obsolete entries."""
    command = ["msgfmt", "--check-format", "--output-file=-", po_file]
    data = subprocess.run(command, check=True, capture_output=True).stdout
    messages = gettext.GNUTranslations(io.BytesIO(data))._catalog
    return {english: text for english, text in messages.items() if english}


def test_every_phrase_and_default_text_is_in_every_language_with_its_placeholders():
    steps = [{"key": kind, "type": kind} for kind in StepSpec.registry]
    defaults = wording.texts(parsing.parse({"slug": "s", "title": "Continue", "steps": steps}))
    assert set(defaults) - set(translation.all_phrases()) == set()
    assert {folder.name for folder in translation.LOCALE_DIR.iterdir()} == set(translation.TRANSLATED)
    for code in translation.BUILT_IN:
        messages = translation.built_in_phrases(code)
        assert set(messages) == set(translation.all_phrases())
        assert [english for english, text in messages.items() if places_differ(english, text)] == []


@needs_gettext
@pytest.mark.parametrize("code", translation.TRANSLATED)
def test_the_committed_mo_file_matches_its_po_file(code):
    assert translation.built_in_phrases(code) == compiled(
        translation.LOCALE_DIR / code / "LC_MESSAGES/django.po"
    )


@needs_gettext
def test_the_message_files_have_exactly_the_phrases_of_the_code_and_templates(
    tmp_path, monkeypatch, settings
):
    shutil.copytree(ROOT, tmp_path, ignore=shutil.ignore_patterns(".*", "__pycache__"), dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    settings.LOCALE_PATHS = [tmp_path / folder.relative_to(ROOT) for folder in settings.LOCALE_PATHS]
    call_command("makemessages", locale=["de"], verbosity=0)

    po_file = tmp_path / "core/locale/de/LC_MESSAGES/django.po"
    assert subprocess.check_output(["msgattrib", "--untranslated", po_file], encoding="utf-8") == ""
    assert subprocess.check_output(["msgattrib", "--only-fuzzy", po_file], encoding="utf-8") == ""
    assert compiled(po_file) == translation.built_in_phrases("de")


def render(source, code, overrides, **context):
    with translation.override(translation.Translator(code, overrides)):
        return Template(source).render(Context(context))


@pytest.mark.parametrize(
    "source",
    [
        '{% translate "Return to {panel}" panel=name %}',
        "{% blocktranslate trimmed with panel=name %}\n  Return\n  to {panel}\n{% endblocktranslate %}",
    ],
)
@pytest.mark.parametrize(
    ("code", "overrides", "expected"),
    [
        ("en", {}, "Return to &lt;b&gt;{panel}"),
        ("de-AT", {}, "Zurück zu &lt;b&gt;{panel}"),
        ("de", {"Return to {panel}": ""}, "Zurück zu &lt;b&gt;{panel}"),
        ("de", {"Return to {panel}": "<i>100% {panel}"}, "&lt;i&gt;100% &lt;b&gt;{panel}"),
        ("fi", {}, "Return to &lt;b&gt;{panel}"),
        ("fi", {"Return to {panel}": "{panel} {panel.upper}"}, "&lt;b&gt;{panel} {panel.upper}"),
    ],
)
def test_both_tags_prefer_the_study_s_translation_and_keep_it_as_text(source, code, overrides, expected):
    assert render(source, code, overrides, name="<b>{panel}") == expected


def test_a_translation_without_placeholders_is_escaped_too():
    assert render('{% translate "Continue" %}', "de", {"Continue": '"><b>'}) == "&quot;&gt;&lt;b&gt;"


@pytest.mark.parametrize("start", ["{% blocktranslate %}Hi", "{% blocktranslate trimmed %}Hi {{ name }}"])
def test_a_block_that_would_be_extracted_in_other_words_is_refused(start):
    with pytest.raises(TemplateSyntaxError, match="around plain text"):
        Template(start + "{% endblocktranslate %}")


def test_a_tester_s_page_loses_its_template_s_indentation_but_not_that_of_their_text():
    question = {"name": "comment", "typed": "\n  two spaces"}
    page = render_to_string("surveys/text.html", {"question": question})
    assert re.findall(r"(?m)^ +.*", page) == ["  two spaces</textarea>"]
    assert ">\n\n  two spaces" in page


def test_no_template_loads_django_s_tags_which_would_ignore_the_tester_s_language():
    templates = (ROOT / "templates").rglob("*.html")
    assert [path for path in templates if re.search(rb"{% load [^%]*i18n", path.read_bytes())] == []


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


@pytest.mark.slow
def test_translating_in_the_form_and_by_spreadsheet_clears_the_warning(study, admin_client):
    def warnings():
        study.refresh_from_db()
        return [
            each.message
            for each in publish_checks.advice(study.draft_protocol())
            if "into de" in each.message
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
        [header, *([text, known or text.upper()] for text, known in rows), ["Gone", "Weg"]]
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
