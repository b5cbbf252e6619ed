"""One person has one record, and nobody else's answers get into it."""

import json
import re

import pytest

from core.tables.uploads import Upload
from studies.deliveries import queue
from studies.models import Contact, Participant
from studies.recruitment import invitations, targets
from studies.versioning import publishing
from surveys.models import Answer
from tests.support.designs import (
    CONSENT,
    OPINION,
    PICK,
    PROLIFIC,
    SCREENER,
    TASTES,
    design,
    publish,
    quota,
    recruiting,
    wave,
)
from tests.support.visitor import Visitor

pytestmark = [pytest.mark.usefixtures("films", "time"), pytest.mark.slow]

SONA = {"type": "sona", "credit_url": "https://school.sona-systems.com/credit?survey_code={id}"}
PANELS = [
    (PROLIFIC, "PROLIFIC_PID"),
    (SONA, "id"),
    ({"type": "cloudresearch", "completion_code": "DONE"}, "participantId"),
    ({"type": "link", "id_parameter": "rid"}, "rid"),
]


def comments():
    rows = Answer.objects.filter(question="comment")
    return dict(rows.values_list("visit__participant__contact__identity", "value"))


def personal_link(visitor):
    return visitor.page.select_one("footer a")["href"]


@pytest.mark.parametrize(("source", "name"), PANELS)
@pytest.mark.parametrize("pages_before", [0, 1, 2])
def test_two_ids_in_two_tabs_each_keep_their_own_answers(source, name, pages_before):
    recruiting(source=source)
    first = Visitor(**{name: "11"})
    for _ in range(pages_before):
        first.submit()
    second = first.new_tab(f"/s/trial/?{name}=22")
    while not (first.outcome and second.outcome):
        for tab, words in ((first, "Of 11"), (second, "Of 22")):
            if not tab.outcome:
                assert tab.submit(comment=words).status == 302
    assert comments() == {"11": "Of 11", "22": "Of 22"}


def test_a_tab_that_has_sent_its_page_stays_with_its_tester_when_it_is_reloaded():
    recruiting(source=PROLIFIC)
    first = Visitor(PROLIFIC_PID="11").submit()
    second = first.new_tab("/s/trial/?PROLIFIC_PID=22").submit()
    links = [personal_link(tab) for tab in (first.submit(), second)]
    assert [personal_link(tab.browse()) for tab in (first, second)] == links


@pytest.mark.parametrize(("source", "name"), [*PANELS, ({"type": "invitation"}, "invitation")])
@pytest.mark.parametrize("has_changed_device", [False, True])
def test_at_a_shared_computer_the_history_does_not_lead_back_to_the_last_tester(
    source, name, has_changed_device
):
    study = recruiting(source=source)
    ids = [each.token for each in invitations.make_links(study, 2)] if name == "invitation" else ["11", "22"]
    computer = Visitor(**{name: ids[0]}).screen()
    link = personal_link(computer)
    if has_changed_device:
        computer = Visitor().browse(link.replace("/you/", "/return/"))
    history = [computer.response.wsgi_request.get_full_path()]
    for ending in ("", "withdraw/", "erase/", "data.json"):
        assert computer.browse(link + ending).response.status_code == 200
        history.append(computer.response.wsgi_request.get_full_path())
    computer.open(**{name: ids[1]}).submit()
    for address in history:
        assert (computer.browse(address).response.status_code, computer.page.select("form, a")) == (409, [])
        assert "another id" in computer.text
    assert computer.client.post(history[2]).status_code == 404


def test_somebody_else_s_personal_link_leaves_an_open_tab_alone():
    recruiting()
    mine, theirs = Visitor().screen(age=20), Visitor().screen(age=40)
    link = personal_link(mine)
    mine.new_tab(personal_link(theirs)).follow("Go on with the study")
    assert personal_link(mine.browse()) == link
    mine.submit(comment="Mine")
    assert Answer.objects.get(value="Mine").visit.participant.traits["age"] == 20


def test_an_open_link_copied_from_the_address_bar_starts_a_friend_at_the_beginning():
    recruiting()
    copied = Visitor().screen().response.wsgi_request.get_full_path()
    assert Visitor().browse(copied).finish().outcome == "completed"
    assert Participant.objects.count() == 2


def test_the_cookies_stay_small_however_many_runs_a_browser_has_begun():
    study, computer = recruiting(), Visitor()
    for _ in range(50):
        computer.browse(study.pilot_path)
    assert 3_000 < len(computer.client.cookies["entry_pilot"].OutputString()) < 4_096


@pytest.mark.parametrize(("source", "name"), PANELS)
def test_an_id_in_another_letter_case_is_the_same_tester(source, name):
    recruiting(source=source)
    visitor = Visitor(**{name: "5f3Ab"}).screen()
    assert visitor.open(**{name: "5F3AB"}).submit().outcome == "completed"
    assert Visitor(**{name: "5f3ab"}).outcome == "completed"
    assert Contact.objects.get().identity == "5f3Ab"


