"""The example studies, each taken at phone width with the keyboard alone."""

import pytest
from playwright.sync_api import expect

from analysis.data.dataset import Dataset
from studies.models import Visit
from tests.browser.keys import Keys
from tests.support.designs import CONSENT, PICK, design, example, publish
from tests.support.services import wait_for


@pytest.fixture
def start(live_server, films, new_page, seeded_testers):
    def begin(document, width=375, tastes=True, script=""):
        study = publish(document)
        page = new_page(width)
        page.add_init_script(script)
        page.goto(live_server.url + study.pilot_path)
        keys = Keys(page)
        keys.tick(page.get_by_label("Yes, I agree"))
        keys.enter()
        if tastes:
            keys.rate(5)
            keys.enter()
        return keys, page, lambda table: list(getattr(Dataset(study, "pilot"), table)())

    return begin


def only(document, **levels):
    """The design with just these levels of its between factors."""
    for factor in document["factors"]:
        factor["levels"] = [level for level in factor["levels"] if level["key"] == levels[factor["key"]]]
    return document


def test_list_comparison_after_a_search(start, check):
    keys, page, rows = start(example("list-comparison"), tastes=False)
    keys.rate(4)
    keys.tick(page.get_by_label("Haven’t seen it").nth(4))
    keys.reach(page.get_by_role("searchbox"))
    page.keyboard.type("AMELIE")
    keys.enter()
    keys.tick(page.get_by_role("radiogroup", name="Amélie").get_by_label("4 of 5 stars"))
    expect(page.locator("#rated")).to_have_text("5 rated")
    check(page)
    keys.enter()

    left, right = (side.bounding_box() for side in page.locator(".sides section").all())
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] <= right["x"]
    check(page)
    keys.answer_all()
    keys.tick(page.get_by_label("List B"))
    expect(page.get_by_role("heading", name="List A")).to_be_in_viewport()
    keys.finish()
    [task] = rows("tasks")
    assert (task["picked_list"], task[f"picked_{task['b_recommender']}"]) == ("b", True)
    assert [row["value"] for row in rows("answers")] == [1, 1]
    assert [row["rating_missing"] for row in rows("impressions") if row["rating_missing"]] == ["unseen"]


def test_choice_overload_with_details_and_a_change_of_mind(start, check):
    keys, page, rows = start(only(example("choice-overload"), offer="spread_20"), tastes=False)
    keys.rate(5)
    check(page)
    keys.enter()
    expect(page.locator(".entry")).to_have_count(20)
    keys.reach(page.locator("summary").first)
    page.keyboard.press("Enter")
    expect(page.locator("details .hint").first).to_be_visible()
    check(page)
    page.keyboard.press("Shift+Tab")
    keys.tick(page.locator(".choice input").first)
    page.wait_for_timeout(1_100)
    keys.tick(page.locator(".choice input").nth(3))  # by way of two others, which were never meant
    keys.enter()
    keys.answer_all()
    keys.finish()

    [task] = rows("tasks")
    assert (task["chosen_rank"], task["details_opened"], task["changes_of_mind"]) == (4, 1, 1)
    assert (task["viewport_width"], task["viewport_height"]) == (375, 800)
    assert 0 < task["first_action_seconds"] < task["active_seconds"] <= task["seconds"]
    assert 4 <= task["items_seen"] < 20
    first, *_, last = (row for row in rows("impressions") if row["step"] == "pick")
    assert min(first["details_seconds"], first["view_seconds"], first["dwell_seconds"]) > 1
    assert (last["seen"], last["view_seconds"], last["dwell_seconds"]) == (False, 0, 0)


def test_control_and_inspection(start, check):
    keys, page, rows = start(only(example("control-and-inspection"), control="steered", inspection="open"))
    keys.press("Continue")
    before = page.locator(".item-text strong").all_text_contents()
    keys.reach(page.get_by_label("Variety"))
    page.keyboard.press("End")
    page.keyboard.press("Tab")
    page.keyboard.press("Home")
    keys.enter()
    assert page.locator(".item-text strong").all_text_contents() != before
    expect(page.locator(".reason").first).to_contain_text("Because you liked")
    for place in (0, 1):
        keys.tick(page.locator(".choice input").nth(place))
    page.reload()
    expect(page.locator(".choice :checked")).to_have_count(2)
    check(page)
    keys.press("Continue")
    keys.answer_all()
    keys.finish()
    first, second = (row for row in rows("lists") if row["step"] == "shortlist")
    assert (first["goal_weight"], first["weights"], second["goal_weight"]) == (None, "", 1)
    assert second["weights"].endswith("=0")
    assert [(row["list"], row["rank"]) for row in rows("impressions") if row["chosen"]] == [(2, 1), (2, 2)]


def test_explanation_effectiveness(start, check):
    keys, page, rows = start(only(example("explanation-effectiveness"), explanation="personal"))
    keys.press("I know this one already")
    expect(page.locator(".reason")).to_contain_text("Shares ")
    check(page)
    keys.rate(1, "5")
    keys.enter()
    page.locator(".star input").first.evaluate(
        "el => el.dispatchEvent(new MouseEvent('click', {detail: 2, bubbles: true, cancelable: true}))"
    )
    expect(page.locator(".star :checked")).to_have_count(0)  # not even by the late half of a double click
    check(page)
    for answer in ("2", "no_opinion"):
        keys.rate(1, answer)
        keys.enter()
    keys.rate(1, "4")
    keys.finish()
    [task] = rows("tasks")
    assert (task["signed_gap"], task["mean_rating"], task["replaced_items"]) == (3, 3, 1)


