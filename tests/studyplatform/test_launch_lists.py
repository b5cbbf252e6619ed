"""The launch check's lists against those of simulated testers, in a catalogue of only 30 items."""

import csv
import random
from collections import defaultdict
from statistics import fmean

import pytest
from django.core.management import call_command

from core.background.jobs import no_progress
from studies import versions
from studies.models import Impression, Judgement, LaunchCheck, Participant, Slate
from studies.previews.sample_tester import SampleTester
from studyplatform.launch import job
from studyplatform.simulation.run import simulate
from tests.support.designs import CONSENT, OPINION, PICK, TASTES, block, design, factor, publish

pytestmark = pytest.mark.slow

RATE_SOME = {**TASTES, "length": 18, "min_items": 5}
RECOMMENDERS = [
    {"key": "crowd", "type": "popular"},
    {"key": "twin", "type": "popular"},
    {"key": "near", "type": "content"},
    {"key": "chance", "type": "random"},
]


@pytest.fixture(autouse=True)
def _thirty_items(db, tmp_path):
    rng = random.Random(0)
    items = [(n, f"Film {n}", "|".join(rng.sample("ABCDEF", 2))) for n in range(1, 31)]
    ratings = [(u, n, rng.randint(1, 5)) for u in range(60) for n in range(1, 31) if rng.random() > n / 40]
    for name, rows in (
        ("items", [("id", "title", "genres"), *items]),
        ("ratings", [("user", "item", "rating"), *ratings]),
    ):
        with (tmp_path / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    call_command(
        "catalogue", "import", "small", tmp_path / "items.csv", "--ratings", tmp_path / "ratings.csv"
    )


def checked(factors, *steps):
    sections = {"factors": factors, "steps": [CONSENT, *steps], "recommenders": RECOMMENDERS}
    study = publish(design(catalogue="small", **sections))
    job.run(no_progress, study.pk)
    return study, LaunchCheck.objects.get().result


def problems(result):
    return " ".join(text for level, text in result["verdicts"] if level == "problem")


def sources(kind, *keys):
    return [factor("algorithm", kind, *(f"with_{key}" for key in keys), source=keys)]


def stored_lists(person):
    lists = defaultdict(list)
    shown = Impression.objects.filter(slate__visit__participant=person).order_by("pk")
    for position, item in shown.values_list("slate__visit__position", "item__index"):
        lists[position].append(item)
    return lists


class Replay(SampleTester):
    """A sample tester with a stored tester's seed, order and judgements."""

    def __init__(self, person, levels):
        version, self.person = versions.load(person.version_id), person
        super().__init__(person.study, version, person.seed, levels, version.orders[person.order])

    def judge(self, step):
        made = Judgement.objects.filter(
            impression__slate__visit__participant=self.person,
            impression__slate__visit__position=step.visit.position,
            kind__in=["rating", "choice"],
        )
        return {item: rest for item, *rest in made.values_list("impression__item__index", "kind", "value")}

    def lists(self):
        shown = ([each.item.index for each in self.take(page)[0].impressions] for page in self.plan)
        return {position: items for position, items in enumerate(shown) if items}


def test_a_sample_tester_who_judges_as_a_real_one_gets_exactly_their_lists():
    reveal = {"key": "judge", "type": "reveal", "recommender": "near", "length": 3, "replace_seen": False}
    pick = {**PICK, "recommender": "$source", "length": 6, "feedback": True}
    steps = [RATE_SOME, {**TASTES, "key": "more"}, reveal, block("algorithm", pick)]
    study, _ = checked(sources("within", "crowd", "near", "chance"), *steps)
    assert simulate(study, 6, dropout=0)["completed"] >= 4
    for person in Participant.objects.filter(state="completed"):
        assert Replay(person, person.levels).lists() == stored_lists(person)


def test_the_overlap_between_testers_is_that_of_their_real_lists():
    pick = {**PICK, "recommender": "$source", "length": 10}
    study, result = checked(sources("between", "crowd", "near"), RATE_SOME, pick)
    simulate(study, 40, dropout=0)
    shares = []
    for person in Participant.objects.filter(state="completed"):
        other = {"with_crowd": "with_near", "with_near": "with_crowd"}[person.levels["algorithm"]]
        got, instead = stored_lists(person)[2], Replay(person, {"algorithm": other}).lists()[2]
        shares.append(len(set(got) & set(instead)) / 10)
    [overlap] = result["overlaps"]
    assert overlap["share"] == pytest.approx(fmean(shares), abs=0.07)
    # If all 18 offered items were left out, two lists of 10 from the other 12 would share at least 80%.
    assert fmean(shares) < 0.6


def test_lists_run_short_as_often_as_for_real_testers():
    pick = {**PICK, "recommender": "$source", "length": 11}
    study, result = checked(sources("within", "crowd", "chance"), RATE_SOME, block("algorithm", pick))
    simulate(study, 40, dropout=0)
    lists = [stored_lists(person) for person in Participant.objects.filter(state="completed")]
    short = fmean(len(each[position]) < 11 for each in lists for position in (2, 3))
    assert short > 0.1
    assert sum(row["short"] for row in result["lists"]) / 60 == pytest.approx(short, abs=0.12)
    assert not any(set(each[2]) & set(each[3]) for each in lists)
    assert result["overlaps"][0]["share"] == 0


def test_a_task_with_nothing_left_to_show_is_a_problem():
    first = {**PICK, "key": "first", "recommender": "crowd", "length": 25}
    study, result = checked([], RATE_SOME, first, {**PICK, "recommender": "crowd"})
    simulate(study, 2, dropout=0)
    assert "In pick (All testers), crowd had nothing left to show for 30 of 30 lists" in problems(result)
    assert not Slate.objects.filter(visit__step="pick", impressions__isnull=False).exists()


def test_only_the_steps_that_a_tester_s_answers_lead_to_use_up_items():
    branches = [
        {**PICK, "key": key, "recommender": "crowd", "length": 20, "show_if": [{"question": "easy", **rule}]}
        for key, rule in (("low", {"max": 3}), ("high", {"min": 4}))
    ]
    _, result = checked([], OPINION, *branches)
    assert [row["short"] for row in result["lists"]] == [0, 0]
    assert sum(row["lists"] for row in result["lists"]) == 30


@pytest.mark.parametrize(
    ("factors", "settings", "message"),
    [
        (sources("between", "crowd", "twin"), {}, "The levels of 'algorithm' look the same"),
        (
            sources("within", "crowd", "twin"),
            {},
            "crowd and twin share 100% of their items at the same point",
        ),
        (sources("within", "crowd", "near", "twin"), {}, "“with_crowd” and “with_twin” look the same"),
        (sources("between", "crowd"), {}, "The factor 'algorithm' has only one level"),
        (
            [
                *sources("between", "crowd", "near"),
                factor("why", "between", "a", "b", how=["own", "popularity"]),
            ],
            {"explanation": "$how"},
            "The levels of 'why' look the same",
        ),
    ],
)
def test_conditions_that_do_not_differ_are_a_problem(factors, settings, message):
    pick = {**PICK, "recommender": "$source", **settings}
    task = block("algorithm", pick) if factors[0]["design"] == "within" else pick
    assert message in problems(checked(factors, RATE_SOME, task)[1])


@pytest.mark.parametrize("kind", ["between", "within"])
@pytest.mark.parametrize("setting", ["explain", "allow_repeats"])
def test_the_same_recommender_is_no_problem_if_something_else_differs(kind, setting):
    pick = {**PICK, "recommender": "crowd", setting: "$flag"}
    task = block("f", pick) if kind == "within" else pick
    _, result = checked([factor("f", kind, "off", "on", flag=[False, True])], RATE_SOME, task)
    assert problems(result) == ""
