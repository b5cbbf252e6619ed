"""Comparing a panel's submissions with what testers did."""

import csv

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from core.errors import InputError
from core.tables import uploads
from studies.models import Participant
from studies.quality import exclusions
from studies.recruitment import payments
from tests.support.designs import CONSENT, OPINION, PROLIFIC, SHORT, recruiting, wave
from tests.support.visitor import Visitor

pytestmark = pytest.mark.usefixtures("films", "time")


def groups(result):
    return {name: [case.panel_id for case in getattr(result, name)] for name in (*payments.GROUPS, "paid")}


def export(*rows):
    return uploads.Upload("\n".join(["Participant id,Status", *rows]).encode(), "export.csv")


@pytest.mark.slow
def test_each_submission_is_set_against_what_happened_here(admin_client):
    study = recruiting(source=PROLIFIC, eligibility=[{"question": "age", "min": 18}])
    for name in ("waiting", "careless", "timed_out", "absent", "paid", "twice", "short"):
        Visitor(PROLIFIC_PID=name).finish()
    for name, age in (("quit", 30), ("claims", 30), ("returned", 30), ("young", 17)):
        Visitor(PROLIFIC_PID=name).screen(age=age)
    exclusions.decide(Participant.objects.get(contact__identity="careless"), "exclude", "Nonsense", None)
    upload = export(
        *("WAITING,AWAITING REVIEW", "careless,Awaiting review", "timed_out,TIMED-OUT", "paid,APPROVED"),
        *("twice,APPROVED", "twice,RETURNED", "quit,APPROVED", "claims,AWAITING REVIEW", "returned,RETURNED"),
        *("young,SCREENED OUT", "ghost,APPROVED", "nobody,RETURNED", "short,SCREENED OUT"),
    )
    assert groups(payments.reconcile(study, upload)) == {
        "to_approve": ["WAITING", "careless"],
        "finished_unpaid": ["timed_out", "absent", "short"],
        "paid_without_data": ["quit", "ghost"],
        "to_review": ["claims"],
        "paid": ["paid", "twice", "young"],
    }
    file = SimpleUploadedFile("export.csv", upload.content)
    page = admin_client.post("/admin/studies/trial/recruit/payments/", {"file": file}).text
    assert ">WAITING,careless</textarea>" in page
    assert "excluded from the results (Nonsense)" in page


def test_an_export_can_pay_for_one_wave(admin_client):
    study = recruiting([*SHORT, *wave(2, completion_code="ONE")], source=PROLIFIC)
    Visitor(PROLIFIC_PID="a").finish()
    upload = export("a,AWAITING REVIEW")
    assert groups(payments.reconcile(study, upload, 1))["to_approve"] == ["a"]
    assert groups(payments.reconcile(study, upload))["to_review"] == ["a"]
    unsaid = admin_client.post(
        "/admin/studies/trial/recruit/payments/", {"pasted": upload.content.decode(), "wave": ""}
    )
    assert "This field is required" in unsaid.text


def test_a_wrong_file_is_noticed():
    study = recruiting(source=PROLIFIC)
    assert "None of these ids" in payments.reconcile(study, export("a,APPROVED")).warnings[0]
    with pytest.raises(InputError, match="line 2: 'PAID' is not a status"):
        payments.reconcile(study, export("a,PAID"))


@pytest.mark.slow
def test_prolific_s_real_export_is_read_as_it_is(reference):
    path = reference / "data/exports/prolific_demographics.csv"
    ids = [row["Participant id"] for row in csv.DictReader(path.read_text().splitlines())]
    study = recruiting([CONSENT, OPINION], source=PROLIFIC)
    for name in [*ids[:-3], "unlisted"]:
        Visitor(PROLIFIC_PID=name).finish()
    result = payments.reconcile(study, uploads.from_path(path))
    assert (result.submissions, len(result.paid), result.warnings) == (59, 56, [])
    assert (groups(result)["paid_without_data"], groups(result)["finished_unpaid"]) == (
        ids[-3:],
        ["unlisted"],
    )
