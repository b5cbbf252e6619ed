"""A study from its creation to a downloaded report, through the API alone. Its testers are simulated.

STUDYPLATFORM_TOKEN=... python api_study.py http://127.0.0.1:8000 my-study report.html
"""

import json
import os
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

server, slug, target = sys.argv[1:]


def call(method: str, route: str, body: object = None) -> Any:
    headers = {
        "Authorization": f"Bearer {os.environ['STUDYPLATFORM_TOKEN']}",
        "Content-Type": "application/json",
    }
    data = None if body is None else json.dumps(body).encode()
    try:
        request = urllib.request.Request(urljoin(f"{server}/api/v1/", route), data, headers, method=method)
        with urllib.request.urlopen(request) as reply:
            return json.load(reply) if reply.headers["Content-Type"] == "application/json" else reply.read()
    except urllib.error.HTTPError as error:
        sys.exit(json.load(error)["detail"])


def wait(job: dict[str, Any]) -> dict[str, Any]:
    while job["status"] in ("queued", "running"):
        time.sleep(0.5)
        job = call("GET", job["url"])
    if job["status"] != "done":
        sys.exit(job["error"])
    return job


study = call("POST", "studies/", {"slug": slug, "template": "two-recommenders", "catalogue": "films"})

draft = call("GET", f"studies/{slug}/draft/")
draft["document"]["recruitment"]["target"] = 20
call("PUT", f"studies/{slug}/draft/", {"revision": draft["revision"], "document": draft["document"]})

wait(call("POST", f"studies/{slug}/versions/"))
print("Testers can take part at", server + study["join_path"])

wait(call("POST", f"studies/{slug}/rehearse/", {"testers": 20, "effects": ["trust:algorithm=item_knn:2"]}))
print(
    call("GET", f"studies/{slug}/participants/?mode=simulated&state=completed")["count"],
    "simulated testers completed",
)

report = wait(call("POST", "reports/", {"study": slug, "mode": "simulated"}))
Path(target).write_bytes(call("GET", report["files"]["report.html"]))
print("The report is in", target)
