"""Clocks that stop while an item is off the screen, and a prototype that reports a great deal."""

import json

import pytest

from analysis.data.dataset import Dataset
from tests.support.designs import CONSENT, PICK, design, publish

# The page's clock moves only when the test says so, which makes the expected times exact.
CLOCK = """
    window.clock = 0;
    performance.now = () => window.clock;
    Object.defineProperty(document, "hidden", {get: () => !!window.isHidden});
"""
FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done, 50))))"


@pytest.fixture
def start(live_server, films, new_page):
    def begin(step):
        study = publish(design(steps=[CONSENT, step], recommenders=design()["recommenders"][:1]))
        page = new_page(375)
        page.add_init_script(CLOCK)
        page.goto(live_server.url + study.pilot_path)
        page.get_by_label("Yes, I agree").check()
        with page.expect_navigation():
            page.locator(".actions button").first.click()
        return page, lambda table: list(getattr(Dataset(study, "pilot"), table)())

    return begin


def spend(page, seconds, after=""):
    page.evaluate(f"() => {{ {after} }}")
    page.evaluate(FRAMES)
    page.evaluate(f"window.clock += {1000 * seconds}")


def hide(is_hidden):
    return f"window.isHidden = {json.dumps(is_hidden)}; document.dispatchEvent(new Event('visibilitychange'))"


@pytest.mark.parametrize("layout", ["list", "carousel"])
def test_clocks_stop_while_an_item_is_scrolled_away_or_its_tab_is_hidden(start, layout):
    page, rows = start({**PICK, "length": 30, "details_on_request": True, "layout": layout})
    scroll = "[...document.querySelectorAll('.entry')].at({}).scrollIntoView({{behavior: 'instant'}})"
    page.mouse.move(0, 0)
    spend(page, 40, hide(True))
    spend(page, 1, hide(False))
    page.keyboard.press("Shift")
    page.locator("summary").first.press("Enter")
    spend(page, 2)
    spend(page, 100, scroll.format(-1))
    spend(page, 3, scroll.format(0))
    spend(page, 200, hide(True))
    spend(page, 4, hide(False))
    page.locator(".choice").first.click()
    with page.expect_navigation():
        page.locator(".actions button:not([type=button])").first.click()
    first = rows("impressions")[0]
    assert (first["details_seconds"], first["dwell_seconds"], first["view_seconds"]) == (9, 9, 10)
    assert rows("tasks")[0]["first_action_seconds"] == 1


def test_long_events_a_burst_of_them_and_a_huge_result_all_arrive(start, examples_url):
    results = [
        {"key": "ok", "kind": "binary"},
        {"key": "log", "kind": "text"},
        {"key": "dump", "kind": "text"},
    ]
    page, rows = start({"key": "try", "type": "prototype", "url": f"{examples_url}/", "results": results})
    frame = page.locator("iframe").element_handle().content_frame()
    frame.wait_for_url(f"{examples_url}/")
    with page.expect_navigation():
        frame.evaluate("""() => {
            const tell = (type, more) => parent.postMessage({type: `studyplatform:${type}`, ...more}, "*");
            tell("event", {name: "geöffnet_" + "n".repeat(40), value: "é".repeat(9000)});
            tell("event", {name: "long", value: "x".repeat(20000)});
            for (let value = 0; value < 600; value++) tell("event", {name: "move", value});
            for (let n = 0; n < 12; n++) tell("event", {name: "bulk", value: "é".repeat(9000)});
            tell("result", {values: {dump: "y".repeat(3e6), log: "z".repeat(2e5), ok: true}});
        }""")
    whole, cut, *moves = (row for row in rows("events") if row["event"].startswith("app:"))
    assert (whole["event"], whole["value"]) == ("app:geöffnet_" + "n" * 40, "é" * 9000)
    assert cut["value"].endswith("x… [cut from 20000 characters]")
    assert [row["value"] for row in moves] == [*map(str, range(600)), *["é" * 9000] * 12]
    [task] = rows("tasks")
    assert (task["outcome"], task["result_ok"], task["result_log"]) == ("completed", 1, "z" * 200_000)
    assert task["result_dump"].endswith("y… [cut from 3000000 characters]")
