"""Keeps what this version stores, as a fixture that every later version must open. Its testers and users
are simulated.

.venv/bin/python -m tests.upgrades.make 0.1.0
"""

import json
import os
import sqlite3
import sys
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

import django

from tests.support.installation import Installation

ITEMS = "id,title,genres\n" + "".join(f"{n},Item {n},g{n % 3}|h{n % 4}\n" for n in range(30))
RATINGS = "user,item,rating\n" + "".join(
    f"{u},{n},{1 + u * n % 5}\n" for u in range(20) for n in range(30) if (u + n) % 3
)
LOG = "user,arm,converted\n" + "".join(f"{n},{'ab'[n % 2]},{int(n % 5 == 0)}\n" for n in range(40))
LIVE = """
from core.background.jobs import no_progress
from experiments import intake, lifecycle, serving
import time
made = lifecycle.create("running", {"title": "Simulated", "is_simulated": True, "primary": "conversion",
"arms": [{"key": "a"}, {"key": "b"}]}, None)
lifecycle.start_job(no_progress, made.pk, 1, 100, 0)
made.refresh_from_db()
events = [{"id": 1, "user": n, "type": "exposure", "time": time.time()} for n in range(20)]
intake.store(made, intake.Batch.model_validate({"events": events}))
"""
ARMS = """
from experiments import models, serving
made = models.Experiment.objects.get(slug="running")
print("".join(serving.assign(made, serving.AssignmentRequest(user=n)).arm for n in range(40)))
"""


def observed(site):
    """What a user would notice if an upgrade lost or changed anything."""
    site.run("export", "trial", "--mode", "simulated", "--out", "out")
    site.run("report", "trial", "--mode", "simulated", "--out", "out")
    results = json.loads((site.folder / "out/results.json").read_text())
    return {
        "tables": {
            name: (site.folder / f"out/{name}.csv").read_text()
            for name in ("participants", "answers", "impressions")
        },
        "means": {
            each["name"]: each["comparison"]["overall"]["centre"]["estimate"]
            for each in results["outcomes"]
            if each["name"] == "opinion.ease"
        },
        "hash": results["versions"][0]["hash"],
        "users": {
            slug: site.json("experiment", "report", slug, "--out", "out")["users"]
            for slug in ("past", "running")
        },
        "arms": site.run("shell", "--no-imports", "--command", ARMS).stdout,
    }


def main(version):
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from tests.support.designs import mixed_design

    (target := Path(__file__).parent / version).mkdir()
    with tempfile.TemporaryDirectory() as folder:
        site = Installation(Path(folder))
        for name, text in {
            "i.csv": ITEMS,
            "r.csv": RATINGS,
            "log.csv": LOG,
            "s.yaml": json.dumps(mixed_design(catalogue="small")),
        }.items():
            (site.folder / name).write_text(text)
        site.run("createsuperuser", "--noinput", "--username", "admin", "--email", "admin@example.org")
        site.run("catalogue", "import", "small", "i.csv", "--ratings", "r.csv", "--credit", "Simulated")
        site.run("study", "import", "s.yaml", "--publish", "--owner", "admin")
        site.run("simulate", "trial", "--testers", 6)
        site.run("evaluate", "small", "--recommender", "popular", "--skip", "all", "--out", "offline")
        site.run("experiment", "upload", "past", "log.csv")
        site.run("shell", "--no-imports", "--command", LIVE)
        (target / "study.yaml").write_text(site.run("study", "export", "trial").stdout)
        site.run("backup", target / "backup.zip")
        with closing(sqlite3.connect(site.folder / "data/studyplatform.sqlite3")) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        with zipfile.ZipFile(target / "data.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for path in sorted((site.folder / "data").rglob("*")):
                if path.is_file() and path.suffix != ".lock":
                    archive.write(path, path.relative_to(site.folder))
        (target / "observed.json").write_text(json.dumps(observed(site), indent=1))


if __name__ == "__main__":
    main(sys.argv[1])
