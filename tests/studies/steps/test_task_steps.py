"""The task steps without JavaScript, from their pages to their rows."""

import json
from collections import Counter

import pytest

from analysis.data.dataset import Dataset
from core.errors import InputError
from studies.models import Event, Impression, Judgement, Participant, Slate, Study, Visit
from studies.rights import records
from tests.support.designs import CONSENT, OPINION, PICK, TASTES, block, design, factor, publish, wave
from tests.support.visitor import Visitor

pytestmark = pytest.mark.usefixtures("films", "time", "seeded_testers")

CROWD = {"key": "zz_crowd", "type": "popular"}
NEAR = {"key": "zz_near", "type": "item_knn"}
CHANCE = {"key": "zz_chance", "type": "random"}
COMEDY = [{"attribute": "genres", "contains": "Comedy"}]


def study(*steps, **sections):
    used = [each for each in (CROWD, NEAR, CHANCE) if each["key"] in str([steps, sections])]
    return publish(design(steps=[CONSENT, *steps], recommenders=used, **sections))


def start(*steps, **sections):
    study(*steps, **sections)
    return Visitor().submit()


def task(kind, **settings):
    return {**PICK, "key": kind, "type": kind, **settings}


def rows(table, **where):
    table_rows = getattr(Dataset(Study.objects.get(), "live"), table)()
    return [row for row in table_rows if where.items() <= row.items()]


def cards(visitor):
    return [card["data-item"] for card in visitor.page.select("[data-item]")]


@pytest.fixture
def most_rated(films):
    return list(films.items.order_by("-rater_count", "index"))


def test_filters_and_explicit_ranks(most_rated):
    comedies = [item.key for item in most_rated[:120] if "Comedy" in item.attributes["genres"]]
    assert len(comedies) < 60
    visitor = start({**PICK, "ranks": "2, 1, 5-15/5, 60", "only": COMEDY, "among_most_rated": 120})
    assert visitor.items == [comedies[rank - 1] for rank in (2, 1, 5, 10, 15)]
    assert [(row["rank"], row["source_rank"]) for row in rows("impressions")] == list(
        enumerate((2, 1, 5, 10, 15), 1)
    )


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({**PICK, "ranks": "5-1"}, "ranks run upwards"),
        ({**PICK, "ranks": "1, 301"}, "fewer than 301 items"),
        ({**PICK, "min_choices": 6}, "shorter than the number to choose"),
        ({**PICK, "only": [{"attribute": "year", "min": 3000}]}, "no item in the catalogue meets"),
        ({**PICK, "explain": True, "explanation": "because"}, "'zz_crowd' cannot say which ratings"),
        (
            {**PICK, "explain": True, "explanation": "template", "explanation_template": "{genre}"},
            "did you mean 'genres'",
        ),
        (task("rate", variants=[{"key": "v", "correct": COMEDY}]), "a rate step has no answer key"),
        ({"key": "c", "type": "compare", "between": ["zz_crowd"]}, "from 2 to 6 different"),
        (task("prototype", url="javascript:alert(1)"), "is not a web address"),
        (task("prototype", url="https://a.org;script-src *"), "is not a web address"),
        ({**PICK, "ranks": "200", "only": COMEDY}, "fewer than 200 items"),
        ({**CONSENT, "key": "again", "show": False}, "every tester sees the steps before"),
    ],
)
def test_a_task_that_cannot_work_is_not_published(step, message):
    with pytest.raises(InputError, match=message):
        study(step)


@pytest.mark.slow
def test_choosing_several_needs_the_right_number_and_all_must_be_correct(films):
    visitor = start({**PICK, "length": 20, "min_choices": 2, "max_choices": 3, "correct": COMEDY})
    right = [key for key in visitor.items if "Comedy" in films.items.get(key=key).attributes["genres"]]
    wrong = next(key for key in visitor.items if key not in right)
    for refused in ([right[0], right[0]], visitor.items[:4]):
        assert "Choose from 2 to 3" in visitor.submit(item=refused).page.select_one("[role=alert]").text
    visitor.submit(item=[*right[:2], wrong])
    Visitor().submit().submit(item=right[:2])
    assert [(row["correct"], row["solvable"]) for row in rows("tasks")] == [(False, True), (True, True)]
    assert rows("tasks")[1]["chosen_item"] == "|".join(right[:2])