def test_item_judgements_and_ratings_that_outlive_the_browser(start, check, new_page):
    document = example("item-judgements")
    document["factors"][0]["levels"].pop()
    keys, page, rows = start(document)
    expect(page.get_by_text("for practice")).to_be_visible()
    check(page)
    keys.rate(2)
    keys.enter()

    titles = page.locator(".item-text strong").all_text_contents()
    keys.rate(3, "4")
    visit = Visit.objects.filter(step="stars")
    wait_for(lambda: page.wait_for_timeout(100) or len(visit.get().draft or ()) == 3, "a batch of events")
    page.evaluate("sessionStorage.clear(); sessionStorage.setItem = Storage.prototype.setItem = () => {}")
    page.reload()
    assert page.locator(".item-text strong").all_text_contents() == titles
    expect(page.locator(".star :checked")).to_have_count(3)
    keys.press("Continue")
    expect(page.get_by_role("alert").get_by_role("link")).to_have_count(2)
    check(page)
    keys.tick(page.get_by_label("1 of 5 stars").nth(3))
    keys.tick(page.get_by_label("No opinion").nth(4))
    keys.enter()

    for select, place in zip(page.locator("select").all(), "231", strict=True):
        keys.reach(select)
        page.keyboard.type(place)
    check(page)
    keys.finish()
    _, stars, order = rows("tasks")
    assert (stars["precision"], order["chosen_rank"]) == (3 / 4, 3)
    rated = {
        (row["page_load"], row["item"])
        for row in rows("events")
        if (row["step"], row["event"]) == ("stars", "rate")
    }
    assert sorted(load for load, _ in rated) == [1, 1, 1, 3, 3]


def test_statements_on_each_item_and_the_chosen_title_in_a_question(start, check):
    keys, page, rows = start(example("serendipity-per-item"))
    for answer in ("Strongly agree", "I don’t remember"):
        expect(page.locator("legend").first).to_contain_text(page.locator(".item-text strong").text_content())
        for option in page.get_by_label(answer).all():
            keys.tick(option)
        check(page)
        keys.enter()
    title = page.locator(".item-text strong").first.text_content()
    keys.tick(page.locator(".choice input").first)
    keys.enter()
    expect(page.locator("legend")).to_have_text(f"I look forward to {title}.")
    keys.answer_all()
    keys.finish()
    assert [row["value"] for row in rows("scores")] == [1, None]


def test_longitudinal_in_a_carousel(start, check):
    keys, page, rows = start(example("longitudinal"))
    last = page.locator(".choice input").last
    expect(last).not_to_be_in_viewport()
    check(page)
    keys.tick(last)
    expect(last).to_be_in_viewport()
    keys.enter()
    keys.press("Skip the wait")
    keys.press("Continue")
    keys.tick(page.locator(".choice input").first)
    keys.finish()
    chosen = rows("tasks")[0]["chosen_item"]
    assert f"{chosen}=4" in rows("lists")[-1]["profile"].split("|")


def test_an_embedded_prototype(start, check, examples_url):
    document = example("prototype")
    document["steps"][1]["url"] = f"{examples_url}/prototype.html"
    keys, page, rows = start(document, tastes=False)
    expect(page.frame_locator("iframe").locator("h1")).to_contain_text("(")
    check(page)
    page.evaluate(
        "postMessage({type: 'studyplatform:result', values: {skipped: 99}}, '*')"
    )  # not from the frame
    buttons = page.frame_locator("iframe").get_by_role("button")
    # The frame is another process, so the focus reaches it a moment after the key.
    for key, focused in (("Tab", 0), ("Tab", 1), ("Enter", 1), ("Enter", 1), ("Shift+Tab", 0)):
        page.keyboard.press(key)
        expect(buttons.nth(focused)).to_be_focused()
    keys.enter()
    [task] = rows("tasks")
    assert (task["outcome"], task["result_skipped"], task["chosen_rank"]) == ("completed", 2, 3)
    offered = [row["item"] for row in rows("impressions")]
    assert [row["item"] for row in rows("events") if row["event"] == "app:skip"] == offered[:2]


def test_a_tab_that_is_hidden_across_a_step_change_with_a_clock_that_jumps(start):
    script = """
        Object.defineProperty(document, "hidden", {get: () => !window.isShown});
        let jumps = 0;
        Date.now = () => 2e12 + 36e5 * (++jumps % 2 ? jumps : -jumps);
    """
    keys, page, rows = start(
        design(steps=[CONSENT, PICK], recommenders=design()["recommenders"][:1]), 1280, False, script
    )
    page.wait_for_timeout(500)
    page.evaluate("window.isShown = true; document.dispatchEvent(new Event('visibilitychange'))")
    page.locator(".choice").first.click()
    keys.finish()
    [task] = rows("tasks")
    assert task["hidden_seconds"] >= 0.5
    assert 0 < task["active_seconds"] <= task["seconds"] - task["hidden_seconds"]
    assert task["clicks"] == 1
    assert all(row["view_seconds"] <= task["active_seconds"] + 0.01 for row in rows("impressions"))
