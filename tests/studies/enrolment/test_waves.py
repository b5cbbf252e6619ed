"""Studies that a tester takes in several sittings."""

import re
from datetime import UTC, datetime

import pytest

from analysis.data.dataset import Dataset
from studies.deliveries import queue
from studies.enrolment import headcount
from studies.models import Participant, Sitting, Slate
from studies.protocol import parsing
from studies.runtime import flow
from studies.versioning import publish_checks, publishing
from studyplatform.simulation.run import simulate
from surveys.models import Answer
from tests.support.designs import (
    CONSENT,
    PICK,
    PROLIFIC,
    SHORT,
    TASTES,
    block,
    design,
    factor,
    recruiting,
    wave,
)
from tests.support.visitor import Visitor

pytestmark = pytest.mark.usefixtures("films", "time")

TWO = [*SHORT, *wave(2, completion_code="ONE")]


def test_one_enrolment_runs_over_waves_on_any_device_with_a_code_for_each(time):
    steps = [CONSENT, TASTES, *wave(2, completion_code="ONE"), *wave(3, completion_code="TWO")]
    study = recruiting([*steps, {**PICK, "recommender": "zz_near"}], source=PROLIFIC, target=1)
    first = Visitor(PROLIFIC_PID="abc").finish()
    assert (first.outcome, first.codes, first.page.find("input", type="email")) == ("waiting", ["ONE"], None)
    assert "opens on Sunday 8 March 2026 at 12:00 (UTC time)" in first.text
    link = first.page.find(id="return-link")["href"]
    time.advance(days=7, seconds=-1)
    assert (first.reload().outcome, Visitor(PROLIFIC_PID="xyz").submit().outcome) == ("waiting", "over_quota")
    publishing.set_status(study, "closed")
    time.advance(seconds=1)
    phone = Visitor().follow(link)
    assert "Part 2 of 3 · Page 1 of 3 Welcome back" in phone.text
    assert phone.finish().codes == ["TWO"]
    time.advance(days=8)
    last = Visitor(PROLIFIC_PID="abc").finish()
    assert (last.outcome, last.codes) == ("completed", ["DONE"])
    person = Participant.objects.get(state="completed")
    assert list(person.visits.order_by("position").values_list("wave", flat=True)) == [
        1,
        1,
        2,
        2,
        2,
        3,
        3,
        3,
        3,
    ]
    assert len(Slate.objects.get(recommender="zz_near").profile) == 3


@pytest.mark.parametrize(
    ("start", "settings", "zone", "opens"),
    [
        # Berlin goes from UTC+1 to +2 on 29 March 2026, and back on 25 October. New York changes on 8 March.
        ((3, 25, 9), {"at": "21:00"}, "", (4, 1, 19)),
        ((10, 20, 9), {"at": "21:00"}, "", (10, 27, 20)),
        ((3, 25, 20), {}, "", (4, 1, 19)),
        ((3, 25, 23), {"at": "21:00"}, "", (4, 2, 19)),
        ((3, 5, 15), {"at": "21:00", "testers_clock": True}, "America/New_York", (3, 13, 1)),
        ((3, 25, 9), {"at": "21:00", "testers_clock": True}, "../../etc/passwd", (4, 1, 19)),
    ],
)
def test_a_wave_opens_at_the_same_local_time_across_a_clock_change(time, start, settings, zone, opens):
    recruiting([*SHORT, *wave(2, **settings)], time_zone="Europe/Berlin")
    time.now = datetime(2026, *start, tzinfo=UTC)
    visitor = Visitor().finish(_zone=zone)
    assert Sitting.objects.get(wave=2).opens_at == datetime(2026, *opens, tzinfo=UTC)
    assert visitor.text.count("at 21:00") == 2


def test_stopping_halfway_brings_one_reminder_whose_link_resumes_in_place(time, smtp):
    recruiting([*SHORT, *wave(2, remind_after_hours=24)])
    slow, prompt, gone, silent = (Visitor().finish() for _ in range(4))
    assert slow.submit("remind", email="not an address").status == 422
    for visitor, name in ((slow, "slow"), (prompt, "prompt"), (gone, "gone")):
        assert "saved" in visitor.submit("remind", email=f"{name}@example.org").text
    gone.follow("Withdraw, or").follow("Withdraw from").confirm()
    time.advance(days=7)
    slow.reload().submit().submit(comment="Halfway")
    prompt.reload().finish()
    queue.run_due()
    assert smtp.messages == []
    time.advance(hours=24)
    queue.run_due(), queue.run_due()
    [message] = smtp.messages
    assert (message["To"], silent.reload().outcome) == ("slow@example.org", None)
    phone = Visitor().follow(re.search(r"http://[^/]+(\S+)", message.get_content())[1])
    assert "Part 2 of 2 · Page 3 of 3" in phone.text
    assert phone.submit().outcome == "completed"