def test_two_letter_cases_on_the_first_page_at_once_make_one_tester():
    recruiting(source=PROLIFIC)
    for visitor in [Visitor(PROLIFIC_PID=each) for each in ("abc", "ABC")]:
        visitor.submit()
    assert Participant.objects.count() == 1


def test_another_letter_case_does_not_get_past_an_excluded_study():
    for slug, more in (("earlier", {}), ("trial", {"exclude_studies": ["earlier"]})):
        publish(design(slug=slug, recruitment={"source": PROLIFIC, **more}))
    Visitor("/s/earlier/", PROLIFIC_PID="abc").screen()
    assert Visitor(PROLIFIC_PID="ABC").submit().outcome == "screened_out"


@pytest.mark.parametrize("kind", ["invitation", "email"])
def test_a_used_single_use_link_gives_a_second_browser_nothing(kind):
    study = recruiting(source={"type": kind, "completion_code": "SECRET"})
    if kind == "email":
        invitations.add_list(study, Upload(b"owner@example.org", "list"))
    else:
        invitations.make_links(study, 1)
    token = study.invitations.get().token
    early = Visitor(invitation=token)
    owner = Visitor(invitation=token).screen()
    strangers = [early.submit(), Visitor(invitation=token)]
    phone = Visitor().follow(personal_link(owner)).follow("Go on with the study")
    assert phone.open(invitation=token).submit().codes == owner.open(invitation=token).codes == ["SECRET"]
    for stranger in (*strangers, Visitor(invitation=token)):
        assert (stranger.response.status_code, stranger.page.h1.text) == (
            403,
            "This invitation has been used",
        )
        assert not stranger.page.select("#step, .code, a")


def test_a_mailed_tester_who_changes_browser_can_have_their_personal_link_mailed_once_an_hour(smtp, time):
    study = recruiting(source={"type": "email"})
    invitations.add_list(study, Upload(b"owner@example.org", "list"))
    token = study.invitations.get().token
    Visitor(invitation=token).screen()
    phone = Visitor(invitation=token)
    for minutes, sent in ((0, 1), (30, 1), (31, 2)):
        time.advance(minutes=minutes)
        assert "on its way" in phone.open(invitation=token).submit("mail_link").text
        assert "owner@" not in phone.response.text
        queue.run_due()
        assert [message["To"] for message in smtp.messages] == ["owner@example.org"] * sent
    link = re.search(r"/s/trial/return/\S+", smtp.messages[0].get_content())[0]
    assert phone.follow(link).submit().outcome == "completed"


def test_a_panel_id_alone_can_neither_take_over_a_first_sitting_nor_withdraw_its_tester():
    recruiting(source=PROLIFIC)
    owner = Visitor(PROLIFIC_PID="abc", SESSION_ID="one").screen()
    for other in ({"SESSION_ID": "two"}, {}):
        assert Visitor(PROLIFIC_PID="abc", **other).page.h1.text == "This id has already been used"
    owner.finish()
    guest = Visitor(PROLIFIC_PID="abc", SESSION_ID="two")
    assert guest.client.post(personal_link(guest) + "withdraw/").status_code == 404
    assert Participant.objects.get().state == "completed"


def test_a_sona_tester_s_own_link_still_works_after_the_page_of_their_data():
    recruiting(source=SONA)
    student = Visitor(id="11").submit()
    link = personal_link(student)
    student.follow(link).follow("Go on with the study")
    assert student.open(id="11").submit().status == 302
    laptop = Visitor().follow(link).follow("Go on with the study")
    assert laptop.open(id="11").submit().outcome == "completed"


@pytest.mark.parametrize("steps", [[CONSENT, SCREENER, OPINION], [SCREENER, CONSENT, OPINION]])
def test_somebody_who_said_no_by_mistake_is_asked_for_consent_again_and_for_nothing_else(steps, time):
    recruiting(steps, source=SONA)
    student = Visitor(id="11").finish(consent="no", age=25)
    time.advance(hours=1)
    assert Visitor(id="11").response.status_code == 403
    assert student.open(id="11").outcome == "declined"
    again = student.fields()
    assert "Do you agree" in student.post(again, "again").post(again, "again").text
    assert student.finish(age=60).outcome == "completed"
    person = Participant.objects.get()
    assert Answer.objects.get(question="age").value == (25 if steps[0] is SCREENER else 60)
    assert list(person.transitions.order_by("pk").values_list("target", flat=True)) == [
        "declined",
        "screening",
        "active",
        "completed",
    ]


