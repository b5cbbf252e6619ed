"""No cell of a report or of the wide table mixes the meanings that a key had in different versions."""

import csv
import json
import random
from collections import defaultdict

import pytest
from django.core.management import call_command

from analysis.bundle import archive
from analysis.coding import comments
from analysis.data import report_input, wide
from analysis.data.dataset import Dataset
from analysis.exports import csv_files
from analysis.models import Comment
from core.background.jobs import no_progress
from studies.protocol import parsing
from studies.protocol.evolution import rekeying
from studies.protocol.renames import Keys, Rename
from studies.versioning import harmless
from tests.support.designs import CONSENT, OPINION, PICK, SCREENER, block, design, factor, publish
from tests.support.visitor import Visitor

pytestmark = [pytest.mark.usefixtures("films", "seeded_testers"), pytest.mark.slow]

AGE, GENDER, MOOD, TIME, CORRECT = (
    "screener.age",
    "screener.gender",
    "before.mood",
    "pick.seconds",
    "pick.correct",
)
EASE, EASY, HARD, FUN, USE = (f"opinion.{key}" for key in ("ease", "easy", "hard", "fun", "use"))
AFTER_THE_TASK = {TIME, CORRECT, EASE, EASY, HARD, FUN, USE}
EVERY = {AGE, GENDER, MOOD, *AFTER_THE_TASK}


def first_design():
    task = {**PICK, "recommender": "$source", "correct": [{"attribute": "year", "min": 1900}]}
    document = design(
        languages=[{"key": "en"}],
        recommenders=[{"key": "crowd", "type": "popular"}, {"key": "luck", "type": "random"}],
        factors=[factor("group", "between", "a", "b", source=["crowd", "luck"])],
        steps=[CONSENT, SCREENER, {**OPINION, "key": "before", "questionnaire": "state"}, task, OPINION],
        analysis={"primary": ["ease", "fun"]},
    )
    options = [{"key": key, "text": key.title()} for key in ("daily", "rarely")]
    document["questionnaires"][1]["questions"] += [
        {"key": "fun", "type": "likert", "points": 5, "text": "Fun."},
        {"key": "use", "type": "choice", "text": "Use", "options": options},
    ]
    mood = {"key": "mood", "type": "likert", "points": 5, "text": "Cheerful."}
    document["questionnaires"].append({"key": "state", "questions": [mood]})
    return document


def part(document, key):
    pages = document["questionnaires"]
    parts = [*document["steps"], *document["recommenders"], *(q for page in pages for q in page["questions"])]
    return next(each for each in parts if each["key"] == key)


def setting(key, **fields):
    return lambda document: part(document, key).update(fields)


def added_question(**fields):
    question = {"key": f"new{len(fields)}", "type": "likert", "points": 5, "text": "New.", **fields}
    return lambda document: document["questionnaires"][1]["questions"].append(question)


# Each edit, with the measures whose meaning it changes, worked out by hand.
EDITS = {
    "another recommender": (
        lambda d: d["factors"][0]["levels"][1]["set"].update(source="crowd"),
        AFTER_THE_TASK,
    ),
    "a longer list": (setting("pick", length=7), AFTER_THE_TASK),
    "another answer key": (setting("pick", correct=[{"attribute": "year", "min": 1990}]), AFTER_THE_TASK),
    "instructions": (
        lambda d: d["steps"].insert(3, {"key": "hint", "type": "text", "text": "Be quick."}),
        AFTER_THE_TASK,
    ),
    "a translation": (lambda d: d["languages"][0].update(texts={"Fun.": "Dull."}), {FUN}),
    "another question": (setting("easy", text="Ugly."), {EASY, EASE}),
    "another baseline": (setting("mood", text="Tired."), {MOOD}),
    "another screener": (setting("age", text="Shoe size"), {AGE}),
    "a check": (setting("fun", check="attention", expected=["2"]), {FUN}),
    "an added option": (lambda d: part(d, "use")["options"].append({"key": "never", "text": "Never"}), {USE}),
    "a longer scale": (added_question(construct="ease"), {EASE}),
    "an introduction": (lambda d: d["questionnaires"][2].update(introduction="Last year:"), {MOOD}),
    "another factor": (
        lambda d: d["factors"].append(factor("site", "between", "x", "y")),
        EVERY - {AGE, GENDER},
    ),
    "an added question": (added_question(), set()),
    "a title": (lambda d: d.update(title="Other"), set()),
    "a level's title": (lambda d: d["factors"][0]["levels"][0].update(title="Control"), set()),
    "the target": (lambda d: d["recruitment"].update(target=50), set()),
    "the plan": (lambda d: d["analysis"].update(primary=["fun"]), set()),
    "the consent": (setting("consent", text="May we, please?"), set()),
}
RENAMES = [
    {"kind": "level", "of": "group", "old": "a", "new": "control"},
    {"kind": "factor", "old": "group", "new": "arm"},
    {"kind": "recommender", "old": "crowd", "new": "popular"},
    {"kind": "step", "old": "pick", "new": "choice"},
    {"kind": "step", "old": "opinion", "new": "views"},
    {"kind": "question", "old": "easy", "new": "simple"},
    {"kind": "construct", "old": "ease", "new": "effort"},
    {"kind": "option", "of": "use", "old": "daily", "new": "often"},
]