@pytest.mark.slow
def test_elicitation_by_search_keeps_what_was_rated_and_marks_what_was_not_seen(films):
    visitor = start({**TASTES, "scale": "likes", "search": True}, {**PICK, "recommender": "zz_near"})
    liked, unseen, *rest = visitor.rating_fields
    blank = dict.fromkeys(rest, "")
    assert visitor.submit(**{liked: "3"}).status == 422
    visitor.submit("search", _search="zzz <b>", **{liked: "5", unseen: "unseen"}, **blank)
    assert "Nothing has “zzz <b>” in its title" in visitor.text
    assert [(box["name"], box["value"]) for box in visitor.page.select("[checked]")] == [
        (liked, "5"),
        (unseen, "unseen"),
    ]
    title = films.items.get(key=liked.removeprefix("rating_")).title
    visitor.submit(
        _search=title.upper(), **{liked: "5", unseen: "unseen"}, **blank
    )  # Enter, which presses Continue
    assert f"Already on this page: {title}" in visitor.text
    rare = films.items.order_by("rater_count").first()
    visitor.submit("search", _search=rare.title, **{liked: "5", unseen: "unseen"}, **blank)
    visitor.submit(**{liked: "5", unseen: "unseen", **blank, rest[0]: "1", f"rating_{rare.key}": "5"})
    profile = dict(Slate.objects.get(recommender="zz_near").profile)
    assert profile == {liked[7:]: 5, rest[0][7:]: 1, rare.key: 5}
    assert [row["item"] for row in rows("impressions", rating_missing="unseen")] == [unseen[7:]]
    assert [row["search"] for row in rows("lists", step="tastes")] == [
        None,
        "zzz <b>",
        title.upper(),
        rare.title,
    ]


def test_each_strategy_offers_what_it_promises(most_rated):
    strategies = ["most_rated", "popular", "random", "diverse", "divisive"]
    steps = [{**TASTES, "strategy": "$way", "length": 8, "pool": 40}]
    study(*steps, factors=[factor("f", "between", *strategies, way=strategies)])
    offered, places = {}, {item.key: place for place, item in enumerate(most_rated)}
    for _ in strategies:
        shown = [places[key] for key in cards(Visitor().submit())]
        offered[Participant.objects.latest("pk").levels["f"]] = shown
    assert offered["most_rated"] == list(range(8))
    assert max(offered["popular"] + offered["diverse"] + offered["divisive"]) < 40 < max(offered["random"])
    assert len({tuple(shown) for shown in offered.values()}) == 5
    first, second, third = (set(most_rated[place].attributes["genres"]) for place in offered["diverse"][:3])
    assert len(first | second | third) == len(first) + len(second) + len(third)


def test_feedback_takes_free_choices_and_ratings_but_not_practice_or_set_tasks():
    near = {**PICK, "recommender": "zz_near"}
    visitor = start(
        task("rate", key="trial", length=1, practice=True),
        {**PICK, "key": "set", "correct": COMEDY},
        PICK,
        task("rate", length=1),
        {**near, "key": "deaf"},
        {**near, "key": "hears", "feedback": True},
    )
    chosen = visitor.submit().submit().items[0]
    [rated] = cards(visitor.submit())
    last = visitor.submit(**{f"rating_{rated}": "2"}).items[0]
    visitor.submit()
    assert [dict(slate.profile) for slate in Slate.objects.filter(recommender="zz_near").order_by("pk")] == [
        {},
        {chosen: 4, rated: 2, last: 4},
    ]
    assert [row["step"] for row in rows("tasks", practice=True)] == ["trial"]
    assert not any(name.startswith("trial") for name in Study.objects.get().version.protocol.outcomes())


