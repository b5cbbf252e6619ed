"""Sample sizes are those of R's pwr package."""

import io
import json

import pytest
from bs4 import BeautifulSoup
from django.core.management import CommandError, call_command
from scipy import stats

from analysis import outputs
from core.background import jobs
from core.models import User
from studies.models import Participant
from tests.support.designs import CONSENT, OPINION, design, factor, mixed_design, publish
from tests.support.visitor import Visitor

pytestmark = pytest.mark.django_db


def plan(options):
    printed = io.StringIO()
    call_command("plan", "--json", *options.split(), stdout=printed)
    return json.loads(printed.getvalue())


def exact_welch_power(d, n):
    """With equal groups, t is Student's, and its df depend only on one group's share of the variance."""

    def given(share):
        critical = stats.t.isf(0.025, (n - 1) / (share**2 + (1 - share) ** 2))
        return stats.ncf.sf(critical**2, 1, 2 * n - 2, d**2 * n / 2)

    return stats.beta((n - 1) / 2, (n - 1) / 2).expect(given)


def test_losses_and_pay_turn_a_sample_size_into_a_cost():
    losses = (
        "--careless 0.2 --dropout 20% --screen-out 50 --pay 3 --dropout-pay 1 --screen-out-pay 0,1 --fee 25%"
    )
    result = plan(f"--effect 0.5 {losses}")
    needed = result["needed"]
    assert [needed[key] for key in ("analysed", "completed", "admitted", "started")] == [128, 160, 200, 400]
    assert needed["cost"] == (160 * 3 + 40 * 1 + 200 * 0.1) * 1.25
    # Welch's test has a little less power than the 0.8015 that pwr gives for Student's.
    assert needed["power"] == pytest.approx(exact_welch_power(0.5, 64), abs=1e-5)
    assert exact_welch_power(result["detectable_effect"], 64) == pytest.approx(0.8, abs=1e-5)
    at_hand = plan(f"--effect 0.5 {losses} --budget {needed['cost']}")["available"]
    assert at_hand == needed


@pytest.mark.parametrize(
    ("options", "key", "expected"),
    [
        ("--effect 0.5 --design within", "needed", 34),
        ("--effect 0.5 --power 90%", "needed", 172),
        ("--effect 0,5 --dropout 0,0 --pay 0,00", "needed", 128),
        ("--effect 0.5 --tests 5", "needed", 192),
        ("--effect 0.25 --levels 4", "classical", 180),
        ("--effect 0.2 --baseline 0.3", "classical", 186),
        # By hand: the smaller group needs 2.8016² (1 + 1.92 / df) / (0.75 d²) = 66.5, with Welch's 112 df.
        ("--effect 0.4 --weights 1:3", "needed", 4 * 67),
    ],
)
def test_each_design_s_sample_size(options, key, expected):
    result = plan(options)[key]
    assert (result["analysed"] if key == "needed" else result) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "Give the effect"),
        ("--effect much", "--effect: Enter a number"),
        ("--effect 0.5 --dropout 100%", "--dropout"),
        ("--effect 0.00001", "more than 10,000,000"),
        ("--effect 0.5 --baseline 0.8", "between 0 and 1"),
        ("--effect 0.5 --weights 1:0", "--weights: Give a number"),
        ("--effect 0.5 --weights 1:2 --levels 3", "one for each of its 3 levels"),
        ("--effect 0.5 --weights 1:2 --design within", "for a between factor"),
        ("--effect 0.1 --baseline 0.3 --kind ordinal", "only for an outcome of yes or no"),
        ("--effect 0.5 --pay 5 --budget 9", "fewer than two"),
        (f"--pilot {__file__}", "is not the results.json"),
    ],
)
def test_bad_input_names_its_cause(options, message):
    with pytest.raises(CommandError, match=message):
        plan(options)


def test_a_study_gives_its_design_and_number_of_tests(films):
    publish(mixed_design(analysis={"primary": ["ease", "pick.seconds"]}))
    assumed = plan("--study trial --effect 0.5")["assumptions"]
    assert [assumed[key] for key in ("design", "levels", "tests", "testers")] == ["between", 2, 4, 100]
    within = plan("--study trial --factor explanation --effect 0.5 --pay 1 --budget 500")
    assert (within["assumptions"]["design"], within["available"]["analysed"]) == ("within", 500)


