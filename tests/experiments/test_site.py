"""What the site under test sees: arms, lists and the intake of events."""

from collections import Counter
from datetime import timedelta

import pytest
from django.db import connection
from scipy import stats

from analysis.online import guardrail_checks
from experiments import serving
from experiments.models import Event, Experiment
from tests.support.api import Api
from tests.support.traffic import event

ASSIGN, EVENTS = "experiments/shop/assign/", "experiments/shop/events/"


def arms_of(slug, count=6_000):
    experiment = Experiment.objects.get(slug=slug)
    given = (serving.assign(experiment, serving.AssignmentRequest(user=str(user))) for user in range(count))
    return [each.arm if each.in_experiment else None for each in given]


@pytest.mark.slow
def test_arms_follow_the_weights_and_a_ramp_moves_nobody(api, launch, settings):
    settings.SECRET_KEY = "fixed, so that the draws are"
    arms = [{"key": "a", "weight": 1}, {"key": "b", "weight": 3}]
    for slug, traffic in (("shop", 20), ("other", 100)):
        launch(slug, traffic, arms=arms)
        Experiment.objects.filter(slug=slug).update(salt=slug, key_check="")
    before = arms_of("shop")
    counts = Counter(before)
    assert stats.chisquare([counts[None], counts["a"], counts["b"]], [4_800, 300, 900]).pvalue > 0.001
    api("POST", "experiments/shop/traffic/", {"traffic": 100})
    after = arms_of("shop")
    assert all(old in (None, new) for old, new in zip(before, after, strict=True))
    assert stats.binomtest(after.count("b"), 6_000, 0.75).pvalue > 0.001
    assert stats.chi2_contingency(stats.contingency.crosstab(after, arms_of("other")).count).pvalue > 0.001
    assert "can only grow" in api("POST", "experiments/shop/traffic/", {"traffic": 50}, 409)["detail"]
    assert (
        "cannot change: arms"
        in api("PATCH", "experiments/shop/", {"design": {"arms": arms[::-1]}}, 409)["detail"]
    )
    api("DELETE", "experiments/shop/", status=409)
    api("POST", "experiments/shop/stop/")
    assert set(arms_of("shop", 50)) == {None}


@pytest.mark.slow
def test_an_arm_brings_its_settings_and_its_recommenders_list(films, launch):
    arms = [
        {"key": "a", "recommender": "popular", "settings": {"colour": "red"}},
        {"key": "b", "recommender": "near"},
    ]
    recommenders = [{"key": "popular", "type": "popular"}, {"key": "near", "type": "item_knn"}]
    site, top = (
        launch(arms=arms, catalogue="films", recommenders=recommenders),
        list(films.items.order_by("-rater_count", "index")[:5]),
    )
    wish = {"length": 3, "ratings": [{"item": int(top[0].key)}, {"item": "gone"}], "exclude": [top[1].key]}
    given = {
        own["arm"]: own
        for user in range(40)
        if (own := site("POST", ASSIGN, {"user": user, "recommend": wish}))
    }
    assert [each["item"] for each in given["a"]["items"]] == [item.key for item in top[2:]]
    assert (given["a"]["settings"], given["a"]["unknown_items"]) == ({"colour": "red"}, ["gone"])
    assert given["b"]["items"][0]["explanation"] == f"Because you liked {top[0].title}"
    assert [site("POST", ASSIGN, {"user": n}) for n in range(9)] == [
        site("POST", ASSIGN, {"user": str(n)}) for n in range(9)
    ]


def test_a_key_reaches_its_own_site_routes_and_nothing_else(api, launch):
    site = launch()
    launch("other")
    site("POST", "experiments/other/assign/", {"user": 1}, 404)
    site("GET", "experiments/shop/", status=401)
    api("POST", ASSIGN, {"user": 1}, 401)
    [key] = api("GET", "experiments/shop/keys/")["results"]
    assert "secret" not in key
    api("DELETE", f"experiments/shop/keys/{key['id']}/")
    site("POST", ASSIGN, {"user": 1}, 401)


def test_events_may_be_late_repeated_and_out_of_order(launch, time, results):
    site, began = launch(), time.now
    time.advance(days=3)
    exposure, click = (
        event("ann@example.org", "exposure", began, "id-of-ann"),
        event("ann@example.org", "click", began + timedelta(hours=1)),
    )
    assert site("POST", EVENTS, {"events": [click, click]}) == {"stored": 1, "repeated": 1, "outside": 0}
    earlier = event("bob", "exposure", began - timedelta(1)) | {"time": began.timestamp() - 5}
    assert site("POST", EVENTS, {"events": [exposure, click, earlier]}) == {
        "stored": 2,
        "repeated": 1,
        "outside": 1,
    }
    found = results()
    assert (found["users"], found["outside"], found["events"]["click"]) == (1, 1, 1)
    assert "conversion" in found["not_measured"]
    assert site("POST", "experiments/shop/forget/", {"user": "ann@example.org"}) == {"deleted": 2}
    assert Event.objects.count() == 1


def test_one_id_has_another_hash_in_each_experiment_and_is_stored_nowhere(launch, time):
    for slug in ("shop", "other"):
        launch(slug)(
            "POST",
            f"experiments/{slug}/events/",
            {"events": [event("u@example.net", "exposure", time.now, "u@example.net/1")]},
        )
    assert len(set(Event.objects.values_list("person"))) == 2
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {table}")
            assert "example.net" not in str(cursor.fetchall())