def test_every_version_of_a_steered_list_is_stored_and_only_the_newest_can_be_chosen_from():
    step = {**PICK, "recommender": "zz_near", "profile_controls": True, "goal_control": "novelty"}
    visitor = start(TASTES, step).submit()
    first, old_form = visitor.items, visitor.fields(goal="100")
    assert visitor.submit("update").items == first  # nothing was moved
    second = visitor.post(old_form, "update").items
    assert visitor.post(old_form, "update").items == second != first
    assert "had already moved on" in visitor.post(old_form).text
    assert visitor.submit(item=next(key for key in first if key not in second)).status == 422
    assert visitor.submit("update", goal="101").status == 422
    assert visitor.submit("update", goal="0").items == first
    visitor.submit(goal="50")  # moved, but never applied
    versions = rows("lists", step="pick")
    assert [(row["goal_weight"], row["overlap"] == 1) for row in versions] == [
        (None, True),
        (1, False),
        (None, True),
    ]
    assert versions[1]["novelty"] > versions[0]["novelty"]
    assert (rows("tasks")[0]["list_updates"], rows("impressions", chosen=True)[0]["list"]) == (2, 3)


def test_a_ranking_needs_each_place_once():
    visitor = start(task("rank", length=4, top=2, shuffle=False))
    names = [f"place_{key}" for key in cards(visitor)]

    def places(*values):
        return dict(zip(names, values, strict=True))

    assert "in place 1 too" in visitor.submit(**places("1", "1", "2", "")).text
    assert "Nothing is in place 2" in visitor.submit(**places("1", "", "", "")).text
    assert visitor.submit(**places("", "2", "1", "")).outcome == "completed"
    assert [row["place"] for row in rows("impressions")] == [None, 2, 1, None]
    assert rows("tasks")[0]["chosen_rank"] == 3


def test_ratings_made_before_the_time_ran_out_are_kept(time):
    visitor = start(task("rate", time_limit_seconds=60))
    first, *rest = visitor.rating_fields
    visitor.client.post(
        visitor.path + "?action=events", visitor.fields(**{first: "4"}, **dict.fromkeys(rest, "9"))
    )
    visitor.client.post(
        visitor.path + "?action=events", visitor.fields(**dict.fromkeys([first, *rest]))
    )  # an old tab
    assert [box["name"] for box in visitor.reload().page.select("[checked]")] == [first]
    time.advance(seconds=61)
    visitor.reload().submit()
    assert (rows("tasks")[0]["outcome"], Judgement.objects.get().value) == ("timed_out", 4)
    assert Visit.objects.get(step="rate").draft is None


@pytest.mark.slow
def test_side_by_side_is_blind_and_every_ordered_pair_comes_equally_often():
    keys = ["zz_crowd", "zz_near", "zz_chance"]
    study({"key": "pair", "type": "compare", "between": keys, "length": 3, "questionnaire": "opinion"})
    for _ in range(12):
        visitor = Visitor().submit()
        assert "zz_" not in visitor.response.text
        assert visitor.submit(_list=None).status == 422
        visitor.submit(_list="b")
    tasks = rows("tasks")
    assert list(Counter((row["a_recommender"], row["b_recommender"]) for row in tasks).values()) == [2] * 6
    assert [row["recommender"] for row in rows("lists", picked=True)] == [
        row["b_recommender"] for row in tasks
    ]
    assert len(rows("scores", construct="ease")) == 12
    download = records.data_copy(Participant.objects.first())
    assert "List B" in str(download)
    assert "zz_" not in str(download)


def test_the_first_rating_locks_and_the_details_are_not_in_its_page(time, most_rated):
    visitor = start(task("reveal", length=2, show_title=False))
    first, second, third = most_rated[:3]
    for secret in (first.title[:8], first.description[:20], first.attributes["director"], "data-item"):
        assert secret not in visitor.response.text
    assert first.title not in str(records.data_copy(Participant.objects.get()))
    old_form = visitor.fields(rating="5")
    time.advance(seconds=7)
    assert first.description in visitor.post(old_form).text
    visitor.post(old_form | {"rating": "1"})
    time.advance(seconds=3)
    visitor.submit(rating="2").submit(rating="4")
    assert second.title in visitor.text
    visitor.submit("seen", rating=None).submit(rating="1")
    assert third.title in visitor.text
    assert visitor.submit(rating="2").outcome == "completed"
    seen = [(row["first_rating"], row["rating"], row["rating_missing"]) for row in rows("impressions")]
    assert seen == [(5, 2, None), (4, None, "already_seen"), (1, 2, None)]
    [row] = rows("tasks")
    assert [row[name] for name in ("signed_gap", "absolute_gap", "first_seconds", "second_seconds")] == [
        1,
        2,
        3.5,
        1.5,
    ]


