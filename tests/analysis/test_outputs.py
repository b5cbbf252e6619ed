"""Asking for reports and exports, sharing them, and mail when a study is full."""

import io
import re
import zipfile

import pytest

from analysis import outputs, subscriptions
from analysis.models import Output
from core.background import jobs
from studies.models import Participant
from studies.rights import erasure
from tests.support.commented import Member, commented
from tests.support.visitor import Visitor

pytestmark = pytest.mark.usefixtures("films")

REPORTS = "/admin/studies/trial/reports/"


def test_the_tab_makes_an_export_in_the_ticked_formats():
    owner = Member(commented("Hello there"), "owner", "owner")
    owner.client.post(f"{REPORTS}request/", {"kind": "export", "format": ["pdf", "jsonl", "bundle"]})
    jobs.run(Output.objects.get().job_id)
    output = Output.objects.get()
    content = owner.client.get(f"{REPORTS}{output.pk}/files/export.zip").getvalue()
    assert output.file_names == ["export.zip", "bundle.zip"]
    assert {name.partition(".")[2] for name in zipfile.ZipFile(io.BytesIO(content)).namelist()} == {"jsonl"}


@pytest.mark.slow
def test_a_shared_link_works_until_it_is_revoked_or_a_tester_is_erased(client):
    study = commented("Hello there")
    owner, output = Member(study, "owner", "owner"), outputs.create(study, "report", "live", None)
    jobs.run(output.job_id)

    def share():
        page = owner.client.post(f"{REPORTS}{output.pk}/share/", follow=True)
        return re.search(r"/r/[\w-]+/", page.text)[0]

    link = share()
    assert b"1 tester wrote 1 comment" in client.get(link).getvalue()
    assert client.get(f"{link}results.json").status_code == 404
    owner.client.post(f"{REPORTS}{output.pk}/share/", {"revoke": ""})
    second = share()
    assert [client.get(each).status_code for each in (link, second)] == [404, 200]
    erasure.erase(Participant.objects.get())
    assert client.get(second).status_code == 404


@pytest.mark.slow
def test_a_full_study_gets_one_report_and_one_message_for_each_who_asked(smtp, time):
    study = commented("", recruitment={"target": 2})
    for name in ("one", "two", "gone"):
        Member(study, name).client.post(f"{REPORTS}subscribe/", {"email": f"{name}@example.org"})
    study.memberships.filter(user__username="gone").delete()
    subscriptions.run_due()
    assert not Output.objects.exists()
    Visitor().finish()
    for _ in range(2):
        subscriptions.run_due()
    assert smtp.messages == []
    jobs.run(Output.objects.get().job_id)
    for _ in range(2):
        subscriptions.run_due()
        time.advance(hours=1)
    assert sorted(message["To"] for message in smtp.messages) == ["one@example.org", "two@example.org"]
    assert f"report is ready.\n\nhttp://127.0.0.1:8000{REPORTS}" in smtp.messages[0].get_content().replace(
        "\r", ""
    )
    assert "report.pdf" in Output.objects.get().file_names
