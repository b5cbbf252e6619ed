"""How testers arrive from each source, and how they are sent back."""

import pytest

from core.models import User
from core.schema.problems import DocumentError
from studies.models import Contact, Participant
from studies.protocol import parsing
from studies.recruitment import invitations
from studies.versioning import publish_checks, publishing
from surveys.steps.survey import SurveyStep
from tests.support.designs import PROLIFIC, SHORT, design, publish, quota, recruiting
from tests.support.visitor import Visitor

pytestmark = pytest.mark.usefixtures("films", "time")

CREDIT = "https://school.sona-systems.com/webstudy_credit.aspx?experiment_id=1&credit_token=t&survey_code="
SONA = {"type": "sona", "credit_url": CREDIT + "{id}"}
CONNECT = {"type": "cloudresearch", "completion_url": "https://connect.example/done"}
BACK = "https://app.prolific.com/submissions/complete?cc="


def test_a_prolific_tester_is_stored_with_the_first_submit_and_gets_the_code_after_the_last():
    recruiting(source=PROLIFIC)
    visitor = Visitor(PROLIFIC_PID="abc", STUDY_ID="st", SESSION_ID="se", utm_source="x").reload()
    assert not Contact.objects.exists()
    while not visitor.outcome:
        assert "DONE" not in visitor.response.text
        visitor.submit()
    assert (visitor.codes, visitor.exits) == (["DONE"], [BACK + "DONE"])
    contact = Contact.objects.get()
    assert (contact.identity, contact.parameters) == ("abc", {"STUDY_ID": "st", "SESSION_ID": "se"})


