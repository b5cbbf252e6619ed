"""Making quotas from a table of the population."""

import pytest

from core.errors import InputError
from core.tables.uploads import Upload
from studies.models import Study
from studies.protocol import parsing
from studies.protocol.questions.number import NumberSpec
from studies.recruitment import population
from studies.recruitment.population_groups import rule_for
from studies.versioning import drafts
from tests.support.designs import design, quota

PROTOCOL = parsing.parse(design(recruitment={"target": 50, "eligibility": [{"question": "age", "min": 18}]}))
LONG = "gender,age,count\nwoman,18-44,2000\nwoman,45+,3000\nman,18-44,4000\nman,45+,1000\n"
MARGINAL = {"gender_woman": 50, "gender_man": 50, "age_18_44": 60, "age_45_plus": 40}
INTERLOCKED = {
    "age_18_44-gender_woman": 20,
    "age_45_plus-gender_woman": 30,
    "age_18_44-gender_man": 40,
    "age_45_plus-gender_man": 10,
}


def read(text, interlocked=False):
    quotas, notes = population.quotas_from(PROTOCOL, Upload(text.encode(), "people.csv"), interlocked)
    return {each.key: each.percent for each in quotas}, notes


@pytest.mark.parametrize(
    "text",
    [
        LONG,
        LONG.replace("age,count", "Age (2 categories),Observation"),
        "age,Both sexes,Woman,Man\n18-44,6,2,4\n45+,4,3,1\n",
        "Census 2021\n\nGender;Age group;Population\r\nWoman;18 – 44;2.000\r\nWoman;45 and over;3.000\r\n"
        "Man;18 to 44 years;4.000\r\nMan;over 44;1.000\r\nTotal;;10.000\r\n",
        "age\twoman\tman\tTotal\n0-17\t9,000\t900\t9,900\n"
        "18-44\t2,000\t4,000\t6,000\n45+\t3,000\t1,000\t4,000\n",
        "gender,age,%\nwoman,18-44,20%\nwoman,45+,30%\nman,18-44,40%\nman,45+,10%\n",
        "gender;age;share\nwoman;18-44;0,2\nwoman;45+;0,3\nman;18-44;0,4\nman;45+;0,100\n",
        "gender,age,count\nwoman,18-44,2 000 000\nwoman,45+,3 000 000\n"
        "man,18-44,4 000 000\nman,45+,1 000 000\n",
    ],
)
def test_a_table_as_people_write_it_gives_the_same_quotas(text):
    assert (read(text)[0], read(text, interlocked=True)[0]) == (MARGINAL, INTERLOCKED)


@pytest.mark.parametrize(
    "text",
    [
        "question,answer,percent\ngender,woman,50\ngender,man,50\nage,18-44,60\nage,45+,40\n",
        "gender,age,n\nwoman,,5\nman,,5\n,18-44,600\n,45+,400\n",
    ],
)
def test_margins_alone_cannot_interlock(text):
    shares, notes = read(text, interlocked=True)
    assert shares == MARGINAL
    assert "cannot interlock" in notes[-1]


def test_what_was_left_out_or_scaled_is_said():
    shares, notes = read("age,percent\nunder 15,10\n15-24,20\n25+,60\n")
    assert shares == {"age_15_24": 25, "age_25_plus": 75}
    for note, words in zip(notes, ("add up to 90", "Only part", "is eligible: age ≤ 14"), strict=True):
        assert words in note


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LONG.replace("man,45+,1000", "male,45+,1000"), "line 5: gender has no option 'male'"),
        (LONG.replace("woman,45+", "woman,05-Sep"), "line 3: '05-Sep' is not a band of age"),
        (LONG.replace("45+", "44+"), "“age ≥ 44” overlaps"),
        (LONG + "man,45+,7\n", "line 6: this group is already on line 5"),
        (LONG.replace("woman,45+", ",45+"), "line 3: gender is empty"),
        (LONG.replace("3000", "many"), "line 3: the figure 'many' is not a number"),
        (LONG.replace("3000", "-3"), "line 3: the figure -3 is below zero"),
        (LONG.replace("2000", "2.500").replace("3000", "3.5"), "line 2: beside 3.5, '2.500' could be"),
        ("age,woman,Male\n18+,1,2\n", "line 1: the column 'Male' is not an option of gender"),
        ("sex,count\nwoman,1\n", "named after a screener question: age, gender"),
        ("age,size\n18+,1\n", "no column is called count or percent"),
        ("age,count\n", "holds no group"),
        ("age,count\n0-5,4\n", "counts nobody who is eligible"),
    ],
)
def test_a_faulty_table_is_refused_with_its_line(text, message):
    with pytest.raises(InputError) as error:
        read(text)
    assert message in str(error.value)


def test_pasting_a_table_in_the_admin_replaces_only_the_quotas_on_its_questions(
    films, admin_client, admin_user
):
    quotas = [quota("men", 9, gender="man"), quota("young", 9, age=(18, 29))]
    drafts.create_study(parsing.parse(design(recruitment={"target": 10, "quotas": quotas})), admin_user)
    form = {"revision": 1, "kind": "marginal", "keep_others": "on"}
    url = "/admin/studies/trial/quotas/population/"
    assert "gender has no option" in admin_client.post(url, {**form, "pasted": "gender\tn\nx\t1"}).text
    page = admin_client.post(url, {**form, "pasted": "gender\tn\nwoman\t62\nman\t38"}, follow=True)
    assert "2 quotas are in the draft" in page.text
    assert Study.objects.get().draft_protocol().recruitment.caps() == {
        "young": 9,
        "gender_woman": 6,
        "gender_man": 4,
    }


@pytest.mark.parametrize("heading", ["gender,count", "question,answer,n"])
def test_thousands_beside_a_small_count_are_not_taken_for_decimals(heading):
    prefix = "gender," if "question" in heading else ""
    rows = [prefix + row for row in ('woman,"51,000"', 'man,"48,500"', "unsaid,500")]
    assert list(read("\n".join([heading, *rows]))[0].values()) == [51, 48.5, 0.5]


def test_bands_may_have_thousands_and_a_currency():
    income = NumberSpec(type="number", key="income")
    rules = [
        rule_for(income, label) for label in ("under £20,000", "20.000 - 39.999", "$1,000,000+", "1.5-2,5")
    ]
    assert [(r.min, r.max) for r in rules] == [
        (None, 19_999),
        (20_000, 39_999),
        (1_000_000, None),
        (1.5, 2.5),
    ]