def test_a_reveal_step_that_runs_out_of_items_can_be_left():
    visitor = start(task("reveal", among_most_rated=1)).submit().submit()
    assert "nothing more to rate" in visitor.text
    assert (visitor.submit().outcome, rows("tasks")[0]["outcome"]) == ("completed", "completed")


def test_a_prototype_s_result_is_kept_whole_and_read_as_declared(most_rated):
    results = [{"key": "n"}, {"key": "ok", "kind": "binary"}, {"key": "note", "kind": "text"}, {"key": "bad"}]
    correct = [{"attribute": "id", "one_of": [most_rated[1].key]}]
    visitor = start(task("prototype", url="https://example.org:8443/a?b", results=results, correct=correct))
    assert "frame-src https://example.org:8443;" in visitor.response["Content-Security-Policy"]
    assert "Finish the task in the frame" in visitor.submit().text
    text = json.dumps(
        {"item": most_rated[1].key, "values": {"n": "2.5", "ok": True, "note": "a\0", "bad": [1], "x": 1}}
    )
    visitor.submit(_result=text, _events='[[1, 1, "viewport", "", 5, "375x800"]]')
    Visitor().submit().submit("give_up")
    Visitor().submit().submit(_result="[" * 9_000)
    done, gave_up, garbled = rows("tasks")
    assert (done["viewport_width"], "items_seen" in done, "seen" in rows("impressions")[0]) == (
        375,
        False,
        False,
    )
    assert [done[f"result_{each['key']}"] for each in results] == [2.5, 1, "a\ufffd", None]
    assert (done["result"], done["correct"], done["chosen_rank"]) == (text, True, 2)
    assert [(row["outcome"], row["correct"]) for row in (gave_up, garbled)] == [
        ("gave_up", False),
        ("completed", False),
    ]


