"""Building a study with the designer's forms, against a real server."""

import pytest
from playwright.sync_api import expect

from studies.protocol import yaml_format
from studies.protocol.questions.questionnaires import LIBRARY
from tests.browser.forms import LONG, add, fill, log_in, press, save


@pytest.fixture
def admin(new_page, installation):
    def open_study(template, width=1280):
        installation.run("study", "new", "trial", "--template", template)
        installation.serve_apart()
        page = new_page(width)
        log_in(page, installation)
        page.goto(f"{installation.url}/admin/studies/trial/")
        return page

    return open_study


def build_first_study(page, wanted):
    """The wording and numbers come from `wanted`; each form and field is named as a researcher sees it."""
    steps = {placed.step.key: placed.step for placed in wanted.placed_steps()}
    about, experience, closing = wanted.questionnaires
    page.locator(".parts").get_by_role("link", name="consent").click()
    save(page, Text=steps["consent"].text)
    add(page, "recommenders", "recommender", "Most rated")
    add(page, "recommenders", "recommender", "Item neighbours", Key="similar")
    add(
        page,
        "recommenders",
        "recommender",
        "Re-ranked",
        Key="surprising",
        Base="similar",
        Goal="serendipity",
        Weight="0.5",
    )
    levels = [{"The recommender": key} for key in ("popular", "similar", "surprising")]
    add(
        page,
        "factors",
        "factor",
        Key="algorithm",
        Design="between",
        rows=levels,
        **{"The recommender ($recommender)": True},
    )
    levels = [
        {"Key": key, "Whether items are explained": answer}
        for key, answer in (("plain", "No"), ("explained", "Yes"))
    ]
    add(
        page,
        "factors",
        "factor",
        Key="explanation",
        Design="within",
        rows=levels,
        **{"Whether items are explained ($explain)": True},
    )

    add(page, "questionnaires", "questionnaire", Key="about_you")
    age, gender = about.questions
    add(
        page,
        "questionnaires/0/questions",
        "question",
        "Number",
        Key="age",
        Text=age.text,
        Lowest_answer="0",
        Highest_answer="120",
    )
    options = [{"Key": each.key, "Text": each.text} for each in gender.options]
    add(
        page,
        "questionnaires/0/questions",
        "question",
        "Single choice",
        Key="gender",
        Text=gender.text,
        rows=options,
    )
    entries = {f"{name}: {LIBRARY[name].constructs[0].definition}": True for name in experience.library}
    add(
        page,
        "questionnaires",
        "questionnaire",
        Key="experience",
        rows=[{"Key": "effort", "Title": "Perceived effort"}],
        of="#id_constructs",
        **entries,
    )
    for each in experience.questions:
        add(
            page,
            "questionnaires/1/questions",
            "question",
            "Likert scale",
            Key=each.key,
            Text=each.text,
            Points="7",
            Construct="effort",
            Reversed=each.reversed,
        )
    add(page, "questionnaires", "questionnaire", Key="closing")
    add(
        page,
        "questionnaires/2/questions",
        "question",
        "Long text",
        Key="comment",
        Text=closing.questions[0].text,
        Required=False,
    )

    add(page, "steps", "step", "Survey", Key="screener", Questionnaire="about_you", Screener=True)
    add(page, "steps", "step", "Learn tastes", Key="tastes", Ratings_needed="5")
    add(page, "steps", "step", "Repeated block", Key="rounds", explanation=True)
    add(page, "steps/3/steps", "step", "Choose items", Key="pick", Prompt=steps["pick"].prompt)
    limits = {"Time limit in seconds": "120", "Let the tester give up": "Yes"}
    comedy = [{"Attribute": "genres", "Contains": "Comedy"}]
    add(
        page,
        "steps/3/steps",
        "step",
        "Choose items",
        Key="find_comedy",
        Prompt=steps["find_comedy"].prompt,
        rows=comedy,
        of="#id_correct",
        **limits,
    )
    add(page, "steps/3/steps", "step", "Survey", Key="opinion", Questionnaire="experience")
    add(page, "steps", "step", "Survey", Key="comments", Questionnaire="closing")

    press(page, "Edit Recruitment")
    save(page, Target="120", rows=[{"Question": "age", "At_least": "18"}], of="#id_eligibility")
    women, men, young = (
        {"Question": "gender", "Woman": True},
        {"Question": "gender", "Man": True},
        {"Question": "age", "At_most": "34"},
    )
    for quota, rules in zip(wanted.recruitment.quotas, ([women], [men], [young], [men, young]), strict=True):
        add(page, "recruitment/quotas", "quota", Key=quota.key, Target=str(quota.target), rows=rules)
    press(page, "Edit Final pages")
    save(page, After_finishing=wanted.end.text)
    press(page, "Edit Analysis")
    for name in wanted.analysis.primary:
        page.locator(f"[name=primary][value='{name}']").check()
    save(page)