def test_an_exposure_from_before_a_ramp_does_not_put_a_user_in_the_wrong_arm(api, launch, time, results):
    site, began = launch(traffic=0.0001), time.now
    time.advance(hours=1)
    api("POST", "experiments/shop/traffic/", {"traffic": 100})
    late = [event(user, "exposure", began, arm="old") for user in range(50)]
    assert (
        site("POST", EVENTS, {"events": late + [event(user, "exposure", time.now) for user in range(50)]})[
            "outside"
        ]
        == 50
    )
    found = results()
    assert (found["users"], found["in_two_arms"]) == (50, 0)
    assert found["sample_ratio"]["users"][1] == arms_of("shop", 50).count("new")


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"type": "purchase"}, "type"),
        ({"type": "revenue"}, "value"),
        ({"value": 3}, "value"),
        ({"arm": "nwe"}, "arm"),
        ({"time": "2026-03-01T12:00:00"}, "time"),
        ({"time": "2027-03-01T12:00:00Z"}, "time"),
        ({"user": ""}, "user"),
        ({"user": 1.5}, "user"),
        ({"timestamp": 1}, "timestamp"),
    ],
)
def test_one_faulty_event_refuses_its_batch_by_name(launch, time, change, field):
    good = event("u", "exposure", time.now)
    refused = launch()("POST", EVENTS, {"events": [good, good | change]}, 400)
    assert [each["field"] for each in refused["errors"]] == [f"events[1].{field}"]
    assert not Event.objects.exists()


def test_the_limits_on_size_and_rate(launch, time, settings, monkeypatch):
    site = launch()
    site("POST", EVENTS, {"events": [event(n, "click", time.now) for n in range(1_001)]}, 400)
    assert site("POST", EVENTS, {"events": ["x" * 2**22]}, 413)["code"] == "too_large"
    assert (
        site("POST", EVENTS, {"events": [event(n, "click", time.now) for n in range(1_000)]})["stored"]
        == 1_000
    )
    monkeypatch.setattr("core.web.rate_limits.time", type("Clock", (), {"time": lambda: 6_000_045}))
    settings.SITE_REQUESTS_PER_MINUTE = 2
    replies = [site.client.post(f"/api/v1/{ASSIGN}", {"user": "u"}) for _ in range(3)]
    assert [each.status_code for each in replies] == [200, 200, 429]
    assert (replies[2]["Retry-After"], replies[2].json()["code"]) == ("15", "throttled")


def test_another_secret_key_is_refused_and_does_not_reshuffle_users(launch, settings):
    site = launch()
    settings.SECRET_KEY = "that of another host"
    assert "secret key" in site("POST", ASSIGN, {"user": 1}, 503)["detail"]


@pytest.mark.parametrize("stops", [True, False])
def test_a_broken_guardrail_alerts_once_and_can_send_everyone_to_the_control(
    api, launch, time, smtp, results, stops
):
    rails = [
        {"metric": "conversion", "margin_percent": 10, "stops": stops},
        {"metric": "click_through", "stops": True},
    ]
    site, arms = (
        launch(guardrails=rails, planned_users=600, notify=["team@example.org"]),
        arms_of("shop", 600),
    )
    site("POST", EVENTS, {"events": [event(user, "exposure", time.now) for user in range(600)]})
    site("POST", EVENTS, {"events": [event(user, "click", time.now) for user in range(600)]})
    guardrail_checks.run_due()
    assert api("GET", "experiments/shop/")["alerts"] == []
    site(
        "POST",
        EVENTS,
        {"events": [event(user, "conversion", time.now) for user in range(0, 600, 3) if arms[user] == "old"]},
    )
    smtp.refusals["team@example.org"] = ["451 Later"]
    for _ in range(3):
        time.advance(minutes=6)
        guardrail_checks.run_due()
    state = api("GET", "experiments/shop/")
    assert [alert["message"] for alert in state["alerts"]] == [
        "Conversion rate of New lists is clearly more than 10% below that of old."
    ]
    assert sorted(message["To"] for message in smtp.messages) == ["admin@example.com", "team@example.org"]
    assert site("POST", ASSIGN, {"user": arms.index("new")})["arm"] == ("old" if stops else "new")
    site("POST", EVENTS, {"events": [event(arms.index("new"), "conversion", time.now)]})
    assert (results()["metrics"]["conversion"]["arms"][1]["value"]["estimate"] == 0) == stops


def test_one_order_id_for_two_types_and_a_clock_without_milliseconds_lose_nothing(launch, time, results):
    site = launch()
    bought = time.now + timedelta(seconds=1)
    time.advance(seconds=1.3)
    events = [
        event(1, "exposure", time.now),
        event(1, "conversion", bought, "order"),
        event(1, "revenue", bought, "order", value=5),
    ]
    assert site("POST", EVENTS, {"events": events})["stored"] == 3
    assert results()["events"] == {"exposure": 1, "click": 0, "conversion": 1, "revenue": 1}


def test_a_site_that_shows_everybody_the_control_is_told(api, launch, time, results, django_user_model):
    site = launch(guardrails=[{"metric": "revenue"}])
    site("POST", EVENTS, {"events": [event(user, "exposure", time.now, arm="old") for user in range(100)]})
    guardrail_checks.run_due()
    assert [alert["metric"] for alert in api("GET", "experiments/shop/")["alerts"]] == ["sample_ratio"]
    assert results()["in_another_arm"] == arms_of("shop", 100).count("new")
    editor = django_user_model.objects.create(username="editor", is_staff=True)
    api("POST", "experiments/shop/members/", {"username": "editor", "role": "editor"})
    Api(editor)("PATCH", "experiments/shop/", {"design": {"guardrails": []}}, 409)
