import json

import pytest
from bs4 import BeautifulSoup
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from catalogues.models import Catalogue, Upload
from core.background import jobs
from core.models import Job
from tests.support.designs import CONSENT, PICK, TASTES, design, publish
from tests.support.files import zipped
from tests.support.visitor import Visitor

ITEMS = b"code,label,poster,cost\n1,<b>Lamp</b>,https://example.org/1.jpg,77.5\n"
ITEMS += b"2,Rug,,3\n3,Rug pad,,3\n4,Mat,,1\n"
RATINGS = b"u,1,5,01/02/2024\nv,2,1,03/02/2024\n"


def form_of(response):
    page = BeautifulSoup(response.text, "html.parser").select_one("#content")
    chosen = {
        each["name"]: (each.select_one("[selected]") or each.option)["value"]
        for each in page.select("select")
    }
    return chosen | {box["name"]: "on" for box in page.select("input[checked]")}


def run_job(client, waiting):
    jobs.run(Job.objects.get(status="queued").pk)
    return client.get(waiting.url, follow=True)


def test_an_upload_is_previewed_corrected_after_a_failure_and_imported(
    admin_client, client, django_user_model
):
    files = {"file": SimpleUploadedFile("shop.csv", ITEMS), "ratings": SimpleUploadedFile("r.csv", RATINGS)}
    address = admin_client.post("/admin/catalogues/", {"name": "shop", **files}).url
    preview = admin_client.get(address)
    form = form_of(preview)
    assert [form[f"item_{n}"] for n in range(1, 5)] == ["id", "title", "picture", "hidden"]
    assert [form[f"rating_{n}"] for n in range(1, 5)] == ["user", "item", "rating", "time"]
    assert "&lt;b&gt;Lamp" in preview.text
    assert "It has no header" in preview.text
    client.force_login(django_user_model.objects.create_user("other", is_staff=True))
    assert "Lamp" not in client.get(address, follow=True).text

    failed = run_job(admin_client, admin_client.post(address, form | {"item_4": "fact"}))
    assert "r.csv, line 1: the date 01/02/2024 could have" in failed.text
    assert address in failed.text
    assert not Catalogue.objects.exists()
    kept = [path for path, _ in Upload.objects.get().files.values()]
    form = form_of(admin_client.get(address))
    done = run_job(admin_client, admin_client.post(address, form | {"date_order": "day_first"}))
    assert "has 4 items and 2 ratings by 2 users" in done.text
    assert "cost: 77.5" in done.text
    assert not any(map(default_storage.exists, kept))


def test_saying_that_the_first_row_is_an_item_reads_the_columns_again(admin_client):
    address = admin_client.post(
        "/admin/catalogues/", {"name": "x", "file": SimpleUploadedFile("x.csv", b"a,Lamp\nb,Rug\n")}
    ).url
    form = form_of(admin_client.get(address))
    del form["item_header"]
    assert admin_client.post(address, form).url == address
    assert "has 2 items and no ratings" in run_job(admin_client, admin_client.post(address, form)).text


def test_the_command_previews_and_imports_items_that_a_study_can_use_without_ratings(db, tmp_path, capsys):
    (tmp_path / "shop.csv").write_bytes(ITEMS)
    command = ["catalogue", "import", "shop", tmp_path / "shop.csv", "--json"]
    call_command(*command, "--preview", "--column", "cost=ignore")
    assert json.loads(capsys.readouterr().out)["columns"]["items"]["cost"] == "ignore"
    assert not Catalogue.objects.exists()
    with pytest.raises(CommandError, match=r"no column.* called 'costs'; did you mean 'cost'"):
        call_command(*command, "--column", "costs=fact")
    call_command(*command)
    assert json.loads(capsys.readouterr().out)["items"] == 4

    steps = [CONSENT, {**TASTES, "length": 4, "min_items": 1}, {**PICK, "allow_repeats": True}]
    with pytest.raises(Exception, match="the catalogue has no ratings to learn from"):
        publish(design(catalogue="shop", steps=steps))
    publish(design(catalogue="shop", steps=steps, recommenders=[{"key": "zz_crowd", "type": "content"}]))
    visitor = Visitor()
    assert "https:" not in visitor.response["Content-Security-Policy"]
    visitor.submit()
    assert "img-src 'self' data: https:" in visitor.response["Content-Security-Policy"]
    assert [(image["src"], image["referrerpolicy"]) for image in visitor.page.select("img")] == [
        ("https://example.org/1.jpg", "no-referrer")
    ]
    assert "<b>Lamp</b>" in visitor.text
    assert "77.5" not in visitor.text
    assert visitor.finish().outcome == "completed"


def test_fetching_shows_the_terms_that_come_with_the_download(admin_client, web_server, settings, capsys):
    settings.MOVIELENS_URL = web_server.url
    readme = (
        "Summary\n=======\nFilms.\n\nUsage License\n=============\n\nBe kind.\n\nCitation\n========\nUs.\n"
    )
    content = {
        "movies.csv": "movieId,title,genres\n1,A,x\n",
        "ratings.csv": "userId,movieId,rating\n1,1,4\n2,1,1\n",
    }
    web_server.replies = [(503, ""), (200, zipped({"README.txt": readme, **content}))]
    with pytest.raises(CommandError, match=r"could not be downloaded: \S+ answered with status 503"):
        call_command("catalogue", "fetch")
    call_command("catalogue", "fetch", "ml-1m", "--json")
    printed = capsys.readouterr()
    assert (json.loads(printed.out)["ratings"], json.loads(printed.out)["terms"]) == (2, "Be kind.")
    assert "Be kind." in printed.err
    waiting = admin_client.post("/admin/catalogues/", {"fetch-name": "ml", "fetch-data_set": "ml-100k"})
    assert "Be kind." in run_job(admin_client, waiting).text
    assert web_server.requests == ["/ml-latest-small.zip", "/ml-1m.zip", "/ml-100k.zip"]
