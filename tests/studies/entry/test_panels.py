"""Panels as their own documents describe them: waves, previews, screen-outs and the way back."""

import pytest

from studies.models import Participant
from studies.protocol import parsing
from studies.versioning import publish_checks, publishing
from tests.support.designs import CONSENT, OPINION, PROLIFIC, design, recruiting, wave
from tests.support.visitor import Visitor

pytestmark = pytest.mark.usefixtures("films", "time")

BACK = "https://app.prolific.com/submissions/complete?cc="
CONNECT = {"type": "cloudresearch", "completion_url": "https://connect.example/done"}
SONA = {"type": "sona", "credit_url": "https://school.sona-systems.com/credit?survey_code={id}"}
SCREEN_OUT = {**PROLIFIC, "exits": [{"outcome": "screened_out", "code": "OUT"}]}
ADULTS = [{"question": "age", "min": 18}]
REAL = {"PROLIFIC_PID": "5f" * 12, "STUDY_ID": "6a" * 12, "SESSION_ID": "6b" * 12}
PREVIEW = {**REAL, "SESSION_ID": "0k2m9xq7w1zp"}


def problems(source, *waves):
    document = design(steps=[CONSENT, OPINION, *waves], recruitment={"source": source})
    return " | ".join(problem.message for problem in publish_checks.problems(parsing.parse(document)))


def returns_to(visitor):
    link = visitor.page.select_one("[data-return-seconds]")
    return link and link["href"]


@pytest.mark.parametrize(
    ("source", "waves", "message"),
    [
        (PROLIFIC, wave(2), "needs a completion code of its own"),
        (PROLIFIC, wave(2, completion_code="DONE"), "is used for another wave or exit"),
        (SCREEN_OUT, wave(2, completion_code="OUT"), "is used for another wave or exit"),
        (PROLIFIC, [*wave(2, completion_code="A"), *wave(3, completion_code="A")], "another wave or exit"),
        (CONNECT, wave(2), "needs a completion code of its own"),
        (CONNECT, wave(2, completion_url=CONNECT["completion_url"]), "another wave or exit"),
        ({**PROLIFIC, "signed_links": True}, [], "workspace"),
    ],
)
def test_a_panel_that_could_not_pay_or_check_testers_blocks_publishing(source, waves, message):
    assert message in problems(source, *waves)


def test_each_of_prolific_s_studies_shows_its_own_code_and_no_other(time):
    waves = [*wave(2, completion_code="ONE"), *wave(3, completion_code="TWO")]
    recruiting([CONSENT, OPINION, *waves], source=PROLIFIC)
    tester = Visitor()

    def enter(study):
        return tester.open(PROLIFIC_PID="abc", STUDY_ID=study, SESSION_ID=f"in-{study}")

    assert (enter("first").finish().codes, returns_to(tester)) == (["ONE"], BACK + "ONE")
    assert (enter("second").outcome, tester.codes) == ("waiting", [])
    time.advance(days=7)
    assert "ONE" not in enter("second").response.text
    assert (tester.finish().codes, returns_to(tester)) == (["TWO"], BACK + "TWO")
    time.advance(days=7)
    assert enter("third").finish().codes == ["DONE"]
    assert [enter(study).codes for study in ("first", "second", "third")] == [["ONE"], ["TWO"], ["DONE"]]


def test_a_wave_shows_the_last_one_s_code_only_to_somebody_who_had_no_waiting_page(time):
    recruiting([CONSENT, OPINION, *wave(2, completion_code="ONE")])
    prompt, slow = Visitor().finish(), Visitor().submit()
    time.advance(days=7)
    assert (prompt.reload().codes, slow.submit().codes) == ([], ["ONE"])


def test_somebody_who_comes_for_a_missed_wave_is_not_given_the_last_wave_s_code(time):
    recruiting([CONSENT, OPINION, *wave(2, completion_code="ONE")], source=PROLIFIC)
    tester = Visitor(PROLIFIC_PID="abc", STUDY_ID="first").finish()
    time.advance(days=30)
    assert (tester.open(PROLIFIC_PID="abc", STUDY_ID="second").outcome, tester.codes) == ("missed", [])
    assert "return your submission" in tester.text


