import pytest
from django.core.management import call_command

from core.errors import InputError
from core.models import User
from core.tables.uploads import Upload
from studies.models import Study
from surveys import importing
from surveys.models import SavedQuestionnaire
from tests.support.designs import design, publish
from tests.support.files import workbook

TABLE = [
    ["Question", "Scale", "Reversed", "Type", "Options", "Labels", "Required"],
    ["Easy, mostly.", "Ease of use", "no", "", "", "", ""],
    ["Hard.", "ease of use", "x", "Likert", "", "", ""],
    ["Where?", "", "no", "Multiple choice", "At home|Im Büro|日本", "", "no"],
    ["How often?", "", "", "", "", "Never | Sometimes | Always", ""],
]


def read(content, name="f.txt", points=None):
    return importing.read(
        "q", Upload(content if isinstance(content, bytes) else content.encode(), name), points
    )[0]


def test_pasted_lines():
    page = read("Alone, at first\n\n# Ease\n1. Easy; quick\n2) Hard (R)\n", points=5)
    assert [(q.key, q.text, q.points, q.construct_key, q.reversed) for q in page.questions] == [
        ("q_1", "Alone, at first", 5, "", False),
        ("q_2", "Easy; quick", 5, "ease", False),
        ("q_3", "Hard", 5, "ease", True),
    ]


@pytest.mark.parametrize(
    "line",
    [
        "2) Hard (R).",
        "3. (R) Hard.",
        "Q4. Hard. [r]",
        "(9) Hard. (R)",
        "10.Hard. (R)",
        "1.\tHard. (R)",
        '"Hard. (R)"',
    ],
)
def test_a_line_as_people_type_it(line):
    first, second = read(f"# Ease\n#1 was best, I think.\n{line}", "f.csv").questions
    assert (first.text, second.text, second.reversed) == ("#1 was best, I think.", "Hard.", True)


def test_signs_stay_in_the_keys_of_options_and_a_number_may_have_a_decimal_comma():
    change, size = read("text;type;options;min\nChange?;;-1|0|+1|<5|>5;\nSize?;number;;0,5").questions
    assert [option.key for option in change.options] == ["minus_1", "0", "plus_1", "under_5", "over_5"]
    assert size.min == 0.5


def test_a_table_in_any_format():
    page = read(workbook(TABLE))
    assert page == read("\r\n".join(map("\t".join, TABLE)).encode("utf-16"))
    _, hard, where, often = page.questions
    assert ([c.key for c in page.constructs], len(page.scale("ease_of_use")), hard.reversed) == (
        ["ease_of_use"],
        2,
        True,
    )
    assert (where.type, where.required, [o.key for o in where.options]) == (
        "multiple",
        False,
        ["at_home", "im_buro", "option_3"],
    )
    assert (often.points, often.labels) == (3, ["Never", "Sometimes", "Always"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,type\nA,likrt", "line 2: 'likrt' is not a type of question; did you mean 'likert'"),
        ("text,points\nA,5\nB,12", "line 3: points: this should be less than or equal to 11"),
        ("key,text\na,A\na,B", "line 3: the key 'a' is already on line 2"),
        ("Hard (R)", "line 1: a reversed question needs a construct"),
        ("text,scale\nA,1-5", "line 2: '1-5' cannot name a construct"),
        ("No,Frage,Skala\n1,Ich vertraue.,trust", "no header row"),
        ("text,construct,points\nA,c,5\nB,c,7", "must have the same number of points"),
        ("Frage\tTyp\nA\tlikert", "no header row with the columns text"),
        ("\n", "has 0 questions"),
    ],
)
def test_a_faulty_file_is_refused_with_its_line(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_the_team_s_library_reaches_the_team_and_nobody_else(films, client, tmp_path):
    ana, ben, outsider = (User.objects.create(username=name, is_staff=True) for name in "abc")
    for slug, owner in (("one", ana), ("two", ben), ("three", outsider)):
        publish(design(slug=slug, recommenders=design()["recommenders"][:1]), owner)
    Study.objects.get(slug="two").memberships.create(user=ana, role="editor")
    client.force_login(ana)
    form = {"key": "ease", "pasted": "Easy.", "keep": "on"}
    assert "The draft now has ease" in client.post("/admin/studies/one/library/", form, follow=True).text
    assert "already has a questionnaire" in client.post("/admin/studies/one/library/", form).text
    saved = SavedQuestionnaire.objects.get().pk
    for user, slug, status in ((ben, "two", 302), (outsider, "three", 404)):
        client.force_login(user)
        address = f"/admin/studies/{slug}/library/change/"
        assert client.post(address, {"remove": saved}).status_code == 404
        assert client.post(address, {"add": saved, "revision": 1}).status_code == status
    (tmp_path / "q.txt").write_text("Mine.")
    call_command("questionnaire", "import", "three", "own", tmp_path / "q.txt")
    last = [
        study.draft_protocol().questionnaires[-1].questions[0].text for study in Study.objects.order_by("pk")
    ]
    assert last == ["Easy.", "Easy.", "Mine."]


def test_both_spellings_of_an_accent_name_one_construct():
    questionnaire = read("text,construct\nOne.,Vari\u00e9t\u00e9\nTwo.,Varie\u0301te\u0301\n", "f.csv")
    assert [construct.key for construct in questionnaire.constructs] == ["variete"]
