"""Restoring an older backup brings back nothing that somebody took back since."""

import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.designs import CONSENT, OPINION, design

IMPORTS = f"""
import json, os, sys, time
sys.path.append({str(Path(__file__).parents[2])!r})
from analysis import outputs
from analysis.models import Output
from analysis.sharing import links
from core.background import jobs
from core.files import stored_files
from experiments import forgetting, intake, lifecycle
from experiments.models import Event, Experiment
from studies.models import OptOut, Participant, Study
from studies.rights import erasure
from studies.rights import retention
from surveys.models import Answer
from tests.support.visitor import Visitor
def tester(name):
    return Participant.objects.get(visits__answers__value=name)
def send():
    events = [{{"id": 1, "user": user, "type": "exposure", "time": time.time()}} for user in ("u1", "u2")]
    intake.store(Experiment.objects.get(), intake.Batch.model_validate({{"events": events}}))
"""
BEFORE = """
for name in ("stays", "withdraws", "says no"):
    Visitor().submit().submit(comment=name)
for _ in range(2):
    jobs.run((made := outputs.create(Study.objects.get(), "report", "live", None)).job_id)
    links.share(made, [0, 1, 2])
Visitor().submit().submit(comment="erases")
jobs.run(outputs.create(Study.objects.get(), "export", "live", None).job_id)
arms = [{"key": "a"}, {"key": "b"}]
lifecycle.create("shop", {"title": "A shop", "primary": "conversion", "arms": arms}, None)
send()
"""
SINCE = """
erasure.erase(tester("erases"))
erasure.withdraw(tester("withdraws"), "by the tester")
first, second = Output.objects.filter(kind="report")
links.revoke(first)
links.share(second, [])
forgetting.forget(Experiment.objects.get(), "u1")
Participant.objects.filter(pk=tester("says no").pk).update(state="withdrawn")
OptOut.objects.create(digest="f" * 64)
retention.apply_retention()
"""
STATE = """
send()
comments = Answer.objects.filter(question="comment")
print(json.dumps({
    "testers": dict(comments.values_list("value", "visit__participant__state")),
    "erased": Participant.objects.filter(is_erased=True).count(),
    "exports": [name for name in stored_files.walk() if name.endswith("export.zip")],
    "links": list(Output.objects.exclude(share_token="").values_list("ticked_words", flat=True)),
    "opted out": OptOut.objects.count(),
    "events": Event.objects.count(),
}))
"""
EXPECTED = {
    "testers": {"stays": "completed", "withdraws": "withdrawn", "says no": "withdrawn"},
    "erased": 1,
    "exports": [],
    "links": [[]],
    "opted out": 1,
    "events": 1,
}
KILLED_RESTORE = """
from core import commands
from django.core.management import call_command
commands.migrate = lambda **options: os.kill(os.getpid(), 9)
call_command("restore", "old.zip", "--replace")
"""


def python(site, code, check=True):
    return site.run("shell", "--no-imports", "--command", IMPORTS + code, check=check).stdout


def test_what_was_taken_back_stays_so(installation):
    site = installation
    site.publish(design(steps=[CONSENT, OPINION], recommenders=[]))
    python(site, BEFORE)
    site.run("backup", "old.zip")
    python(site, SINCE)
    assert json.loads(python(site, STATE)) == EXPECTED
    site.run("restore", "old.zip", "--replace")
    assert json.loads(python(site, STATE)) == EXPECTED

    python(site, KILLED_RESTORE, check=False)
    site.run("study", "status", "trial")
    assert json.loads(python(site, STATE)) == EXPECTED

    for lost in (site.folder / "data").glob("studyplatform.sqlite3*"):
        lost.unlink()
    site.run("restore", "old.zip")
    assert json.loads(python(site, STATE)) == EXPECTED


@pytest.fixture
def released(empty_installation):
    """A data directory of 0.1.0, and a way to change its database as that release would have."""
    zipfile.ZipFile(Path(__file__).parent / "0.1.0/data.zip").extractall(empty_installation.folder)

    def execute(statement):
        with (
            closing(sqlite3.connect(empty_installation.database)) as database,
            database,
        ):
            return database.execute(statement).fetchall()

    return execute


def test_the_backup_from_before_an_upgrade_brings_back_no_link_and_no_tester(empty_installation, released):
    released(
        "INSERT INTO analysis_output (id, study_id, kind, mode, job_id, files, formats, share_token) "
        "SELECT id, 1, 'report', 'simulated', id, '[]', '[]', 'token' FROM core_job LIMIT 1"
    )
    empty_installation.run("study", "status", "trial")
    assert released("SELECT share_token FROM analysis_output") == [("",)]
    reference = python(
        empty_installation, "erasure.erase(one := Participant.objects.last()); print(one.public_id)"
    )
    [automatic] = (empty_installation.folder / "data/backups").iterdir()
    assert reference.strip().encode() in zipfile.ZipFile(automatic).read("tables/studies_participant.jsonl")
    empty_installation.run("restore", automatic, "--replace")
    assert (reference.strip(),) not in released("SELECT public_id FROM studies_participant")
    assert released("SELECT share_token FROM analysis_output") == [("",)]


def test_an_erasure_from_before_there_was_a_ledger_is_kept(empty_installation, released):
    [(reference,)] = released("SELECT public_id FROM studies_participant WHERE id = 1")
    released("UPDATE studies_participant SET is_erased = 1, public_id = 'p0' WHERE id = 1")
    empty_installation.run("restore", Path(__file__).parent / "0.1.0/backup.zip", "--replace")
    assert (reference,) not in released("SELECT public_id FROM studies_participant")
    assert released("SELECT count(*) FROM studies_participant WHERE is_erased") == [(1,)]
