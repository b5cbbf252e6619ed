"""Turning shares into caps, and checking whether quotas can be met."""

from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from studies.protocol import parsing
from studies.protocol.checks import draft_checks, feasibility
from studies.protocol.checks.coverage import Coverage
from studies.protocol.fieldwork.apportionment import apportion
from studies.versioning import drafts
from tests.support.designs import SHORT, design, publish, quota, recruiting
from tests.support.visitor import Visitor

BANDS = [quota("young", 1, age=(18, 29)), quota("middle", 1, age=(30, 44))]
MARGINS = [
    quota("women", 2, gender="woman"),
    quota("men", 2, gender="man"),
    quota("young", 2, age=(0, 39)),
    quota("old", 2, age=(40, 120)),
]
BINARY = [{"question": "gender", "one_of": ["woman", "man"]}]


def document(age=None, **recruitment):
    made = design(steps=SHORT, recruitment=recruitment)
    made["questionnaires"][0]["questions"][0] |= {"whole": True, **(age or {})}
    return made


def advice(**recruitment):
    return [problem.message for problem in draft_checks.advice(parsing.parse(document(**recruitment)))]


def test_sainte_lague_gives_the_textbook_seats():
    # 8 seats: the quotients 100, 80, 33.3, 30, 26.7, 20, 20 and 16 (thousand) win.
    votes = {"a": 100_000, "b": 80_000, "c": 30_000, "d": 20_000}
    assert apportion(8, {key: Fraction(count) for key, count in votes.items()}) == {
        "a": 3,
        "b": 3,
        "c": 1,
        "d": 1,
    }


@given(st.lists(st.integers(0, 50), min_size=1, max_size=8).filter(any), st.integers(1, 200))
def test_shares_add_up_and_a_higher_target_lowers_no_cap(counts, places):
    shares = {str(key): Fraction(count) for key, count in enumerate(counts)}
    fewer, more = apportion(places, shares), apportion(places + 1, shares)
    assert sum(fewer.values()) == places
    assert all(fewer[key] <= more[key] for key in shares)


def test_percentages_that_make_a_whole_share_the_target_and_others_round_up():
    thirds = [{**quota(key, None, gender=key), "percent": 33.3} for key in ("woman", "man", "unsaid")]
    alone = [
        {**quota("a", None, age=(0, 20)), "percent": 7},
        {**quota("b", None, age=(21, 30)), "percent": 7.1},
    ]
    caps = parsing.parse(document(target=100, quotas=thirds + alone)).recruitment.caps()
    assert caps == {"woman": 34, "man": 33, "unsaid": 33, "a": 7, "b": 8}


@pytest.mark.slow
def test_each_answer_has_the_outcome_that_the_designer_showed(films, admin_client, admin_user):
    made = document({"required": False}, quotas=BANDS)
    made["recruitment"]["eligibility"] = [{"question": "gender", "one_of": ["woman", "man"]}]
    drafts.create_study(parsing.parse(made), admin_user)
    page = Visitor()
    page._read(admin_client.get("/admin/studies/trial/quotas/"))
    for row in (
        "0 to 17 In no quota",
        "18 to 29 Can count towards young",
        "30 to 44 Can count towards middle",
        "45 to 120 In no quota",
        "no answer In no quota",
        "“Unsaid” Screened out",
    ):
        assert row in page.text
    publish(made)
    for age, second in ((17, None), (29, "over_quota"), (30, "over_quota"), (45, None), ("", None)):
        assert [Visitor().screen(age=age).outcome for _ in range(2)] == [None, second]
    assert Visitor().screen(gender="unsaid").outcome == "screened_out"


def test_the_gap_between_bands_of_a_decimal_number_is_named():
    [message, *_] = advice(
        age={"whole": False}, quotas=BANDS, eligibility=[{"question": "age", "min": 18, "max": 44}]
    )
    assert message.endswith("are admitted: age: over 29, under 30")


def test_sound_quotas_get_no_advice():
    assert advice(target=4, quotas=MARGINS, eligibility=BINARY) == []