def test_a_failed_last_write_gives_no_code_and_a_retry_does(monkeypatch):
    recruiting(source=PROLIFIC)
    visitor = Visitor(PROLIFIC_PID="abc").screen()
    form, record = visitor.fields(comment="Kept"), SurveyStep.record
    monkeypatch.setattr(SurveyStep, "record", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        visitor.post(form)
    for early in (visitor.reload(), visitor.open(after="completed"), Visitor(PROLIFIC_PID="abc")):
        assert "DONE" not in early.response.text
    monkeypatch.setattr(SurveyStep, "record", record)
    assert visitor.post(form).codes == ["DONE"]
    assert Participant.objects.get().visits.filter(answers__value="Kept").exists()


@pytest.mark.parametrize(
    ("source", "query"),
    [
        (PROLIFIC, ""),
        (PROLIFIC, "?PROLIFIC_PID="),
        (PROLIFIC, "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}"),
        (PROLIFIC, "?PROLIFIC_PID=%7B%7B%25PROLIFIC_PID%25%7D%7D"),
        (PROLIFIC, "?PROLIFIC_PID=a&PROLIFIC_PID=b"),
        (PROLIFIC, "?PROLIFIC_PID=a%00b"),
        (SONA, "?id=%SURVEY_CODE%"),
        (SONA, "?id=XXXX"),
        (CONNECT, "?participantId=undefined"),
        ({"type": "link", "id_parameter": "rid"}, "?rid=[%RID%]"),
        ({"type": "invitation"}, ""),
    ],
)
def test_a_link_without_a_real_id_is_explained_and_starts_nobody(source, query):
    recruiting()
    visitor = Visitor()
    form = visitor.fields()
    recruiting(source=source)
    visitor.reload(f"/s/trial/{query}")
    assert (visitor.response.status_code, visitor.page.h1.text) == (400, "This link is incomplete")
    assert visitor.post(form).status == 400
    assert not Participant.objects.exists()


def test_an_id_added_after_its_placeholder_counts():
    recruiting(source=PROLIFIC)
    Visitor().reload("/s/trial/?PROLIFIC_PID={{%PROLIFIC_PID%}}&PROLIFIC_PID=abc").submit()
    assert Contact.objects.get().identity == "abc"


def test_the_same_id_goes_on_in_another_browser_and_later_gets_the_same_code():
    study = recruiting(source=PROLIFIC)
    Visitor(PROLIFIC_PID="abc", SESSION_ID="one").screen()
    publish({**study.draft, "recruitment": {"source": {**PROLIFIC, "completion_code": "NEXT"}}})
    publishing.set_status(study, "closed")
    assert Visitor(PROLIFIC_PID="abc", SESSION_ID="one").finish().codes == ["DONE"]
    assert Visitor(PROLIFIC_PID="abc", SESSION_ID="two").codes == ["DONE"]
    assert list(Participant.objects.get().signs) == ["second_browser"]


def test_knowing_a_panel_id_is_not_enough_to_read_or_erase_answers():
    recruiting(source=PROLIFIC)
    Visitor(PROLIFIC_PID="abc", SESSION_ID="one").finish(comment="Private")
    for submission, status in (("one", 200), ("two", 404), ("", 404)):
        visitor = Visitor(PROLIFIC_PID="abc", SESSION_ID=submission).follow("Withdraw, or")
        for ending in ("data.json", "erase/"):
            assert visitor.client.get(visitor.here + ending).status_code == status


def test_a_guessed_sona_code_shows_nothing_but_the_credit_link():
    recruiting(source=SONA)
    student = Visitor(id="123").screen()
    guesser = Visitor(id="123")
    assert (guesser.response.status_code, guesser.page.h1.text) == (403, "This id has already been used")
    assert student.finish().exits == guesser.reload().exits == [CREDIT + "123"]
    assert Participant.objects.get().public_id not in guesser.response.text


def test_the_next_student_at_a_lab_computer_is_a_new_tester():
    recruiting(source=SONA)
    computer = Visitor(id="11").finish()
    assert "incomplete" in computer.open(id="%SURVEY_CODE%").text
    assert computer.open(id="22").outcome is None
    assert computer.finish().exits == [CREDIT + "22"]
    assert [list(person.signs) for person in Participant.objects.order_by("pk")] == [
        [],
        ["repeated_identity"],
    ]


def test_each_outcome_has_its_own_exit():
    exits = [{"outcome": "screened_out", "code": "OUT"}, {"outcome": "declined", "code": "NO"}]
    rules = {"eligibility": [{"question": "age", "min": 18}], "quotas": [quota("men", 0, gender="man")]}
    recruiting(source={**PROLIFIC, "exits": exits}, **rules)
    assert Visitor(PROLIFIC_PID="a").submit(consent="no").exits == [BACK + "NO"]
    assert Visitor(PROLIFIC_PID="b").screen(age=17).exits == [BACK + "OUT"]
    assert Visitor(PROLIFIC_PID="c").screen(gender="man").exits == [BACK + "OUT"]
    left = Visitor(PROLIFIC_PID="d").screen().follow("Withdraw, or").follow("Withdraw from").confirm()
    assert left.exits == []
    assert "return your submission" in left.text


def test_connect_s_completion_address_is_only_for_those_who_complete():
    recruiting(source=CONNECT, eligibility=[{"question": "age", "min": 18}])
    assert Visitor(participantId="A", assignmentId="1").screen(age=17).exits == []
    assert Visitor(participantId="B", assignmentId="2").finish().exits == [CONNECT["completion_url"]]


def test_any_other_panel_works_by_naming_its_parameters_and_its_values_stay_text():
    address = "https://panel.example/end?rid={id}&g={group}&c={code}"
    recruiting(
        source={
            "type": "link",
            "id_parameter": "rid",
            "keep": ["group"],
            "completion_code": "a&b",
            "completion_url": address,
        }
    )
    assert Visitor(rid="x+y=z", group="7/8").finish().exits == [
        "https://panel.example/end?rid=x%2By%3Dz&g=7%2F8&c=a%26b"
    ]


def test_pilot_runs_need_no_id_and_can_rehearse_one():
    study = recruiting(source=SONA)
    assert Visitor(study.pilot_path).finish().exits == []
    assert Visitor(study.pilot_path, id="77").finish().exits == [CREDIT + "77"]
    assert Visitor(id="77").outcome is None


def test_an_invitation_enrols_one_person():
    study = recruiting(source={"type": "invitation"})
    first, second = (each.token for each in invitations.make_links(study, 2))
    assert Visitor(invitation=first).screen().open(invitation=first.upper()).submit().outcome == "completed"
    reading = Visitor(invitation=second)
    assert invitations.revoke(study.invitations.all()) == 1
    for visitor in (reading.submit(), Visitor(invitation=second), Visitor(invitation="made-up")):
        assert visitor.page.h1.text == "This invitation is not valid"
    assert Participant.objects.count() == 1


def earlier_and_later(source):
    for slug, more in (("earlier", {}), ("trial", {"exclude_studies": ["earlier"]})):
        rules = [{"question": "age", "min": 18}]
        publish(design(slug=slug, steps=SHORT, recruitment={"source": source, "eligibility": rules, **more}))


def test_those_who_had_a_place_in_a_named_study_are_kept_out_by_their_id():
    earlier_and_later(PROLIFIC)
    Visitor("/s/earlier/", PROLIFIC_PID="veteran").screen()
    Visitor("/s/earlier/", PROLIFIC_PID="refused").screen(age=17)
    outcomes = [Visitor(PROLIFIC_PID=name).submit().outcome for name in ("veteran", "refused", "new")]
    assert outcomes == ["screened_out", None, None]
    assert Participant.objects.filter(transitions__reason="took part in earlier").count() == 1


def test_with_an_open_link_they_are_known_by_their_browser():
    earlier_and_later({"type": "link"})
    veteran = Visitor("/s/earlier/").finish()
    veteran.path = "/s/trial/"
    assert (veteran.reload().submit().outcome, Visitor().submit().outcome) == ("screened_out", None)


def problems(**sections):
    return " | ".join(
        problem.message for problem in publish_checks.problems(parsing.parse(design(**sections)))
    )


def test_another_team_s_study_cannot_be_named():
    ours, theirs = (User.objects.create(username=name) for name in ("ours", "theirs"))
    for slug, owner in (("trial", ours), ("mine", ours), ("secret", theirs)):
        publish(design(slug=slug), owner)
    assert problems(recruitment={"exclude_studies": ["mine"]}) == ""
    assert "no earlier study called 'secret'; choose from mine" in problems(
        recruitment={"exclude_studies": ["secret"]}
    )


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"type": "prolific"}, "needs the completion code"),
        (
            {**PROLIFIC, "exits": [{"outcome": "screened_out", "code": "DONE"}]},
            "would take screened_out for a",
        ),
        (
            {**CONNECT, "exits": [{"outcome": "declined", "url": CONNECT["completion_url"]}]},
            "would take declined",
        ),
        ({"type": "sona", "credit_url": CREDIT}, "with {id} for the survey code"),
        ({"type": "link", "completion_url": "https://a.example/{id}"}, "nothing fills {id}"),
        ({**SONA, "exits": [{"outcome": "declined", "url": "https://s.example/SonaAPI.svc"}]}, "client-side"),
        ({"type": "email", "message": "Come!"}, "needs {link}"),
        ({**SONA, "credit": "server"}, "may not call school.sona-systems.com"),
    ],
)
def test_a_source_that_could_not_work_blocks_publishing(source, message):
    assert message in problems(recruitment={"source": source})


