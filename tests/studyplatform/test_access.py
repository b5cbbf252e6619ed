import re
from dataclasses import asdict

import pytest
from django.contrib.admindocs.views import extract_views_from_urlpatterns
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import get_resolver, reverse

from analysis import outputs
from analysis.coding import comments
from analysis.qualitative.suggestions import SuggestedTheme, Suggestions
from catalogues import storage
from core import jobs
from core.models import ApiToken, User
from studies.models import Participant
from tests.support.designs import design, publish
from tests.support.visitor import Visitor

MEMBERS = {
    **dict.fromkeys(
        ["design", "edit-part", "import-draft", "export-draft", "export-version", "recruit"], "get"
    ),
    **dict.fromkeys(
        ["add-part", "monitor", "team", "reports", "simulate", "output-progress", "download"], "get"
    ),
    **dict.fromkeys(["rearrange", "request-output"], "post"),
    **dict.fromkeys(["view-report", "quota-check", "population", "testers", "tester"], "get"),
    **dict.fromkeys(["code", "codebook", "one-code", "codings", "agreement", "notes"], "get"),
    **{"suggested-themes": "get", "accept-theme": "get", "code-comment": "post", "subscribe": "post"},
    **{"library": "get", "change-library": "post", "translate": "get"},
}
OWNERS = {
    **dict.fromkeys(["change-targets", "invitations", "payments", "uploaded-lists"], "get"),
    **dict.fromkeys(["download-invitations", "download-contacts"], "get"),
    **dict.fromkeys(["publish", "set-status", "change-member", "retry-deliveries", "release-places"], "post"),
    "remove-tester": "post",
    "share-report": "post",
}
FORM = {
    "action": "up",
    "kind": "export",
    "status": "paused",
    "username": "outsider",
    "role": "member",
    "revision": 1,
}
OWN_FORMS = {"remove-tester": {"action": "withdraw"}}


@pytest.fixture
def people(db):
    return {
        name: User.objects.create(username=name, is_staff=True) for name in ("owner", "member", "outsider")
    }


@pytest.fixture
def study(films, people):
    made = publish(design(languages=[{"key": "en"}]), people["owner"])
    made.memberships.create(user=people["member"], role="member")
    return made


@pytest.fixture
def report(study):
    output = outputs.create(study, "report", "live", None)
    jobs.run(output.job_id)
    return output


def study_routes():
    routes = extract_views_from_urlpatterns(get_resolver().url_patterns)
    return {name: pattern for _, pattern, _, name in routes if pattern.startswith("admin/studies/")}


@pytest.mark.parametrize("role", ["owner", "member", "outsider", None])
def test_every_page_of_a_study_follows_its_rule(client, people, report, role):
    assert set(study_routes()) == {*MEMBERS, *OWNERS}
    Visitor().finish()
    study, note = report.study, comments.add_note(Participant.objects.get(), None, "A note", people["owner"])
    found = Suggestions("words", "english", [], [], [SuggestedTheme("slow", ["slow"], [])])
    search = study.theme_searches.create(mode="live", method="words", result=asdict(found))
    ids = {"comment_id": note.pk, "code_id": study.codes.create(name="Slow").pk, "search_id": search.pk}
    if role:
        client.force_login(people[role])
    for name, method in {**MEMBERS, **OWNERS}.items():
        values = {"slug": "trial", "number": 1, "output_id": report.pk, "name": "report.html", "code": "en"}
        values |= ids | ({"number": 0} if name == "accept-theme" else {})
        values["path"] = "factors" if name == "add-part" else "steps/3"
        values["public_id"] = Participant.objects.get().public_id
        url = reverse(name, kwargs={key: values[key] for key in re.findall(r":(\w+)>", study_routes()[name])})
        response = (
            client.post(url, {**FORM, **OWN_FORMS.get(name, {})}) if method == "post" else client.get(url)
        )
        if role is None:
            assert response.url.startswith("/admin/login/"), name
        elif role == "outsider" or (role == "member" and name in OWNERS):
            assert response.status_code == (404 if role == "outsider" else 403), name
        else:
            assert response.status_code in ((302,) if method == "post" else (200, 204)), name
    assert ("A trial" in client.get("/admin/").text) == (role in ("owner", "member"))


def test_a_report_cannot_be_reached_through_ones_own_study(client, people, report):
    publish(design(slug="mine"), people["outsider"])
    client.force_login(people["outsider"])
    assert client.get(reverse("download", args=["mine", report.pk, "report.html"])).status_code == 404


def test_only_superusers_manage_accounts_and_new_ones_can_sign_in(client, admin_client, people):
    client.force_login(people["owner"])
    assert client.get("/admin/core/user/").status_code == 403
    password = "a long passphrase"
    admin_client.post(
        "/admin/core/user/add/", {"username": "new", "password1": password, "password2": password}
    )
    assert client.login(username="new", password=password)
    assert client.get("/admin/").status_code == 200


def test_the_last_owner_cannot_leave(client, people, study):
    client.force_login(people["owner"])
    for username in ("member", "owner"):
        client.post(
            reverse("change-member", args=["trial"]), {"username": username, "role": "owner", "remove": ""}
        )
    assert [membership.user for membership in study.memberships.all()] == [people["owner"]]


@pytest.mark.parametrize("role", ["owner", "member", "outsider"])
def test_the_api_follows_the_same_rule(client, people, report, role):
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {ApiToken.issue(people[role], 'test')}"
    inside = role != "outsider"
    for path in ("studies/trial/", f"reports/{report.pk}/", f"reports/{report.pk}/files/report.html"):
        assert client.get(f"/api/v1/{path}").status_code == (200 if inside else 404)
    assert [client.get(f"/api/v1/{path}/").json()["count"] for path in ("studies", "reports")] == [inside] * 2
    assert client.post("/api/v1/exports/", {"study": "trial"}).status_code == (202 if inside else 400)


def test_the_api_takes_only_a_live_token(client, people, study):
    client.force_login(people["owner"])
    assert client.get("/api/v1/studies/").status_code == 401
    secret = re.search(r"sp_[\w-]+", client.post("/admin/tokens/", {"name": "script"}).text)[0]
    token = ApiToken.objects.get()
    assert secret not in token.digest
    assert client.get("/api/v1/studies/", HTTP_AUTHORIZATION=f"Token {secret}").status_code == 200
    client.post(reverse("revoke-token", args=[token.pk]))
    assert client.get("/api/v1/studies/", HTTP_AUTHORIZATION=f"Token {secret}").status_code == 401


def test_only_its_importer_can_add_a_revision_to_a_catalogue(client, people, film_source):
    storage.save("theirs", film_source, people["owner"].pk)
    for name, status in (("outsider", 200), ("owner", 302)):
        client.force_login(people[name])
        upload = {"name": "theirs", "file": SimpleUploadedFile("ml.zip", b"not a zip")}
        response = client.post("/admin/catalogues/", upload)
        assert response.status_code == status
    assert "ml.zip is not a readable zip" in client.get(response.url, follow=True).text