@pytest.mark.slow
def test_prolific_s_preview_is_a_pilot_run_that_does_not_give_the_pilot_link_away():
    study = recruiting(source=PROLIFIC)
    preview = Visitor(**PREVIEW)
    assert "Pilot run" in preview.text
    assert preview.finish().codes == ["DONE"]
    elsewhere = Visitor().browse(preview.page.select_one("footer a")["href"]).follow("See your final page")
    assert study.pilot_key not in str(elsewhere.response.redirect_chain) + elsewhere.response.text
    assert preview.submit("restart").finish().outcome == "completed"
    assert "Pilot run" not in preview.open(**REAL).text
    assert preview.finish().outcome == "completed"
    assert list(Participant.objects.order_by("pk").values_list("mode", flat=True)) == [
        "pilot",
        "pilot",
        "live",
    ]


def test_a_preview_does_not_open_a_closed_study():
    publishing.set_status(recruiting(source=PROLIFIC), "closed")
    assert Visitor(**PREVIEW).page.h1.text == "This study is closed"


@pytest.mark.parametrize(("choice", "mode"), [("is a preview", "pilot"), ("A real tester", "live")])
def test_a_researcher_who_comes_from_any_panel_is_asked_whether_it_is_a_preview(admin_user, choice, mode):
    recruiting(source=SONA)
    researcher = Visitor()
    researcher.client.force_login(admin_user)
    assert not researcher.open(id="11").page.select("form")
    assert researcher.follow(choice).finish().outcome == "completed"
    assert Participant.objects.get().mode == mode


@pytest.mark.slow
def test_the_researcher_is_told_before_prolific_s_screen_out_slots_run_out(admin_client):
    def told():
        return [admin_client.get(f"/admin/studies/trial/{tab}/").text for tab in ("recruit", "monitor")]

    recruiting(source=SCREEN_OUT, eligibility=ADULTS, target=1)
    Visitor(PROLIFIC_PID="a").screen(age=17)
    assert all("1 tester has been given the screen-out code" in page for page in told())
    recruiting(source={**SCREEN_OUT, "screen_out_slots": 5}, eligibility=ADULTS, target=1)
    for name in "bcd":  # the first gets the place, and the others find none
        Visitor(PROLIFIC_PID=name).screen()
    assert all("3 of 5" in page and "running out" not in page for page in told())
    Visitor(PROLIFIC_PID="e").screen()
    assert all("running out" in page for page in told())
    Visitor(PROLIFIC_PID="f").screen()
    assert all("has probably paused" in page for page in told())


def test_the_last_page_sends_the_tester_back_unless_there_is_more_to_read_or_decide(time):
    truth = {"key": "truth", "type": "debrief", "text": "It was rigged."}
    exits = [{"outcome": each, "code": each} for each in ("screened_out", "declined", "withdrawn")]
    steps = [*design()["steps"][:2], OPINION, truth]
    recruiting(steps, source={**PROLIFIC, "exits": exits}, eligibility=ADULTS)
    done = Visitor(PROLIFIC_PID="a").screen().submit()
    assert ("rigged" in done.text, returns_to(done)) == (True, None)
    assert (returns_to(done.submit()), done.codes) == (BACK + "DONE", ["DONE"])
    assert BACK + "DONE" in done.page.select_one("noscript meta[http-equiv=refresh]")["content"]
    assert returns_to(Visitor(PROLIFIC_PID="b").screen(age=17)) == BACK + "screened_out"
    assert returns_to(Visitor(PROLIFIC_PID="c").submit(consent="no")) is None
    left = Visitor(PROLIFIC_PID="d").screen().follow("Withdraw, or").follow("Withdraw from").confirm()
    assert ("rigged" in left.text, returns_to(left)) == (True, None)
    time.advance(seconds=30)
    assert returns_to(Visitor().follow(done.page.footer.a["href"]).follow("Withdraw from").confirm()) is None
    done = Visitor(PROLIFIC_PID="e").finish()
    time.advance(hours=1)
    assert (returns_to(done.reload()), done.codes) == (None, ["DONE"])