@pytest.mark.parametrize(
    ("recruitment", "message"),
    [
        ({"target": 5, "quotas": MARGINS, "eligibility": BINARY}, "stranded places: 1 of the 5"),
        (
            {"target": 10, "quotas": MARGINS[:2]},
            "no quota can take 6 of the 10 open place(s) (gender",
        ),
        ({"quotas": [*MARGINS[:2], quota("boys", 3, gender="man", age=(0, 9))]}, "fall short: boys by 1"),
        ({"quotas": BANDS, "eligibility": [{"question": "age", "min": 30}]}, "fall short: young by 1"),
        ({"eligibility": [{"question": "age", "min": 130}]}, "no answer to 'age' is eligible"),
        (
            {
                "quotas": [
                    quota("a", 1, gender="man", age=(0, 9)),
                    quota("b", 1, gender="woman", age=(10, 120)),
                ]
            },
            "combinations fall in no quota, and are admitted: age: 0 to 9 with gender: “Woman”",
        ),
    ],
)
def test_targets_that_cannot_be_met_are_named_before_launch(recruitment, message):
    assert message in " | ".join(advice(**recruitment))


@given(st.lists(st.integers(0, 3), min_size=5, max_size=5), st.integers(1, 7))
def test_the_most_that_can_be_filled_agrees_with_trying_every_sample(caps, target):
    rules = [*MARGINS, quota("young_men", 0, gender="man", age=(0, 39))]
    quotas = [{**each, "target": cap} for each, cap in zip(rules, caps, strict=True)]
    best = max(
        yw + ow + ym + om
        for yw, ow, ym, om in product(range(4), repeat=4)
        if all(n <= cap for n, cap in zip((yw + ow, ym + om, yw + ym, ow + om, ym), caps, strict=True))
    )
    protocol = parsing.parse(document(target=target, quotas=quotas, eligibility=BINARY))
    assert feasibility.outlook(Coverage(protocol)).fillable == min(best, target)


def test_the_recruit_tab_shows_who_is_still_wanted_and_warns_of_stranded_places(films, admin_client):
    no_old_men = quota("old_men", 0, gender="man", age=(40, 120))
    for quotas, stranded in ((MARGINS, False), ([*MARGINS, no_old_men], True)):
        publish(document(target=4, quotas=quotas, eligibility=BINARY))
        if not stranded:
            Visitor().screen(gender="woman", age=20), Visitor().screen(gender="woman", age=25)
        text = admin_client.get("/admin/studies/trial/recruit/").text
        assert ("Stranded places: 2 of the 2" in text) == stranded
        assert ("age: 40 to 120; gender: “Man”" in text) != stranded
        assert "age: 0 to 39; " not in text


def test_publishing_a_cap_below_the_places_taken_is_pointed_out(films, admin_client):
    study = recruiting()
    Visitor().screen(), Visitor().screen()
    drafts.save_draft(study, document(target=1), study.revision)
    assert (
        "the target is 1, but 2 live testers have a place" in admin_client.get("/admin/studies/trial/").text
    )


def test_a_share_too_small_for_one_place_is_pointed_out(films, admin_client, admin_user):
    quotas = [
        {**quota(key, None, gender=key), "percent": share} for key, share in (("woman", 98), ("man", 2))
    ]
    assert "1 quota(s) round to no place" in advice(target=10, quotas=quotas)[0]
    drafts.create_study(parsing.parse(document(target=10, quotas=quotas)), admin_user)
    assert (
        "<strong>Always turned away</strong>: no place under man"
        in admin_client.get("/admin/studies/trial/quotas/").text
    )


def test_testers_in_no_quota_who_take_a_quota_s_place_bring_a_warning(films, admin_client):
    recruiting(target=4, quotas=MARGINS[:2])
    for gender, is_short in (("woman", False), ("unsaid", True)):
        Visitor().screen(gender=gender)
        assert (
            "Too few places are left" in admin_client.get("/admin/studies/trial/monitor/").text
        ) == is_short
