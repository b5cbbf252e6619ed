"""Every type of question, in a real browser."""

import pytest
from playwright.sync_api import expect

from surveys.models import Answer
from tests.browser.keys import Keys
from tests.support.designs import CONSENT, OPINION, design, example, publish

LONG = [f"Unquestionably and overwhelmingly, degree {n} of wholehearted agreement" for n in range(7)]


def stored():
    return {each.question: each.missing_reason or each.value for each in Answer.objects.all()}


@pytest.mark.parametrize("has_script", [True, False])
def test_every_type_by_keyboard_at_320_pixels(live_server, films, new_page, check, has_script):
    page = new_page(320, java_script_enabled=has_script)
    page.goto(live_server.url + publish(example("questions")).join_path)
    keys = Keys(page)
    keys.tick(page.get_by_label("Yes, I agree"))
    keys.enter()
    keys.press("Continue")
    links = page.get_by_role("alert").get_by_role("link")
    expect(links).to_have_count(10)
    expect(links.nth(7)).to_contain_text("What share")  # the slider, which was not touched
    assert all(page.locator(link.get_attribute("href")).count() == 1 for link in links.all())
    if has_script:  # axe is a script itself
        check(page)

    def type_in(selector, text):
        keys.reach(page.locator(selector))
        page.keyboard.type(text)

    for name, value in (
        ("fun", 2),
        ("reading", 6),
        ("chore", 1),
        ("mood", 3),
        ("sources", "apps"),
        ("sources", "other"),
    ):
        keys.tick(page.locator(f"[name={name}][value='{value}']"))
    type_in("[name='sources:other']", "Radio")
    if has_script:
        keys.tick(page.get_by_label("A television"))
        keys.reach(page.get_by_role("button", name="Clear"))
        page.keyboard.press("Enter")
    type_in("[name=day]", "At")
    for option, place in (("story", "2"), ("cast", "3"), ("length", "1")):
        type_in(f"[name='matters:place:{option}']", place)
    if has_script:
        keys.reach(page.get_by_role("slider"))
        page.keyboard.press("ArrowRight")
    else:
        type_in("[name=share]", "60")
    keys.tick(page.get_by_label("I don’t remember"))
    type_in("[name=last]", "Up")
    if has_script:
        page.reload()
        expect(page.get_by_role("slider")).to_have_value("60")
        check(page)
    keys.press("Continue")
    expect(page.get_by_label("Did one lead you to Up?")).to_be_visible()
    keys.press("Finish")
    expect(page.get_by_role("alert")).to_contain_text("You left this out")
    keys.finish()
    assert stored() == {
        **{"fun": 2, "reading": 6, "chore": 1, "mood": 3, "sources": ["apps", "other"], "screen": "skipped"},
        **{"day": "weekend", "matters": ["length", "story", "cast"], "share": 60, "films": "dont_remember"},
        **{"last": "Up", "why": "skipped"},
    }
    assert Answer.objects.get(question="sources").other_text == "Radio"


def test_an_answer_takes_back_those_that_it_rules_out(live_server, films, new_page):
    page = new_page()
    page.goto(live_server.url + publish(example("questions")).join_path)
    page.get_by_label("Yes, I agree").check()
    page.get_by_role("button", name="Continue").click()
    ticked, films_seen = page.locator("[name=sources]:checked"), page.locator("[name=films]")
    page.get_by_label("Friends").check()
    page.get_by_label("Nowhere").check()
    expect(ticked).to_have_value("none")
    page.locator("[name='sources:other']").fill("Radio")
    expect(ticked).to_have_value("other")
    films_seen.fill("3")
    page.get_by_label("I don’t remember").check()
    expect(films_seen).to_have_value("")
    films_seen.fill("4")
    expect(page.get_by_label("I don’t remember")).not_to_be_checked()


def test_long_labels_a_matrix_right_to_left_and_a_tap_on_a_slider_s_resting_value(
    live_server, films, new_page, check
):
    questions = [
        *(
            {"key": key, "type": "likert", "text": "How so?", "labels": LONG, "not_applicable": True}
            for key in "ab"
        ),
        {"key": "wide", "type": "differential", "points": 11, "labels": LONG[:2]},
        {"key": "alone", "type": "likert", "text": "How so?", "labels": LONG},
        {"key": "tapped", "type": "slider", "text": "Tap", "max": 10},
        {"key": "untouched", "type": "slider", "text": "Leave", "required": False},
    ]
    page = {"key": "opinion", "matrix": True, "questions": questions}
    study = publish(
        design(
            questionnaires=[page], steps=[OPINION], recommenders=[], languages=[{"key": "en"}, {"key": "he"}]
        )
    )
    page = new_page()
    for language, width in (("en", 320), ("en", 375), ("en", 700), ("en", 1280), ("he", 320), ("he", 1280)):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(f"{live_server.url}{study.join_path}?lang={language}")
        assert page.evaluate("document.documentElement.scrollWidth") == width
        first, second = (
            page.get_by_role("radio", name=label, exact=True).first.bounding_box() for label in LONG[:2]
        )
        side = 0 if width < 1280 else 1 if language == "en" else -1
        assert ((second["x"] > first["x"]) - (second["x"] < first["x"]), second["y"] > first["y"]) == (
            side,
            not side,
        )
        if width == 1280:
            check(page)
    for name in ("a", "b", "wide", "alone"):
        page.locator(f"[name={name}]").first.check()
    page.get_by_role("slider", name="Tap").click()
    Keys(page).finish()
    assert (stored()["tapped"], stored()["untouched"]) == (5, "skipped")


def test_a_cold_first_page_takes_four_requests_and_35_kilobytes_at_most(live_server, films, new_page):
    document = example("questions")
    document["questionnaires"][0]["questions"].pop()
    for slug, steps in (("consent", [CONSENT]), ("survey", document["steps"][1:])):
        page, sizes = new_page(), []
        page.on("requestfinished", lambda request, sizes=sizes: sizes.append(request.sizes()))
        page.goto(
            live_server.url + publish({**document, "slug": slug, "steps": steps}).join_path,
            wait_until="networkidle",
        )
        total = sum(each["responseBodySize"] + each["responseHeadersSize"] for each in sizes)
        assert 3 <= len(sizes) <= 4
        assert 10_000 < total <= 35_000
