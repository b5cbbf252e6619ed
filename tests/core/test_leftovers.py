"""What a killed process was writing is found and removed, and what a live one is writing is not."""

from datetime import timedelta
from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import RequestFactory
from django.utils import timezone

from analysis.online import running
from core.files import stored_files
from core.models import Job, Leftover
from experiments.uploading import Reading
from studies.rights import retention
from tests.support.designs import CONSENT, OPINION, design
from tests.support.services import wait_for

# Runs Python code, and stops for good once the named function has been called.
PAUSED = """
import importlib, pathlib, time
module = importlib.import_module({module!r})
original = getattr(module, {function!r})
def pause(*arguments):
    original(*arguments)
    pathlib.Path({signal!r}).touch()
    time.sleep(600)
setattr(module, {function!r}, pause)
{code}
"""
TESTER = """
import sys; sys.path.append({root!r})
from tests.support.visitor import Visitor
Visitor().submit().submit(comment="zqmarkerqz " * 900)
"""
EXPORT = """
from analysis import outputs; from core.background import jobs; from studies.models import Study
jobs.run(outputs.create(Study.objects.get(), "export", "live", None, {formats}).job_id)
"""
ERASE = """
from studies.models import Participant; from studies.rights import erasure
erasure.erase(Participant.objects.get())
"""


def shell(code):
    return "shell", "--no-imports", "--command", code


@pytest.fixture
def site(installation):
    (installation.folder / "system").mkdir()
    installation.environment["TMPDIR"] = str(installation.folder / "system")
    installation.publish(design(steps=[CONSENT, OPINION], recommenders=[]))
    installation.run(*shell(TESTER.format(root=str(Path(__file__).parents[2]))))
    return installation


def paused(site, target, code):
    module, _, function = target.rpartition(".")
    process = site.start(*shell(PAUSED.format(module=module, function=function, signal=function, code=code)))
    wait_for(lambda: (site.folder / function).exists() or process.poll() is not None, target)
    assert process.poll() is None, site.log.read_text()
    return process


def holding_data(site):
    files = (path for path in site.folder.rglob("*") if path.is_file() and "sqlite3" not in path.name)
    return [path for path in files if path.suffix in (".part", ".zip") or b"zqmarkerqz" in path.read_bytes()]


def test_erasure_removes_what_killed_exports_and_backups_left_and_spares_a_live_job(site):
    backup = "from django.core.management import call_command; call_command('backup', 'lab.zip')"
    killed = [
        paused(site, "core.files.stored_files.save", EXPORT.format(formats=["csv"])),
        paused(site, "analysis.exports.workbook._fitting", EXPORT.format(formats=["jsonl", "xlsx"])),
        paused(site, "core.backups.backup._write_archive", backup),
    ]
    live = paused(site, "analysis.exports.csv_files.write", EXPORT.format(formats=["csv"]))
    for process in killed:
        process.kill()
        process.wait()
    assert {".csv", ".jsonl", ".zip", ".part"} <= {path.suffix for path in holding_data(site)}

    site.run(*shell(ERASE))
    assert sorted(path.name for path in holding_data(site)) == ["answers.csv", "comments.csv", "wide.csv"]
    live.kill()
    live.wait()
    site.run("study", "status", "trial")
    assert holding_data(site) == []
    assert [*(site.folder / "system").iterdir(), *(site.folder / "data/tmp").iterdir()] == []


def test_a_batch_that_was_never_kept_is_swept_once_its_time_is_up(db, tmp_path):
    (path := tmp_path / "answers.csv").write_text("An answer")
    with stored_files.Batch("tables") as kept:
        [(_, stays)] = kept.save([path])
        kept.keep()
    stored_files.Batch("tables").__enter__().save([path])  # as if its process had been killed here
    retention.apply_retention()
    assert len(list(stored_files.walk())) == 2
    Leftover.objects.update(due_at=timezone.now() - timedelta(seconds=1))
    retention.apply_retention()
    assert (list(stored_files.walk()), Leftover.objects.count()) == ([stays], 0)


def test_a_file_that_is_open_on_windows_is_removed_by_the_next_sweep(db, monkeypatch, tmp_path):
    def refuse(name):
        raise PermissionError

    (path := tmp_path / "answers.csv").touch()
    stored_files.save("outputs/1", [path])
    with monkeypatch.context() as patch:
        patch.setattr(default_storage._wrapped, "delete", refuse)
        stored_files.remove_folder("outputs/1")
    stored_files.sweep()
    assert list(stored_files.walk()) == []


def test_a_log_whose_job_ran_out_of_tries_is_removed(admin_user):
    job = running.request_upload("shop", SimpleUploadedFile("l.csv", b"user,arm"), Reading(), admin_user)
    retention.apply_retention()
    assert len(list(stored_files.walk())) == 1
    Job.objects.filter(pk=job.pk).update(status=Job.Status.FAILED)
    retention.apply_retention()
    assert list(stored_files.walk()) == []


def test_a_large_upload_has_no_name_on_disk(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    content = b"user,arm\n" * 400_000
    file = RequestFactory().post("/", {"file": SimpleUploadedFile("l.csv", content)}).FILES["file"]
    assert (list(tmp_path.iterdir()), file.size, file.name) == ([], len(content), "l.csv")
    assert file.read() == content
    file.close()