@pytest.mark.parametrize(
    ("options", "method", "smallest_share"),
    [
        ("", "Robust ANOVA-type F test", 1 / 4),
        ("--outcome easy", "Robust ANOVA-type F test of ranks", 1 / 4),
        ("--outcome pick.completed", "Logistic GEE (bias-reduced)", 1 / 4),
        ("--levels 3 --repeats 1", "Welch ANOVA", 1 / 3),
    ],
)
def test_a_study_gives_its_weights_and_its_outcome_s_method(films, options, method, smallest_share):
    document = mixed_design(analysis={"primary": ["ease"]})
    document["factors"][0]["levels"][1]["weight"] = 3
    publish(document)
    result = plan(f"--study trial --effect 0.5 {options}")
    assert result["test"] == method
    assert result["needed"]["per_condition"] == pytest.approx(result["needed"]["analysed"] * smallest_share)


def test_a_primary_choice_is_planned_as_a_chi_square_test_and_shares_the_correction(films):
    intro = {"key": "intro", "type": "text", "text": "$words"}
    steps = [CONSENT, intro, {"key": "about", "type": "survey", "questionnaire": "about"}, OPINION]
    factors = [factor("g", "between", "a", "b", words=["One", "Two"])]
    document = design(factors=factors, steps=steps, analysis={"primary": ["favourite", "ease"]})
    options = [{"key": key, "text": key} for key in ("list", "grid", "carousel")]
    document["questionnaires"][0]["questions"] = [
        {"key": "favourite", "type": "choice", "text": "Which layout?", "options": options}
    ]
    publish(document)
    result = plan("--study trial --effect 0.5 --testers 200")
    assert (result["test"], result["assumptions"]["tests"]) == ("Pearson chi-square test", 2)
    # Cohen's w² is d² / (4 + d²), and three options in two groups give two degrees of freedom.
    expected = stats.ncx2.sf(stats.chi2.isf(0.025, 2), 2, 200 * 0.25 / 4.25)
    assert result["available"]["power"] == pytest.approx(expected, abs=1e-4)


@pytest.mark.slow
def test_the_page_plans_from_a_pilot_that_one_may_see(films, admin_client, client, time):
    study = publish(design(factors=[factor("g", "between", "a", "b")], steps=[CONSENT, OPINION]))
    answers = {"a": [1, 2, 3, 4], "b": [2, 3, 4, 5]}
    for _ in range(8):
        visitor = Visitor().submit()
        point = answers[Participant.objects.latest("pk").levels["g"]].pop()
        visitor.submit(easy=point, hard=6 - point)
    for _ in range(2):
        Visitor().submit()
    time.advance(days=1)
    report = outputs.create(study, "report", "live", None)
    jobs.run(report.job_id)
    page = BeautifulSoup(admin_client.get("/admin/plan/", {"pilot": report.pk, "pay": 2}).text, "html.parser")
    # d is 1 / 1.291 and g is 0.673, for which pwr gives 35.7 in each group. A fifth dropped out.
    for part in ("You need 72 usable testers", "About 90 must get a place", "costs about 144.00"):
        assert part in page.text
    assert page.select("svg polyline")
    client.force_login(User.objects.create(username="other", is_staff=True))
    assert client.get("/admin/plan/", {"pilot": report.pk}).status_code == 422


def test_a_pilot_s_d_is_not_taken_for_another_design_s_effect(tmp_path):
    (tmp_path / "t.csv").write_text("arm,score\na,1.5\na,2\na,4\nb,3\nb,5\nb,9\n")
    call_command("analyse", tmp_path / "t.csv", "--out", tmp_path, "--between", "arm", "--outcome", "score")
    with pytest.raises(CommandError, match="For another design, give the effect"):
        plan(f"--pilot {tmp_path} --levels 3")


def test_a_pilot_that_shows_no_effect_says_which_was_looked_for(tmp_path):
    (tmp_path / "t.csv").write_text("arm,score\n" + "".join(f"{a},{n}.5\n" for a in "abc" for n in (1, 2, 4)))
    call_command("analyse", tmp_path / "t.csv", "--out", tmp_path, "--between", "arm", "--outcome", "score")
    with pytest.raises(CommandError, match=r"no effect to plan from \(score by arm"):
        plan(f"--pilot {tmp_path}")
