"""The pages of an online experiment, against a real server and worker."""

import os
import subprocess
import sys

from playwright.sync_api import expect

from tests.browser.forms import LONG, fill, log_in, press
from tests.support.designs import EXAMPLES
from tests.support.services import free_port


def test_an_experiment_is_designed_run_with_the_example_shop_and_reported(installation, new_page, check):
    installation.serve_apart()
    page = new_page(375)
    log_in(page, installation)
    press(page, "Online")
    press(page, "New experiment")
    fill(page, **{"Title": "Our shop", "Name in links": "shop"})
    for number, kind in ((1, "popular"), (2, "item_knn")):
        fill(page.get_by_role("group", name=f"Arm {number}"), Recommender=kind)
    fill(page.get_by_role("group", name="Guardrail 1"), Metric="revenue")
    press(page, "Save")
    expect(page.get_by_text("Recommenders need a catalogue.")).to_be_visible()
    check(page)
    fill(page, Catalogue="films")
    press(page, "Save")
    press(page, "Start")
    page.get_by_role("button", name="Raise").wait_for(timeout=LONG)
    press(page, "Make a key")
    check(page)
    port, address = free_port(), f"{installation.url}/api/v1/experiments/shop/"
    environment = {**os.environ, "SHOP_KEY": page.locator("code.link").inner_text(), "no_proxy": "127.0.0.1"}
    with subprocess.Popen(
        [sys.executable, EXAMPLES / "shop.py", address, str(port)], env=environment, stdout=subprocess.PIPE
    ) as shop:
        try:
            shop.stdout.readline()
            shopper = new_page()
            shopper.goto(f"http://127.0.0.1:{port}/")
            with shopper.expect_navigation():
                shopper.get_by_role("button", name="Buy").first.click()
            expect(shopper.get_by_role("listitem")).to_have_count(6)
            for _ in range(50):
                page.goto(f"{installation.url}/admin/experiments/shop/")
                if page.locator(".tiles dd").all_inner_texts() == ["2", "1", "1", "1"]:
                    break
                page.wait_for_timeout(200)
        finally:
            shop.terminate()
    press(page, "Edit the design")
    fill(page, Title="Our own shop")
    press(page, "Save")
    press(page, "Make a report")
    page.get_by_role("link", name="View").click(timeout=LONG)
    expect(page.get_by_role("heading", name="Our own shop")).to_be_visible()
    expect(page.get_by_text("exposure 2, click 1, conversion 1, revenue 1")).to_be_visible()
    check(page)

    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{installation.url}/api/v1/docs/")
    page.get_by_text("Send events").click()
    expect(page.get_by_text("Store all of a batch's events, or none.")).to_be_visible()
    assert all(url.startswith((installation.url, "data:")) for url in asked)


def test_long_names_fit_an_experiments_page_on_a_phone(installation, new_page):
    installation.serve_apart()
    page, name = new_page(375), "more_diverse_item_neighbours_with_shrinkage"
    log_in(page, installation)
    page.goto(f"{installation.url}/admin/new-experiment/")
    fill(
        page,
        **{"Name in links": "shop", "Catalogue": "films", "Recommenders with settings": f"{name}=item_knn"},
    )
    fill(page.get_by_role("group", name="Arm 2"), Recommender=name)
    press(page, "Save")
    expect(page.get_by_role("cell", name=name)).to_be_visible()
    assert page.locator(".panel").evaluate_all("all => all.every(el => el.scrollWidth <= el.clientWidth)")