def take_part(document, testers, point, time):
    """Every number that a tester gives, and every page's seconds, is `point`. So a mean tells its testers."""
    study = publish(document)
    answers = dict.fromkeys(("easy", "simple", "mood", "fun", "age", "new1"), point) | {"hard": 6 - point}
    for _ in range(testers):
        visitor = Visitor()
        while not visitor.outcome:
            time.advance(seconds=point)
            visitor.submit(**answers, comment=f"It deserves {point} stars.")
            assert visitor.status == 302, visitor.text
    return study


def counted(results):
    """Return how many testers each measure of the report rests on, by its name."""
    tables = [*results["outcomes"].values(), *results["choices"]]
    counts = {each["name"]: each["comparison"]["n"] for each in tables}
    counts |= {each["name"]: each["n"] for each in results["balance"] if each["factor"] != "site"}
    for each in results["tallies"]:
        counts["{step}.{name}".format(**each["measure"])] = sum(each["answered"])
    for each in results["tasks"]:
        assert counts[f"{each['step']}.seconds"] == sum(cell["attempts"] for cell in each["cells"])
    return counts


@pytest.mark.parametrize("seed", range(len(EDITS)))
def test_after_a_random_edit_no_cell_mixes_meanings_and_no_tester_is_lost(seed, results_of, time):
    chance, second = random.Random(seed), first_design()
    edits = {list(EDITS)[seed], *chance.sample(list(EDITS), chance.randrange(2))}
    for name in sorted(edits):
        EDITS[name][0](second)
    changed = set().union(*(EDITS[name][1] for name in edits))
    renames = chance.sample(RENAMES, chance.randrange(3))
    renames.sort(key=lambda rename: "of" not in rename)
    keys = Keys(map(Rename.model_validate, renames))
    second = rekeying.rekeyed(parsing.parse(second), keys).model_dump() | {"renamed": renames}
    take_part(first_design(), 2, 2, time)
    study = take_part(second, 3, 4, time)

    results, rows = results_of(study), list(wide.rows(Dataset(study, "live")))
    sides, counts = results["sides"], counted(results)
    assert results["analysed"] == 5
    for name in EVERY:
        step, measure = name.split(".")
        now = f"{keys.key('step', step)}.{keys.key('question', measure)}"
        columns = [side for side in sides if sides[side]["of"] == now] or [now]
        versions = sorted(sorted(row["version"] for row in rows if column in row) for column in columns)
        assert versions == ([[1, 1], [2, 2, 2]] if name in changed else [[1, 1, 2, 2, 2]]), (name, edits)
        if name not in (
            EASY,
            HARD,
            FUN,
        ):  # These may be reported only as part of their construct or as a check.
            assert sorted(counts[column] for column in columns) == list(map(len, versions)), (name, edits)
    for name, outcome in results["outcomes"].items():
        if name in sides:
            [version] = sides[name]["versions"]
            assert f"[version {version}]" in outcome["title"]
            if outcome["measure"]["table"] != "tasks":
                centres = [cell["summary"]["centre"] for cell in outcome["comparison"]["cells"]]
                assert {each["estimate"] for each in centres if each} <= {2 * version}
    assert bool(results["changes"]) == bool(changed)


def two_wordings(time, **sections):
    first, second = first_design() | sections, first_design() | sections
    part(second, "easy")["text"] = "Ugly."
    take_part(first, 4, 2, time)
    return take_part(second, 6, 4, time)


