"""The design of an experiment. No Django."""

import re
from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from catalogues import lineup
from catalogues.specs import RecommenderSpec
from core.schema.specs import Key, Keyed, Line, Markdown, Problem, Spec

MAX_ARMS = 20

METRICS = {
    "click_through": "Click-through",
    "conversion": "Conversion rate",
    "revenue": "Revenue per user",
    "lifetime_value": "Lifetime value",
}


def retention_day(metric: str) -> int | None:
    """Return the day of a metric such as retention_7, or None for any other metric."""
    match = re.fullmatch(r"retention_([1-9][0-9]{0,2})", metric)
    return int(match[1]) if match else None


def is_standard(metric: str) -> bool:
    return metric in METRICS or retention_day(metric) is not None


def title_of(metric: str) -> str:
    """Return a metric's title. An uploaded table's own columns keep their names."""
    return f"Day-{day} retention" if (day := retention_day(metric)) else METRICS.get(metric, metric)


def _address(text: str) -> str:
    if not re.fullmatch(r"[^@\s,;<>]+@[^@\s,;<>]+", text):
        raise ValueError(f"{text!r} is not an e-mail address")
    return text


def _as_text(value: object) -> object:
    return str(value).lower() if isinstance(value, bool) else value


class Arm(Keyed):
    title: Line = Field("", description="Its name in reports.")
    weight: float = Field(1, ge=0.001, le=1e9, description="Its share of the experiment’s users.")
    recommender: Line = Field(
        "", description="The key of a recommender, if this server is to make its lists."
    )
    settings: dict[Key, Annotated[Markdown, BeforeValidator(_as_text)]] = Field(
        {}, max_length=50, description="Passed on to the site with the arm."
    )
    condition: dict[Key, Key] = Field(
        {}, max_length=8, description="Its levels in the study that it came from."
    )

    @property
    def name(self) -> str:
        return self.title or self.key


class Guardrail(Spec):
    metric: Line
    margin_percent: float = Field(
        0, ge=0, lt=100, description="How much worse than the control an arm may be."
    )
    stops: bool = Field(False, description="Whether breaking it sends everyone to the control arm.")


class Lifetime(Spec):
    """What customer lifetime value assumes."""

    horizon_days: int = Field(
        180, ge=1, le=3_650, description="Lifetime value covers this long after a user’s first exposure."
    )
    observed_days: int = Field(
        14, ge=2, le=365, description="So many of those days are measured. The rest is projected."
    )
    monthly_retention: float = Field(
        0.8, gt=0, le=1, description="The share of spending that is left 30 days later."
    )
    margin: float = Field(1, gt=0, le=1, description="The share of revenue that counts as value.")
    yearly_discount: float = Field(
        0.1, ge=0, le=1, description="Money a year later is divided by one plus this."
    )


class Design(Spec):
    title: Line = Field(min_length=1)
    arms: list[Arm] = Field([], max_length=MAX_ARMS, description="The first is the control.")
    primary: Line = Field(
        "",
        title="Primary metric",
        description="click_through, conversion, revenue, lifetime_value, or retention_7 for day 7.",
    )
    guardrails: list[Guardrail] = Field([], max_length=10)
    better: dict[Line, Literal["higher", "lower"]] = Field(
        {},
        max_length=100,
        description=(
            "For a metric, which way is better. By default that is higher for the standard metrics. "
            "A log’s other columns have no default, so their guardrails watch both ways."
        ),
    )
    planned_users: int = Field(
        10_000,
        ge=2,
        le=1_000_000_000,
        description="Over all arms. Sequential intervals are tuned for this sample.",
    )
    catalogue: Line = Field("", description="Needed only for recommenders.")
    recommenders: list[lineup.AnyRecommender] = Field([], max_length=50)
    earlier_days: int = Field(
        28,
        ge=0,
        le=365,
        description="Events this long before a user’s first exposure reduce variance. 0 turns that off.",
    )
    lifetime: Lifetime = Lifetime()
    is_simulated: bool = Field(False, title="Its users are simulated", description="Reports then say so.")
    notify: list[Annotated[Line, AfterValidator(_address)]] = Field(
        [], max_length=10, title="Also alert", description="E-mail addresses besides the owners’."
    )

    @property
    def specs(self) -> dict[str, RecommenderSpec]:
        return {spec.key: spec for spec in self.recommenders}

    def direction(self, metric: str) -> int:
        """Return 1 if more of the metric is better, -1 if less is, and 0 if nobody has said."""
        if metric in self.better:
            return 1 if self.better[metric] == "higher" else -1
        return 1 if is_standard(metric) else 0

    def named_metrics(self) -> list[str]:
        names = [self.primary, *(guardrail.metric for guardrail in self.guardrails)]
        return list(dict.fromkeys(filter(None, names)))

    def problems(self) -> Iterator[Problem]:
        yield from lineup.problems(self.recommenders)
        keys = [arm.key for arm in self.arms]
        for index, arm in enumerate(self.arms):
            if arm.key in keys[:index]:
                yield Problem(("arms", index, "key"), f"two arms are called {arm.key!r}")
            if arm.recommender and arm.recommender not in self.specs:
                yield Problem(
                    ("arms", index, "recommender"), f"there is no recommender called {arm.recommender!r}"
                )
        if self.lifetime.observed_days > self.lifetime.horizon_days:
            yield Problem(("lifetime",), "more days are observed than the horizon has")
