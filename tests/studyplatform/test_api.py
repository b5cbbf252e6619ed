"""The REST API."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from django.core.files.uploadedfile import SimpleUploadedFile
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema

from analysis.models import Reading
from studies.models import AuditEntry
from tests.support.api import Api, work
from tests.support.commented import commented
from tests.support.designs import EXAMPLES, design, recruiting
from tests.support.visitor import Visitor


@pytest.fixture
def api(admin_user):
    return Api(admin_user)


@pytest.mark.slow
def test_a_draft_is_saved_against_its_revision_and_published(api, films):
    made = api("POST", "studies/", {"yaml": yaml.safe_dump(design())}, 201)
    assert (made["slug"], made["status"], made["version"]) == ("trial", "draft", None)
    api("POST", "studies/", {"document": design()}, 409)
    api("PATCH", "studies/trial/", {"status": "open"}, 409)
    draft = api("PUT", "studies/trial/draft/", {"revision": 1, "document": design(catalogue="flims")})
    assert [each["field"] for each in draft["problems"]] == ["catalogue"]
    assert api("POST", "studies/trial/versions/", status=400)["errors"] == draft["problems"]
    api("PUT", "studies/trial/draft/", {"revision": 1, "document": design()}, 409)
    api("PUT", "studies/trial/draft/", {"revision": 2, "document": design(title="Second")})
    api.finish(api("POST", "studies/trial/versions/", {"revision": 3}))
    version = api("GET", "studies/trial/versions/1/")
    assert yaml.safe_load(version["yaml"])["title"] == version["document"]["title"] == "Second"
    assert api("POST", "studies/trial/targets/", {"target": 7})["recruitment"]["target"] == 7
    assert api("PATCH", "studies/trial/", {"status": "paused"})["status"] == "paused"
    assert [(each["who"], each["action"]) for each in api("GET", "studies/trial/audit/")["results"]] == [
        ("admin", "status"),
        *[("admin", "published")] * 2,
    ]
    assert [api("GET", f"studies/?{query}")["count"] for query in ("status=open", "search=SECO")] == [0, 1]


@pytest.mark.parametrize("other", [{"document": design()}, {"yaml": yaml.safe_dump(design())}])
def test_a_template_beside_another_design_is_refused(api, films, other):
    refused = api("POST", "studies/", {"template": "blank", "slug": "trial", **other}, 400)
    assert "exactly one way" in refused["detail"]


def test_participants_are_paged_filtered_excluded_and_erased(api, films):
    recruiting()
    for _ in range(3):
        Visitor().finish()
    Visitor().submit(consent="no")
    first = api("GET", "studies/trial/participants/?state=completed&page_size=2")
    [last] = api("GET", first["next"])["results"]
    assert (first["count"], len(first["results"]), last["version"]) == (3, 2, 1)
    route = f"studies/trial/participants/{last['id']}/"
    assert (
        api("POST", f"{route}decision/", {"decision": "exclude", "reason": "A bot"})["excluded_by"]
        == "researcher"
    )
    assert [each["id"] for each in api("GET", "studies/trial/participants/?excluded=true")["results"]] == [
        last["id"]
    ]
    assert api("POST", f"{route}withdraw/")["state"] == "withdrawn"
    api("DELETE", route, status=204)
    api("GET", route, status=404)
    assert AuditEntry.objects.get(action="erased").who == "admin"


def test_comments_are_coded(api, films):
    commented("It was slow. Very.", "Fine.")
    keys = {each["text"]: each["key"] for each in api("GET", "studies/trial/comments/")["results"]}
    coding = {"comment": keys["It was slow. Very."], "code": "Slow", "start": 7, "end": 11}
    api("POST", "studies/trial/codings/", coding | {"end": 99}, 400)
    assert not Reading.objects.exists()
    made = api("POST", "studies/trial/codings/", coding)
    assert (
        api("POST", "studies/trial/codings/", coding | {"code": "slow"})
        == made
        == coding | {"id": made["id"], "coder": "admin"}
    )

    def undecided():
        listed = api("GET", "studies/trial/comments/")["results"]
        return {each["text"]: each["undecided_codes"] for each in listed if each["analysed"]}

    assert undecided() == {"It was slow. Very.": [], "Fine.": ["Slow"]}
    api("POST", "studies/trial/readings/", {"comment": keys["Fine."]})
    assert undecided() == {"It was slow. Very.": [], "Fine.": []}
    assert Reading.objects.count() == 2
    [code] = api("GET", "studies/trial/codes/")["results"]
    assert api("PATCH", f"studies/trial/codes/{code['id']}/", {"theme": "Speed"}) == code | {"theme": "Speed"}
    assert "such a code already" in api("POST", "studies/trial/codes/", {"name": "SLOW"}, 400)["detail"]
    assert [api("GET", f"studies/trial/codings/?code={name}")["count"] for name in ("Slow", "Other")] == [
        1,
        0,
    ]
    api("DELETE", f"studies/trial/codings/{made['id']}/")
    assert api("GET", "studies/trial/codings/")["count"] == 0


@pytest.mark.slow
def test_a_catalogue_and_lists_are_uploaded(api):
    files = {
        "file": SimpleUploadedFile("i.csv", b"nr,name\n007,Agent\n8,Octo\n"),
        "ratings": SimpleUploadedFile("r.csv", b"user,item\n1,007\n"),
    }
    settings = json.dumps({"item_columns": {"nr": "id", "name": "title"}, "credit": "Ours"})
    api.finish(api("POST", "catalogues/", form={"name": "books", "settings": settings, **files}))
    assert api("GET", "catalogues/books/")["credit"] == "Ours"
    assert [
        (each["key"], each["rater_count"])
        for each in api("GET", "catalogues/books/items/?search=agen")["results"]
    ] == [("007", 1)]
    form = {
        "runs": [SimpleUploadedFile("mine.csv", b"user,item\n1,8\n1,007\n")],
        "truth": io.BytesIO(b"user,item\n1,007\n"),
    }
    done = api.finish(api("POST", "evaluations/score/", form=form))
    assert done["metrics"]["mine"]["mrr"] == 0.5
    api("PATCH", done["url"], {"thresholds": [{"metric": "mrr", "at_least": 0.6}]})
    assert api.finish(done)["passing"] == []
    assert api("GET", "jobs/?kind=import_catalogue&status=done")["count"] == 1


@pytest.mark.slow
def test_links_are_made_and_a_report_is_shared(api, films, client):
    recruiting(source={"type": "invitation"})
    api("POST", "studies/trial/invitations/", {"links": 2, "send": True}, 400)
    api("POST", "studies/trial/invitations/", {"links": 2})
    assert [
        client.get(each["link"]).status_code for each in api("GET", "studies/trial/invitations/")["results"]
    ] == [200] * 2
    report = api("POST", "reports/", {"study": "trial"})
    work()
    link = api("PUT", f"{report['url']}share/", {"is_shared": True})["link"]
    assert client.get(link).status_code == 200
    api("PUT", f"{report['url']}share/", {"is_shared": False})
    assert client.get(link).status_code == 404


@pytest.mark.parametrize(
    ("method", "route", "content", "kind", "status", "words"),
    [
        ("POST", "studies/", "{", "application/json", 400, "not valid JSON"),
        ("POST", "studies/", "[" * 5_000, "application/json", 400, "not valid JSON"),
        ("POST", "studies/", '{"slug": "\\ud800"}', "application/json", 400, "not valid JSON"),
        ("POST", "studies/", '{"title": "\\u0000"}', "application/json", 400, "U+0000"),
        (
            "POST",
            "studies/",
            '{"templat": "blank"}',
            "application/json",
            400,
            "templat: there is no such field",
        ),
        ("POST", "studies/", '{"template": "blank"}', "application/json", 400, "slug: this is required"),
        ("POST", "studies/", "<a/>", "text/xml", 415, "text/xml"),
        ("POST", "studies", "{}", "application/json", 404, "ends with a slash"),
        ("GET", "studies/?state=open", "", "", 400, "state: there is no such field"),
        ("GET", "studies/?page=9", "", "", 404, "page"),
        ("GET", "nothing/", "", "", 404, "no such route"),
        ("DELETE", "studies/", "", "", 405, "DELETE"),
    ],
)
def test_every_error_has_one_shape(api, method, route, content, kind, status, words):
    response = api.client.generic(method, f"/api/v1/{route}", content, kind)
    assert (response.status_code, set(response.json())) == (status, {"code", "detail", "errors"})
    assert words in response.json()["detail"]


@pytest.mark.parametrize(("name", "value"), [("notify", None), ("is_simulated", 0)])
def test_a_design_must_have_the_types_that_the_schema_states(api, name, value):
    body = {"slug": "shop", "design": {"title": "Shop", name: value}}
    assert f"{name} must be of the type" in str(api("POST", "experiments/", body, 400))


def test_a_fault_of_the_server_has_that_shape_too(api, monkeypatch):
    monkeypatch.setattr("studies.study_templates.templates.TEMPLATES", None)
    api.client.raise_request_exception = False
    assert api("GET", "templates/", status=500)["code"] == "server_error"


@pytest.mark.slow
def test_the_schema_is_valid_openapi(client):
    validate_schema(schema := client.get("/api/v1/schema/?format=json").json())
    assert not GENERATOR_STATS
    assert schema["paths"]["/api/v1/experiments/{slug}/events/"]["post"]["security"] == [{"site_key": []}]


def test_the_documented_script_and_then_schemathesis_against_a_real_server(installation):
    installation.environment["STUDYPLATFORM_API_REQUESTS_PER_MINUTE"] = "1000000"
    installation.environment["STUDYPLATFORM_MOVIELENS_URL"] = f"{installation.url}/nothing"
    installation.serve_apart()
    token = installation.run("token", "create", "admin").stdout.strip()
    environment = {**os.environ, "STUDYPLATFORM_TOKEN": token, "no_proxy": "127.0.0.1"}

    def run(*command):
        done = subprocess.run(
            command, env=environment, cwd=installation.folder, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout[-9_000:] + done.stderr
        return done.stdout

    run(sys.executable, EXAMPLES / "api_study.py", installation.url, "ours", "report.html")
    page = (installation.folder / "report.html").read_text()
    assert "Simulated data" in page
    assert "Item neighbours" in page

    def call(route, **body):
        return installation.fetch(f"/api/v1/{route}", token, body or None)

    # With real things behind the paths, or nearly every answer would be a 404.
    installation.fetch("/api/v1/studies/ours/experiment/", token, {})
    key = call("experiments/ours/keys/", name="site")["secret"]
    call("experiments/ours/start/", traffic=50)
    settings = {"recommenders": [{"key": "a", "type": "popular"}], "checks": [], "max_users": 5}
    known = {
        "slug": "ours",
        "number": 1,
        "public_id": call("studies/ours/participants/?mode=simulated")["results"][0]["id"],
        "evaluation_id": call("evaluations/", catalogue="films", settings=settings)["id"],
        "output_id": call("reports/")["results"][0]["id"],
        "job_id": call("jobs/")["results"][0]["id"],
        "code_id": call("studies/ours/codes/", name="Slow")["id"],
    }
    lines = [f'"path.{name}" = {json.dumps(value)}' for name, value in known.items()]
    (installation.folder / "schemathesis.toml").write_text("\n".join(["[parameters]", *lines]))
    site = "/(assign|events|forget)/$"
    for secret, selection in ((key, "--include-path-regex"), (token, "--exclude-path-regex")):
        run(
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{installation.url}/api/v1/schema/"),
            *("-H", f"Authorization: Bearer {secret}", selection, site, "--generation-deterministic"),
            *("--phases", os.environ.get("STUDYPLATFORM_TEST_FUZZ_PHASES", "fuzzing")),
            *("--max-examples", os.environ.get("STUDYPLATFORM_TEST_FUZZ_EXAMPLES", "10")),
            # A request can fit the schema and still name a study that is not there.
            *(
                "--checks",
                "all",
                "--exclude-checks",
                "positive_data_acceptance",
                "--suppress-health-check",
                "all",
            ),
        )
    assert "Traceback" not in installation.log.read_text()
