"""A tester's way from a mailed invitation to a withdrawal, against a real server."""

import csv
import json
import re

from playwright.sync_api import expect

from tests.support.designs import CONSENT, OPINION, design, wave
from tests.support.services import wait_for


def test_a_mailed_tester_waits_for_a_wave_on_their_own_clock_and_then_uses_their_rights(
    new_page, check, installation, smtp
):
    document = design(
        steps=[CONSENT, OPINION, *wave(2, at="21:00", testers_clock=True, completion_code="PART1")],
        recruitment={"source": {"type": "email"}},
        quality={"honeypot": True},
    )
    installation.environment |= {
        "STUDYPLATFORM_EMAIL_URL": smtp.url,
        "STUDYPLATFORM_EMAIL_FROM": "l@example.org",
    }
    installation.publish(document)
    (installation.folder / "list.csv").write_text("invited@example.org\n")
    assert installation.json("recruit", "invite", "trial", "list.csv", "--send")["queued"] == 1
    installation.serve()
    page = new_page(320, timezone_id="Asia/Tokyo")

    def press(name, role="button"):
        with page.expect_navigation():
            page.get_by_role(role, name=name).click()
        check(page)

    [message] = wait_for(lambda: smtp.messages, "the worker to send the invitation")
    page.goto(re.search(r"http\S+", message.get_content())[0])
    page.reload()  # the script has taken the invitation out of the address by now
    expect(page.locator("[name=_homepage]")).not_to_be_in_viewport()
    page.get_by_label("Yes, I agree").check()
    press("Continue")
    for question in page.locator("fieldset").all():
        question.locator("label").first.click()
    press("Finish")
    expect(page.locator("main")).to_contain_text("at 21:00 (Tokyo time)")
    page.get_by_label("E-mail address").fill("tester@example.org")
    press("Save")

    address, page = page.locator("#return-link").inner_text(), new_page(320)
    page.goto(address)
    expect(page.locator(".code")).to_have_text("PART1")
    press("Withdraw, or see", "link")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download your data").click()
    assert json.loads(download.value.path().read_text())["contact"]["email"] == "tester@example.org"
    press("Withdraw from the study", "link")
    press("Yes, withdraw")
    assert page.locator("body").get_attribute("data-outcome") == "withdrawn"
    [contact] = csv.DictReader(installation.run("recruit", "contacts", "trial").stdout.splitlines())
    assert (contact["email"], contact["state"]) == ("tester@example.org", "withdrawn")
