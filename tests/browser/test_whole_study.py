from playwright.sync_api import expect

from studies.protocol.questionnaires import LIBRARY

LONG = 90_000


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).or_(
            page.get_by_role("link", name=name, exact=True)
        ).click()


def fill(scope, **fields):
    for label, value in fields.items():
        control = scope.get_by_label(label.replace("_", " "), exact=True).first
        if value is True:
            control.check()
        elif control.evaluate("element => element.tagName") == "SELECT":
            control.select_option(value)
        else:
            control.fill(value)


def save(page, rows=(), **fields):
    fill(page, **fields)
    for place, row in enumerate(rows):
        fill(page.locator(".row").nth(place), **row)
    press(page, "Save")
    expect(page.get_by_text("The draft is saved.")).to_be_visible()


def add(page, section, noun, kind=None, **fields):
    form = page.locator(f"[id='{section}'] form.add").last
    if kind:
        form.get_by_role("combobox").select_option(label=kind)
    with page.expect_navigation():
        form.get_by_role("button", name=f"Add {noun}").click()
    save(page, **fields)


def design_a_study(page, check):
    press(page, "Add a catalogue")
    press(page, "Add the built-in films")
    expect(page.get_by_text("has 300 items")).to_be_visible(timeout=LONG)
    check(page)
    press(page, "Studies")
    press(page, "New study")
    fill(page, Title="Film night")
    press(page, "Create the study")
    expect(page.get_by_text("the step has no text")).to_be_visible()
    page.get_by_role("link", name="consent").first.click()
    save(page, Text="Will you help us?")

    add(page, "recommenders", "recommender", "Most rated", Key="crowd")
    add(page, "recommenders", "recommender", "Item neighbours", Key="near")
    levels = [{"Key": key, "Sets": f"source = {key}"} for key in ("crowd", "near")]
    add(page, "factors", "factor", Key="algorithm", Design="between", rows=levels)
    add(page, "questionnaires", "questionnaire", Key="about")
    add(page, "questionnaires/0/questions", "question", "Number", Key="age", Text="Your age")
    entry = f"trust: {LIBRARY['trust'].constructs[0].definition}"
    add(page, "questionnaires", "questionnaire", Key="opinion", **{entry: True})
    add(page, "questionnaires/1/questions", "question", "Long text", Key="comment", Text="Any remarks?")
    add(page, "steps", "step", "Survey", Key="screener", Questionnaire="about", Screener=True)
    add(page, "steps", "step", "Learn tastes", Key="tastes", Ratings_needed="2", Items_offered_at_a_time="4")
    add(page, "steps", "step", "Choose items", Key="pick", Recommender="$source")
    add(page, "steps", "step", "Survey", Key="opinion", Questionnaire="opinion")
    rule = {"Question": "age", "At_most": "34"}
    add(page, "recruitment", "quota", Key="young", Target="1", rows=[rule])
    press(page, "Edit Analysis")
    save(page, **{"trust: Trust": True})
    check(page)
    page.get_by_role("link", name="pick", exact=True).click()
    check(page)
    press(page, "Cancel")
    expect(page.locator(".panel").first).to_contain_text("Ready to publish")
    press(page, "Publish")
    expect(page.get_by_text("Version 1 is published.")).to_be_visible(timeout=LONG)
    check(page)
    return page.locator("#tester-link").text_content()


def pass_screener(page, link):
    page.goto(link)
    fill(page, **{"Yes, I agree": True})
    press(page, "Continue")
    press(page, "Continue")
    fill(page, Your_age="25")
    press(page, "Continue")


def test_a_study_is_designed_taken_and_reported_in_a_browser(new_page, check, installation):
    installation.serve()
    admin = new_page()
    admin.goto(installation.url)
    fill(admin, **{"Username:": "admin", "Password:": installation.password})
    press(admin, "Log in")
    link = design_a_study(admin, check)

    tester, late = new_page(375), new_page(375, java_script_enabled=False)
    pass_screener(tester, link)
    pass_screener(late, link)
    late.go_back()  # to the error message, which without JavaScript is the browser's own copy
    fill(late, Your_age="50")
    press(late, "Continue")
    expect(late.locator("body")).to_have_attribute("data-outcome", "over_quota")
    for place in range(2):
        tester.get_by_label("5 of 5 stars").nth(place).check()
    press(tester, "Continue")
    tester.locator(".choice").nth(1).click()
    press(tester, "Continue")
    for option in tester.get_by_label("Agree", exact=True).all():
        option.check()
    fill(tester, **{"Any remarks?": "Très <b>bien</b>"})
    press(tester, "Finish")
    expect(tester.locator("body")).to_have_attribute("data-outcome", "completed")

    press(admin, "Monitor")
    expect(admin.get_by_text("2 live testers started")).to_be_visible()
    check(admin)
    press(admin, "Reports")
    press(admin, "Make a report")
    expect(admin.get_by_role("progressbar")).to_be_visible()
    with admin.expect_download(timeout=LONG) as download:
        admin.get_by_role("link", name="Download report.html").click(timeout=LONG)
    check(admin)
    download.value.save_as(installation.folder / "report.html")
    tester.goto((installation.folder / "report.html").as_uri())
    expect(tester.get_by_text("2 testers started the study and 1 completed")).to_be_visible()
    expect(tester.get_by_text("Très <b>bien</b>")).to_be_visible()
    expect(tester.get_by_role("cell", name="5.00").first).to_be_visible()  # 6, 6, 6 and a reversed 6
    assert (
        tester.locator("img").evaluate_all("images => images.map(image => image.naturalWidth > 0)")
        == [True] * 5
    )
    check(tester)