def test_the_first_study_is_built_from_a_blank_one_with_forms(admin, installation, reference):
    wanted = yaml_format.load((reference / "studies/first-study.yaml").read_bytes(), "first").protocol
    page = admin("blank")
    page.set_default_timeout(10_000)
    build_first_study(page, wanted)
    press(page, "Publish")
    expect(page.get_by_text("Version 1 is published.")).to_be_visible(timeout=LONG)
    built = yaml_format.load(
        installation.run("study", "export", "trial", "--draft").stdout.encode(), "built"
    ).protocol
    documents = [each.model_dump(exclude={"slug", "title", "catalogue"}) for each in (built, wanted)]
    for each in documents:
        each["steps"][0]["text"] = each["steps"][0]["text"].strip()
        each["analysis"]["primary"].sort()
    assert documents[0] == documents[1]


def test_steps_move_by_keyboard_and_by_drag_and_the_preview_follows_typing(admin, check):
    page = admin("two-recommenders")
    order = page.locator("[data-list=steps] > li strong")
    page.get_by_role("button", name="Move closing up").focus()
    for _ in range(2):
        expect(page.get_by_role("button", name="Move closing up")).to_be_focused()
        with page.expect_navigation():
            page.keyboard.press("Enter")
    expect(order).to_have_text(["consent", "screener", "tastes", "closing", "pick", "opinion"])
    page.locator("[id='part-steps/5'] .grip").drag_to(
        page.locator("[id='part-steps/3']"), target_position={"x": 90, "y": 4}
    )
    expect(order).to_have_text(["consent", "screener", "tastes", "opinion", "closing", "pick"])

    page.locator(".parts").get_by_role("link", name="pick", exact=True).click()
    fill(page, Prompt="Not saved yet")
    frame = page.frame_locator("iframe")
    expect(frame.get_by_text("Not saved yet")).to_be_visible(timeout=LONG)
    expect(frame.locator(".choice")).to_have_count(10)
    fill(page, Desktop=True)
    assert page.frame("preview").evaluate("innerWidth") > 1000
    check(page)

    press(page, "Cancel")
    page.locator(".parts").get_by_role("link", name="gender", exact=True).click()
    first = page.locator("#id_options .row").first
    first.get_by_role("button", name="Move this row down").click()
    first.get_by_role("button", name="Duplicate this row").click()
    page.locator("#id_options .row").nth(1).get_by_label("Text", exact=True).fill("Two spirit")
    save(page)
    expect(page.get_by_text("man, two_spirit, woman, another, unsaid")).to_be_visible()


PAGES = (
    " edit/factors/0/ edit/recruitment/ edit/steps/3/ history/ compare/ protocol/ preview/pick/ "
    "launch-check/ simulate/ "
    "clone/ recruit/ monitor/?mode=simulated testers/?mode=simulated reports/ team/ team/audit/"
)


def test_the_pages_of_a_study_are_accessible_on_a_phone(admin, installation, check):
    page = admin("two-recommenders", 375)
    home = page.url
    press(page, "Publish")
    expect(page.get_by_text("Version 1 is published.")).to_be_visible(timeout=LONG)
    installation.run("simulate", "trial", "--testers", 4)
    page.goto(home + "edit/steps/0/")
    save(page, Text="Other words")
    for path in PAGES.split(" "):
        assert page.goto(home + path).status == 200
        check(page)
    page.goto(home + "testers/?mode=simulated")
    page.locator("tbody a").first.click()
    check(page)
    page.goto(home + "team/")
    fill(page, **{"Username or e-mail address": "new@example.org"})
    press(page, "Add or invite")
    link = page.locator("code.link").text_content()
    page.context.clear_cookies()
    for address in (link, f"{installation.url}/admin/password-reset/"):
        page.goto(address)
        check(page)