def test_missing_a_wave_frees_the_place_for_good(time):
    study = recruiting(TWO, target=1)
    visitor = Visitor().finish()
    time.advance(days=10, seconds=-1)
    assert Visitor().screen().outcome == "over_quota"
    time.advance(seconds=1)
    assert (visitor.reload().outcome, visitor.codes) == ("missed", ["ONE"])
    assert Visitor().screen().outcome is None
    assert (visitor.reload().outcome, headcount.count(study, "live").states["expired"]) == ("missed", 1)


def test_somebody_at_work_may_finish_after_the_close_and_a_late_page_is_still_stored(time):
    recruiting(TWO)
    busy, late = Visitor().finish(), Visitor().finish()
    time.advance(days=10, minutes=-1)
    busy.reload().submit(), late.reload().submit().submit()
    for _ in range(2):
        time.advance(minutes=25)
        busy.submit()
    form = late.fields(comment="Late")
    assert (busy.outcome, late.post(form).outcome, late.post(form).outcome) == (
        "completed",
        "missed",
        "missed",
    )
    assert Answer.objects.filter(value="Late").count() == 1


def test_a_wave_that_may_be_skipped_keeps_the_place(time):
    steps = [*SHORT, *wave(2, if_missed="skip", completion_code="ONE"), *wave(3, completion_code="TWO")]
    study = recruiting(steps, target=1)
    visitor = Visitor().finish()
    time.advance(days=7)
    visitor.reload().submit()
    time.advance(days=4)
    assert "Part 2 has closed" in visitor.reload().text
    assert Visitor().screen().outcome == "over_quota"
    time.advance(days=3)
    assert (visitor.reload().finish().outcome, visitor.codes) == ("completed", ["ONE"])
    assert [row["status"] for row in Dataset(study, "live").waves()] == ["finished", "missed", "finished"]


def test_only_a_pilot_can_skip_the_wait():
    study = recruiting(TWO)
    assert Visitor().finish().submit("end_wait").outcome == "waiting"
    assert Visitor(study.pilot_path).finish().submit("end_wait").finish().outcome == "completed"


@pytest.mark.slow
def test_simulated_testers_come_back_for_every_wave():
    study = recruiting([*TWO, *wave(3, at="08:00", completion_code="TWO")], source=PROLIFIC)
    ends = simulate(study, 10, dropout=0.5)
    assert {state: n for state, n in headcount.count(study, "simulated").states.items() if n} == ends
    assert min(ends["completed"], ends["expired"]) > 0


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([*SHORT, wave(2)[0]], "no step follows"),
        ([*SHORT, *wave(3), *wave(2)], "must be later than 'wave3'"),
        ([*SHORT, *wave(2, open_days=14), *wave(3)], "must close later than 'wave2'"),
        ([*SHORT, *wave(2, if_missed="skip")], "the last wave cannot be skipped"),
        ([CONSENT, *wave(2), SHORT[1]], "consent and screeners come before"),
        ([CONSENT, block("w", *wave(2))], "cannot be inside a block"),
        ([*SHORT, *wave(2, remind_after_hours=72)], "after the wave has closed"),
    ],
)
def test_waves_that_cannot_work_block_publishing(steps, message):
    protocol = parsing.parse(design(steps=steps, factors=[factor("w", "within", "x", "y")]))
    assert any(message in problem.message for problem in publish_checks.problems(protocol))


def test_opening_a_page_just_before_the_close_leaves_time_to_send_it(time):
    recruiting(TWO)
    resuming, idle = Visitor().finish(), Visitor().finish()
    time.advance(days=7)
    for visitor in (resuming, idle):
        visitor.reload().submit().submit()
    time.advance(days=3, minutes=-2)
    resuming.reload(), idle.reload()
    time.advance(minutes=20)
    assert (resuming.submit().outcome, idle.reload().outcome) == ("completed", None)
    time.advance(minutes=10)
    assert idle.reload().outcome == "missed"


def test_the_last_page_of_a_skipped_wave_is_stored_late_but_earns_no_code(time):
    recruiting([*SHORT, *wave(2, if_missed="skip"), *wave(3, completion_code="TWO")])
    visitor = Visitor().finish()
    time.advance(days=7)
    visitor.reload().submit().submit()
    time.advance(days=6)
    assert (visitor.submit(comment="Late").outcome, visitor.codes) == ("waiting", [])
    assert Answer.objects.filter(value="Late").exists()


def test_a_slow_request_for_more_items_cannot_shorten_the_wait_for_the_next_wave(time):
    recruiting([CONSENT, TASTES, *wave(2)])
    visitor = Visitor().submit()
    slow = flow.current_step(Participant.objects.get(), time.now)
    visitor.submit()
    flow.keep_place(slow)
    time.advance(days=1)
    assert visitor.reload().outcome == "waiting"