@pytest.mark.slow
def test_variants_rotate_independently_of_the_condition_and_the_order():
    variants = [
        {"key": genre, "prompt": f"Find {genre}", "correct": [{"attribute": "genres", "contains": genre}]}
        for genre in ("war", "crime")
    ]
    step = {**PICK, "explain": "$reasons", "variants": variants}
    study(block("why", step), factors=[factor("why", "within", "off", "on", reasons=[False, True])])
    for count in range(1, 9):
        visitor = Visitor().submit()
        assert {visitor.page.h1.text, visitor.submit().page.h1.text} == {"Find war", "Find crime"}
        visitor.submit()
        if count % 2 == 0:
            firsts = Visit.objects.filter(period=1)
            for column in ("variant", "levels__why"):
                assert list(Counter(firsts.values_list(column, flat=True)).values()) == [count // 2] * 2
    tasks = rows("tasks")
    assert (
        list(Counter((row["variant"], row["condition"], row["period"]) for row in tasks).values()) == [2] * 8
    )
    for row in tasks:
        genres = Impression.objects.filter(item__key=row["chosen_item"])[0].item.attributes["genres"]
        assert row["correct"] == (row["variant"].title() in genres)


def test_a_page_with_too_many_events_says_so_and_gives_no_counts(monkeypatch):
    monkeypatch.setattr("studies.runtime.events.MAX_PER_VISIT", 2)
    visitor = start(PICK)
    item = visitor.items[0]
    for batch in ([(1, "viewport", "375x800"), (2, "click", "")], [(3, "click", "")], [(4, "click", "")]):
        events = [[1, number, kind, item, number, value] for number, kind, value in batch]
        visitor.client.post(visitor.path + "?action=events", visitor.fields(_events=json.dumps(events)))
    visitor.submit()
    assert [row["event"] for row in rows("events")] == ["viewport", "click", "lost"]
    assert (rows("tasks")[0].get("clicks"), rows("impressions")[0].get("clicks")) == (None, None)


def test_a_level_switches_steps_off_also_before_a_later_wave(time):
    factors = [factor("f", "between", "short", "long", more=[False, True])]
    study(
        {**PICK, "show": "$more"},
        OPINION,
        {**OPINION, "key": "extra", "show": "$more"},
        *wave(2),
        factors=factors,
    )
    visitors = [Visitor().submit() for _ in range(2)]
    assert sorted(visitor.page.select_one("label[for=progress]").text[-6:] for visitor in visitors) == [
        "2 of 2",
        "2 of 4",
    ]
    assert [visitor.finish().outcome for visitor in visitors] == ["waiting"] * 2
    time.advance(days=7, hours=1)
    assert [visitor.reload().finish().outcome for visitor in visitors] == ["completed"] * 2
    assert Counter(Visit.objects.values_list("participant__levels__f", flat=True)) == {"short": 5, "long": 7}


def test_batches_of_events_can_be_repeated_come_late_or_be_faulty_and_change_no_outcome():
    study({**PICK, "details_on_request": True}, OPINION)
    stranger = Visitor()

    def send(sender, form, *events):
        return sender.client.post(
            sender.path + "?action=events", {**form, "_events": json.dumps(events)}
        ).status_code

    assert (send(stranger, stranger.fields()), Participant.objects.count()) == (204, 0)
    visitor, other = Visitor().submit(), Visitor().submit()
    form, item = visitor.fields(), visitor.items[0]
    batch = [
        [70, 1, "viewport", "\ud83d", 5, "375x800", None],
        [70, 2, "open", item, 900, "", 1],
        [70, 3, "=1+1", "", 1],
        None,
    ]
    for _ in range(2):
        assert send(visitor, form, *batch) == 204
    send(other, {**other.fields(), "_page": form["_page"]}, [70, 9, "click", item, 1, "", 1])
    assert (Event.objects.count(), visitor.reload().items[0]) == (2, item)
    visitor.submit(_events=json.dumps([*batch, [70, 4, "close", item, 2_400, "1500", 1]]))
    send(visitor, form, [950, 1, "close", item, 10, "500", 1], [950, 2, "close", item, 10, "-9", 1])
    assert [(row["page_load"], row["sequence"]) for row in rows("events")] == [
        (1, 1),
        (1, 2),
        (1, 4),
        (2, 1),
        (2, 2),
    ]
    done, unsent = rows("tasks")
    assert (done["outcome"], done["first_action_seconds"], done["details_opened"]) == ("completed", 0.9, 1)
    assert rows("impressions", item=item)[0]["details_seconds"] == 2
    assert "details_opened" not in unsent


def test_ratings_that_come_long_after_the_limit_are_kept_apart(time):
    visitor = start(task("rate", time_limit_seconds=10))
    form = visitor.fields()
    time.advance(hours=1)
    visitor.post(form)
    assert (Judgement.objects.count(), len(Visit.objects.get(step="rate").details["late"])) == (0, 5)


def test_what_was_done_before_giving_up_is_no_measure_choice_or_feedback():
    visitor = start(
        task("rate", allow_give_up=True), task("rank", allow_give_up=True), {**PICK, "feedback": True}
    )
    first, *rest = visitor.rating_fields
    visitor.submit("give_up", **{first: "5"}, **dict.fromkeys(rest))
    visitor.submit("give_up", **{f"place_{key}": "1" for key in cards(visitor)})
    assert not {"precision", "ndcg", "mean_rating"} & rows("tasks")[0].keys()
    assert (len(rows("impressions", place=1)), rows("impressions", chosen=True)) == (5, [])
    assert Slate.objects.latest("pk").profile == [[first[7:], 5]]


def test_keys_that_would_spoil_the_report_are_refused():
    def pager(key, kind):
        return {"questionnaires": [{"key": "q", "questions": [{"key": key, "type": kind, "text": "?"}]}]}

    pair = {"key": "pair", "type": "compare", "between": ["zz_crowd", "zz_chance"], "questionnaire": "q"}
    with pytest.raises(InputError, match="a measure of its own called 'seconds'"):
        study(pair, **pager("seconds", "likert"))
    with pytest.raises(InputError, match="only while two lists are compared"):
        study({**OPINION, "questionnaire": "q"}, **pager("more", "versus"))
    study(task("prototype", url="https://example.org", results=[{"key": "x", "kind": "text"}]))
    with pytest.raises(InputError, match="result 'x' of 'prototype' was published with kind 'text'"):
        study(task("prototype", url="https://example.org", results=[{"key": "x"}]))