def test_an_exit_cannot_be_a_script():
    with pytest.raises(DocumentError, match="should be a web address"):
        parsing.parse(
            design(recruitment={"source": {"type": "link", "completion_url": "javascript:alert(1)"}})
        )


def test_a_lab_computer_soon_stops_showing_the_last_student_s_personal_link(time):
    recruiting(source=SONA)
    computer = Visitor(id="11").finish()
    assert "/you/" in computer.reload().response.text
    assert "/you/" not in computer.open(id="22").open(id="11").response.text
    assert "/you/" in computer.open(id="22").finish().response.text
    time.advance(minutes=16)
    assert ("/you/" in computer.reload().response.text, computer.exits) == (False, [CREDIT + "22"])


def test_a_link_preview_raises_no_flag():
    recruiting(source=PROLIFIC)
    Visitor(PROLIFIC_PID="abc").screen()
    Visitor(PROLIFIC_PID="abc")
    assert Participant.objects.get().signs == {}


def test_an_id_stays_one_tester_when_the_source_becomes_a_preset():
    recruiting(source={"type": "link", "id_parameter": "PROLIFIC_PID"})
    Visitor(PROLIFIC_PID="abc").finish()
    recruiting(source=PROLIFIC)
    assert Visitor(PROLIFIC_PID="abc").outcome == "completed"


def test_a_long_parameter_is_kept_whole_or_refused():
    recruiting(
        source={
            "type": "link",
            "id_parameter": "id",
            "keep": ["t"],
            "completion_url": "https://p.example/{t}",
        }
    )
    assert Visitor(id="1", t="a b" * 100).finish().exits == ["https://p.example/" + "a%20b" * 100]
    assert Visitor(id="2", t="a" * 3_000).page.h1.text == "This link is too long"