def test_somebody_who_found_no_place_gets_one_that_opens_later_without_a_second_screener(time):
    study = recruiting(source=SONA, quotas=[quota("men", 0, gender="man")])
    early, late = (Visitor(id=code).screen(gender="man") for code in ("11", "22"))
    assert (early.outcome, early.page.select("form")) == ("over_quota", [])
    time.advance(days=2)
    targets.change(study, None, {"men": 1})
    early.open(id="11"), late.open(id="22")
    assert "Easy." in early.submit("again").text
    assert (late.submit("again").outcome, early.finish().outcome) == ("over_quota", "completed")
    assert Answer.objects.filter(question="gender").count() == 2


def test_the_waves_of_somebody_who_is_let_in_later_count_from_then(time):
    recruiting([CONSENT, OPINION, *wave(2)])
    visitor = Visitor().submit(consent="no")
    time.advance(days=20)
    assert visitor.submit("again").finish().outcome == "waiting"


def test_there_is_no_second_try_at_a_screener_or_in_a_closed_study():
    study = recruiting(eligibility=[{"question": "age", "min": 18}])
    young, declined = Visitor(), Visitor().submit(consent="no")
    form = young.fields()
    assert young.screen(age=17).post(form, "again").outcome == "screened_out"
    publishing.set_status(study, "closed")
    assert (declined.submit("again").outcome, declined.page.select("form")) == ("declined", [])


def test_signing_in_to_the_admin_does_not_spoil_an_open_page(admin_user):
    recruiting()
    visitor = Visitor().screen()
    rights = visitor.new_tab(personal_link(visitor) + "withdraw/")
    login = visitor.new_tab("/admin/login/")
    signed_in = login.client.post("/admin/login/", login.fields(username="admin", password="password"))
    assert signed_in.status_code == 302
    assert visitor.submit().outcome == "completed"
    assert rights.confirm().outcome == "withdrawn"


@pytest.mark.parametrize("from_admin", [True, False])
def test_two_pilots_in_two_tabs_are_two_runs(admin_user, from_admin):
    study, researcher = recruiting(), Visitor()
    researcher.client.force_login(admin_user)
    link = "/admin/studies/trial/pilot/enter/" if from_admin else study.pilot_path
    first = researcher.new_tab(link)
    first.path = study.pilot_path
    second = first.screen(age=20).new_tab(link)
    assert "Easy." in second.new_tab(second.page.find("a", string="Go on with your earlier run")["href"]).text
    second.screen(age=40)
    first.browse().submit(comment="First"), second.browse().submit(comment="Second")
    rows = Answer.objects.filter(question="comment")
    assert dict(rows.values_list("value", "visit__participant__traits__age")) == {"First": 20, "Second": 40}


def test_a_double_tap_on_erase_ends_on_the_same_page_with_its_debriefing():
    recruiting([CONSENT, OPINION, {"key": "truth", "type": "debrief", "text": "It was rigged."}])
    visitor = Visitor().submit().follow("Withdraw, or").follow("Erase your")
    assert "rigged" not in visitor.response.text
    form = visitor.fields()
    first, second = (visitor.client.post(visitor.here, form) for _ in range(2))
    assert (first.status_code, second.status_code, second.text) == (200, 200, first.text)
    assert "It was rigged." in second.text


def test_the_download_and_the_researcher_s_page_hold_all_that_was_shown_and_given(admin_client, time):
    steer = {**PICK, "explain": True, "goal_control": "novelty", "time_limit_seconds": 60}
    stars = {"key": "stars", "type": "rate", "recommender": "zz_crowd", "length": 2, "time_limit_seconds": 9}
    publish(design(steps=[CONSENT, {**TASTES, "search": True}, steer, stars]))
    visitor = Visitor().submit().submit("search", _search="amelie").submit().submit("update", goal="70")
    reason, title = (visitor.page.select_one(each).text for each in (".reason", ".item-text strong"))
    time.advance(seconds=61)
    late = visitor.submit().page.select_one(".item-text strong").text
    time.advance(seconds=60)
    visitor.submit()
    pages = json.loads(visitor.client.get(personal_link(visitor) + "data.json").text)["pages"]
    answers = {each["asked"]: each["answer"] for page in pages[:3] for each in page["answers"]}
    assert answers["Searched for"] == "amelie"
    assert (answers["Sliders for list 1"], answers["Sliders for list 2"]) == ("Fame: 0%", "Fame: 70%")
    assert answers["Selected, but not counted"] == title
    assert f"{title} ({reason})" in answers["Items shown"]
    assert any(f"{late}: 1" in str(each["answer"]) for each in pages[3]["answers"])
    visitor.client = admin_client
    text = visitor.follow(f"/admin/studies/trial/testers/{Participant.objects.get().public_id}/").text
    for expected in ("amelie", "Fame: 70%", f"Selected, but not counted {title}", reason, f"{late}: 1"):
        assert expected in text