def test_both_sides_are_primary_until_the_change_is_declared_harmless(report, time, tmp_path):
    study = two_wordings(time)
    page, results = report(study)
    primary = {
        name: each["comparison"]["n"] for name, each in results["outcomes"].items() if each["is_primary"]
    }
    assert primary == {"opinion.ease-v1": 4, EASE: 6, FUN: 10}
    assert [each["questions"] for each in results["outcomes"]["opinion.ease-v1"]["reliability"]] == [
        ["easy-v1", "hard"]
    ]
    assert "The question easy changed (Text) in version 2, against version 1." in page.text
    assert "plan was changed" not in page.text
    assert "primary outcomes were changed" not in page.text

    csv_files.write(Dataset(study, "live"), tmp_path)
    with (tmp_path / "codebook.csv").open(encoding="utf-8-sig") as file:
        described = {(row["variable"], row["description"]) for row in csv.DictReader(file)}
    assert described >= {
        ("easy", "Easy. [version 1]"),
        ("easy", "Ugly. [version 2]"),
        ("opinion.easy-v1", "Easy. [version 1]"),
    }

    harmless.declare(study, harmless.claim("question:easy", "Only a <typo>."))
    page, results = report(study)
    assert (results["outcomes"][EASE]["comparison"]["n"], results["sides"]) == (10, {})
    assert "harmless, so it splits no data: “Only a <typo>.”" in page.text


def test_a_bundle_keeps_the_sides_apart(time, tmp_path):
    path = archive.write(report_input.of_study(two_wordings(time), "live"), tmp_path / "b.zip", no_progress)
    call_command("rebuild", path, "--out", tmp_path / "out")
    rebuilt = json.loads((tmp_path / "out/results.json").read_text())
    assert rebuilt["sides"]["opinion.ease-v1"] == {"of": EASE, "versions": [1]}
    ease = {each["name"]: each["comparison"]["n"] for each in rebuilt["outcomes"] if "ease" in each["name"]}
    assert ease == {"opinion.ease-v1": 4, EASE: 6}


def test_a_changed_covariate_adjusts_only_its_own_testers(results_of, time):
    first, second = (first_design() | {"analysis": {"primary": ["fun"], "covariates": ["age"]}} for _ in "12")
    part(second, "age")["text"] = "Shoe size"
    take_part(first, 4, 2, time)
    outcomes = results_of(take_part(second, 6, 4, time))["outcomes"]
    assert [outcomes[name]["comparison"]["n"] for name in ("opinion-v1.fun", FUN)] == [4, 6]


def test_themes_are_counted_apart_and_under_renamed_levels(report, time):
    second = first_design() | {"renamed": RENAMES[:1]}
    second["factors"][0]["levels"][0]["key"] = "control"
    part(second, "comment")["text"] = "What went wrong?"
    take_part(first_design(), 2, 2, time)
    study = take_part(second, 4, 4, time)
    coder, code = study.coders.create(name="coder"), study.codes.create(name="Stars")
    comments.collect(study, "live")
    for comment in Comment.objects.all():
        comment.codings.create(coder=coder, code=code, start=0, end=5)
        comment.readings.create(coder=coder)
    page, results = report(study)
    spreads = defaultdict(list)
    for each in results["joint_displays"]:
        [spread] = each["joint_display"]["themes"][0]["spreads"]
        assert spread["conditions"] == [{"group": "control"}, {"group": "b"}]
        spreads[tuple(each["versions"])] += spread["raised"]
    assert spreads == {(1,): [1, 1], (2,): [2, 2]}
    assert {"In version 1", "In version 2"} <= {heading.text for heading in page.select("h3")}


def test_a_step_that_leaves_its_block_is_reported_under_each_layout(report, time):
    factors = [factor("w", "within", "x", "y")]
    take_part(design(factors=factors, steps=[CONSENT, block("w", PICK, OPINION)]), 2, 2, time)
    study = take_part(design(factors=factors, steps=[CONSENT, block("w", PICK), OPINION]), 3, 4, time)
    outcomes = report(study)[1]["outcomes"]
    compared = [outcomes[name]["comparison"] for name in ("opinion-v1.ease", EASE, TIME)]
    assert [(each["n"], len(each["effects"])) for each in compared] == [(2, 1), (3, 0), (5, 1)]
