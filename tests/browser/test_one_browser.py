"""What only a real browser shows: tabs, its storage, and the way back to a panel."""

from playwright.sync_api import expect

from surveys.models import Answer
from tests.support.designs import CONSENT, OPINION, PROLIFIC, recruiting

STORED = "JSON.stringify(localStorage)"


def press(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name).click()


def begin(page, link):
    page.goto(link)
    page.get_by_label("Yes, I agree").check()
    press(page, "Continue")
    return page


def agree(page):
    for option in page.get_by_label("Agree", exact=True).all():
        option.check()


def test_unsent_answers_outlive_the_browser_and_stay_with_their_tester_until_sent_or_erased(
    new_page, live_server, films
):
    link = live_server.url + recruiting([CONSENT, OPINION], source=PROLIFIC).join_path + "?PROLIFIC_PID="
    first = begin(new_page(), link + "one")
    agree(first)
    first.get_by_label("Anything else?").fill("Words of one")
    second = begin(first.context.new_page(), link + "two")
    expect(second.get_by_label("Anything else?")).to_be_empty()
    second.get_by_label("Anything else?").fill("Words of two")
    first.reload()
    expect(first.get_by_role("heading")).to_have_text("This page cannot go on here")
    first.goto(link + "one")
    expect(first.get_by_label("Anything else?")).to_have_value("Words of one")

    # A browser that is closed keeps its lasting cookies and its local storage.
    page = new_page(storage_state=first.context.storage_state())
    assert not Answer.objects.exists()
    page.goto(link + "two")
    press(page, "Withdraw, or see", "link")
    press(page, "Erase your data", "link")
    page.get_by_role("button", name="Yes, erase my data").dblclick()
    expect(page.get_by_role("heading")).to_have_text("Your data has been erased")
    page.wait_for_load_state()
    assert ("Words of one" in page.evaluate(STORED), "Words of two" in page.evaluate(STORED)) == (True, False)

    page.route("https://app.prolific.com/**", lambda route: route.abort())
    page.goto(link + "one")
    press(page, "Finish")
    assert page.evaluate(STORED) == "{}"
    assert list(Answer.objects.order_by("pk").values_list("value", flat=True)) == [4, 4, "Words of one"]


def test_the_last_page_goes_on_to_the_panel_once_unless_the_tester_stays(
    new_page, check, live_server, web_server, films
):
    web_server.replies = [(200, "<h1>The panel</h1>")]
    source = {"type": "cloudresearch", "completion_code": "DONE", "completion_url": f"{web_server.url}/done"}
    link = live_server.url + recruiting([CONSENT], source=source).join_path + "?participantId="
    leaver, stayer = new_page(375), new_page(375)
    for page, name in ((leaver, "a"), (stayer, "b")):
        page.clock.install()
        page.goto(link + name)
        page.get_by_label("Yes, I agree").check()
        press(page, "Finish")
        expect(page.locator(".code")).to_have_text("DONE")
        if page is stayer:
            page.get_by_role("button", name="Stay on this page").click()
        else:
            expect(page.get_by_role("status")).to_have_text("You will be taken there in 8 seconds.")
        page.clock.fast_forward(9_000)
    leaver.wait_for_url(source["completion_url"])
    leaver.go_back()
    leaver.clock.fast_forward(60_000)
    for page in (leaver, stayer):
        check(page)
        expect(page.locator(".code")).to_have_text("DONE")
    assert web_server.requests.count("/done") == 1
