"""Back, reload, double clicks and time limits in a real browser."""

import pytest
from playwright.sync_api import expect

from analysis.data.dataset import Dataset
from tests.support.designs import CONSENT, OPINION, PICK, SCREENER, TASTES, design, publish


def test_back_reload_double_click_and_a_time_limit(new_page, check, live_server, films):
    pick = {**PICK, "explain": True, "allow_give_up": True}
    steps = [
        CONSENT,
        SCREENER,
        TASTES,
        pick,
        {**pick, "key": "second"},
        {**PICK, "key": "timed", "time_limit_seconds": 2},
        OPINION,
    ]
    study = publish(design(steps=steps))
    link = live_server.url + study.join_path
    page = new_page(320)

    def on_page(number):
        expect(page.get_by_text(f"Page {number} of 7")).to_be_visible(timeout=30_000)
        page.wait_for_load_state()

    def go_on(number):
        page.get_by_role("button", name="Continue").dblclick()
        on_page(number)

    page.goto(link)
    check(page)
    page.get_by_label("Yes, I agree").check()
    go_on(2)
    page.go_back()
    on_page(2)
    page.get_by_label("Age", exact=True).fill("33")
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_role("alert")).to_contain_text("Gender")
    check(page)
    page.get_by_label("Man", exact=True).check()
    go_on(3)
    page.go_back()
    on_page(3)

    titles = page.locator(".item-text strong").all_text_contents()
    for place in range(3):
        page.get_by_label("4 of 5 stars").nth(place).check()
    page.reload()
    assert page.locator(".item-text strong").all_text_contents() == titles
    expect(page.locator(".star :checked")).to_have_count(3)
    check(page)
    go_on(4)

    # Closing the browser keeps the cookies and nothing else.
    cookies = [cookie for cookie in page.context.cookies() if cookie["expires"] > 0]
    page.close()
    page = new_page(320)
    page.context.add_cookies(cookies)
    page.goto(link)
    on_page(4)
    check(page)
    page.get_by_role("button", name="Give up").click()
    on_page(5)
    box = page.get_by_role("button", name="Give up").bounding_box()
    page.mouse.move(box["x"] + 9, box["y"] + 9)
    page.mouse.down(click_count=2)  # the late half of a double click
    page.mouse.up(click_count=2)
    page.locator(".choice input").first.focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")

    on_page(7)
    expect(page.get_by_text("The time for the last task ran out.")).to_be_visible()
    page.get_by_label("Anything else?").fill("Typed before a reload")
    for option in page.get_by_label("Disagree", exact=True).all():
        option.check()
    page.reload()
    check(page)
    page.get_by_role("button", name="Finish").dblclick()
    expect(page.locator("body")).to_have_attribute("data-outcome", "completed")
    check(page)

    dataset = Dataset(study, "live")
    tables = {name: list(getattr(dataset, name)()) for name in ("participants", "tasks", "answers", "events")}
    assert len(tables["participants"]) == 1
    assert [row["value"] for row in tables["answers"]] == [33, "man", 2, 2, "Typed before a reload"]
    tasks = tables["tasks"]
    assert [(row["outcome"], row["chosen_rank"]) for row in tasks] == [
        ("gave_up", None),
        ("completed", 2),
        ("timed_out", None),
    ]
    assert all(0 < row["active_seconds"] <= row["seconds"] for row in tasks)
    assert [row["item"] for row in tables["events"] if row["event"] == "select"] == [tasks[1]["chosen_item"]]


def test_the_check_of_accessibility_notices_a_violation(new_page, check):
    page = new_page()
    page.set_content('<html lang="en"><title>A page</title><input>')
    with pytest.raises(AssertionError, match="every form element has a label"):
        check(page)
