"""What each version stored opens whole, also through a backup and on another database."""

import csv
import io
import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import boto3
import pytest
from moto.server import ThreadedMotoServer

from tests.support.installation import Installation
from tests.support.services import free_port, wait_for
from tests.upgrades.make import ITEMS, observed

VERSIONS = sorted(path.parent for path in Path(__file__).parent.glob("*/observed.json"))


def assert_whole(site, version):
    """A later version may add columns."""
    before, now = json.loads((version / "observed.json").read_text()), observed(site)
    for name, text in before.pop("tables").items():
        old, new = (list(csv.DictReader(io.StringIO(each))) for each in (text, now["tables"][name]))
        assert [{column: row[column] for column in old[0]} for row in new] == old
    assert now["means"] == pytest.approx(before.pop("means"))
    assert {name: now[name] for name in before} == before


@pytest.mark.parametrize("version", VERSIONS, ids=lambda path: path.name)
def test_a_data_directory_and_a_study_file_open(empty_installation, version):
    zipfile.ZipFile(version / "data.zip").extractall(empty_installation.folder)
    assert_whole(empty_installation, version)
    assert empty_installation.json("study", "import", version / "study.yaml", "--publish")["version"] == 1
    empty_installation.run("simulate", "trial", "--testers", 1)


@pytest.fixture
def s3():
    server = ThreadedMotoServer("127.0.0.1", port := free_port(), verbose=False)
    server.start()
    keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
    client = boto3.client("s3", "us-east-1", endpoint_url=f"http://127.0.0.1:{port}", **keys)
    client.create_bucket(Bucket="lab")
    yield (
        client,
        {name.upper(): value for name, value in keys.items()}
        | {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "STUDYPLATFORM_FILES": "s3://lab/ours",
        },
    )
    server.stop()


@pytest.mark.parametrize("version", VERSIONS, ids=lambda path: path.name)
def test_from_a_laptop_to_postgresql_and_s3_and_back(
    empty_installation, postgresql_url, s3, version, tmp_path_factory
):
    empty_installation.environment |= s3[1] | {"DATABASE_URL": postgresql_url}
    empty_installation.run("study", "templates")  # so that it has empty tables already
    empty_installation.run("restore", version / "backup.zip")
    assert_whole(empty_installation, version)
    assert not (empty_installation.folder / "data/files").exists()
    assert any(
        each["Key"].startswith("ours/models/") for each in s3[0].list_objects_v2(Bucket="lab")["Contents"]
    )

    empty_installation.serve_apart(has_admin=True)
    token = empty_installation.json("token", "create", "admin")["token"]
    form = (
        f'--b\r\nContent-Disposition: form-data; name="name"\r\n\r\nnew\r\n--b\r\nContent-Disposition: '
        f'form-data; name="file"; filename="i.csv"\r\n\r\n{ITEMS}\r\n--b--\r\n'
    )
    empty_installation.fetch("/api/v1/catalogues/", token, form.encode(), "multipart/form-data; boundary=b")
    wait_for(lambda: empty_installation.fetch("/api/v1/catalogues/", token)["count"] == 2, "the import")
    report = empty_installation.fetch("/api/v1/reports/", token)["results"][0]
    assert b"Simulated data" in empty_installation.fetch(report["files"]["report.html"], token)
    empty_installation.run("backup", "again.zip")
    assert "is running" in empty_installation.run("restore", "again.zip", "--replace", check=False).stderr
    empty_installation.stop_all()

    laptop = Installation(tmp_path_factory.mktemp("laptop"), forks=True)
    laptop.run("restore", empty_installation.folder / "again.zip")
    assert_whole(laptop, version)


def test_a_restore_that_cannot_be_right_changes_nothing(installation):
    whole = VERSIONS[-1] / "backup.zip"
    installation.run("catalogue", "builtin")
    content = bytearray(whole.read_bytes())
    content[len(content) // 2] ^= 0xFF
    (installation.folder / "damaged.zip").write_bytes(content)
    assert "not a whole backup" in installation.run("restore", "damaged.zip", "--replace", check=False).stderr
    assert "add --replace" in installation.run("restore", whole, check=False).stderr
    installation.environment["STUDYPLATFORM_SECRET_KEY"] = (
        "another key, which is quite long enough to be accepted"
    )
    assert "backup's own secret key" in installation.run("restore", whole, "--replace", check=False).stderr
    del installation.environment["STUDYPLATFORM_SECRET_KEY"]
    installation.run("restore", whole, "--replace")
    [kept], store = (installation.folder / "data/backups").iterdir(), installation.folder / "data/files"
    left = {f"files/{path.relative_to(store)}" for path in store.rglob("*") if path.is_file()}
    assert left == {name for name in zipfile.ZipFile(whole).namelist() if name.startswith("files/")}
    assert b"The built-in film list" in zipfile.ZipFile(kept).read("tables/catalogues_catalogue.jsonl")


def test_an_upgrade_is_backed_up_first_and_a_newer_database_is_refused(installation):
    installation.run("catalogue", "builtin")
    installation.run("migrate", "core", "0001")
    installation.serve()
    installation.stop_all()
    [kept] = (installation.folder / "data/backups").iterdir()
    manifest = json.loads(zipfile.ZipFile(kept).read("manifest.json"))
    assert [name for app, name in manifest["migrations"] if app == "core"] == ["0001_initial"]
    assert installation.json("restore", kept, "--replace")["rows"] > 300
    installation.run("study", "new", "ours", "--template", "blank", "--publish")
    with closing(sqlite3.connect(installation.database)) as database, database:
        database.execute(
            "INSERT INTO django_migrations (app, name, applied) VALUES ('core', '9999_later', '2030-01-01')"
        )
    assert "newer studyplatform" in installation.run("study", "status", "ours", check=False).stderr
