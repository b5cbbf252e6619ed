"""What an evaluation is asked to do. No Django."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from analysis.results import offline_metrics
from catalogues import lineup
from catalogues.specs import RecommenderSpec
from core.schema.problems import validated_without_problems
from core.schema.specs import Line, Problem, Spec

MetricName = Annotated[str, AfterValidator(offline_metrics.known)]
Split = Literal["holdout", "kfold", "leave_last_out", "temporal", "cold_start"]
Check = Literal["clusters", "engineering", "robustness"]

SPLITS = {
    "holdout": "Hold-out: a random share of each user’s ratings",
    "kfold": "K-fold: each part of each user’s ratings in turn",
    "leave_last_out": "Leave-last-out: each user’s latest ratings",
    "temporal": "Temporal: everything after one moment",
    "cold_start": "Cold start: new users who give a few ratings, as testers do",
}
CHECKS = {
    "clusters": "Clusters of users by taste",
    "engineering": "Engineering: growing data, time to quality, new items, memory",
    "robustness": "Robustness to simulated fake raters",
}


class Threshold(Spec):
    metric: MetricName
    at_least: float | None = None
    at_most: float | None = None

    def holds(self, value: float | None) -> bool:
        """Return whether the value meets this threshold. An undefined one meets none."""
        return (
            value is not None
            and (self.at_least is None or value >= self.at_least)
            and (self.at_most is None or value <= self.at_most)
        )

    def words(self, k: int) -> str:
        bounds = (("at least", self.at_least), ("at most", self.at_most))
        limits = " and ".join(f"{word} {bound:g}" for word, bound in bounds if bound is not None)
        return f"{offline_metrics.title(offline_metrics.label(self.metric, k))} {limits}"


class Plan(Spec):
    recommenders: list[lineup.AnyRecommender] = Field([], max_length=30)
    split: Split = Field(
        "holdout", description="Which ratings are held out. It is the same for every recommender."
    )
    k: int = Field(10, ge=1, le=1_000, title="List length (K)", description="How many items a list has.")
    relevant_from: float | None = Field(
        None,
        description=(
            "The lowest rating that counts as relevant. By default 3.5 of 5, or the like on another scale."
        ),
    )
    test_share: float = Field(
        0.2, gt=0, lt=1, description="For holdout and temporal: the share that is held out."
    )
    folds: int = Field(5, ge=2, le=20, description="For kfold and cold_start.")
    last: int = Field(
        1, ge=1, le=100, title="Latest ratings", description="For leave_last_out: how many of each user."
    )
    given: int = Field(
        5, ge=1, le=100, title="Ratings given", description="For cold_start: how many a new user gives."
    )
    max_users: int = Field(
        10_000, ge=2, le=1_000_000, title="Most users to test", description="A larger catalogue is sampled."
    )
    seed: int = Field(0, ge=0, lt=2**32, description="It fixes the split and every other draw.")
    checks: list[Check] = Field(["clusters", "engineering", "robustness"], title="Further checks")
    clusters: int | None = Field(
        None,
        ge=2,
        le=20,
        description="How many. By default, the number from 2 to 8 with the best silhouette.",
    )
    target_ndcg: float | None = Field(
        None,
        gt=0,
        le=1,
        title="NDCG to reach",
        description="For the time to quality. By default, nine tenths of the best recommender’s.",
    )
    fake_share: float = Field(0.05, gt=0, le=1, description="Fake raters, as a share of the real ones.")
    push: list[Line] = Field(
        [], max_length=20, title="Items to push", description="Ids. By default, five little-rated ones."
    )
    sink: list[Line] = Field(
        [], max_length=20, title="Items to sink", description="Ids. By default, five much-liked ones."
    )
    rank_by: MetricName = Field("ndcg", description="The metric that orders the leaderboard.")
    thresholds: list[Threshold] = Field([], max_length=50)

    @property
    def specs(self) -> dict[str, RecommenderSpec]:
        return {spec.key: spec for spec in self.recommenders}

    @property
    def fold_count(self) -> int:
        return self.folds if self.split in ("kfold", "cold_start") else 1

    def learns_here(self, key: str) -> bool:
        """Return whether its lists come from the ratings it is given, so that changing them can matter."""
        return not any(spec.calls() or spec.takes_uploads for spec in lineup.family(self.specs, key))

    def accepts(self, figures: Mapping[str, float | None]) -> bool:
        return all(
            rule.holds(figures.get(offline_metrics.label(rule.metric, self.k))) for rule in self.thresholds
        )

    def problems(self) -> Iterator[Problem]:
        yield from lineup.problems(self.recommenders)
        for each in self.thresholds:
            if each.at_least is None and each.at_most is None:
                yield Problem(("thresholds",), f"{each.metric} needs at_least or at_most")
            elif each.at_least is not None and not each.holds(each.at_least):
                yield Problem(("thresholds",), f"nothing can have {each.words(self.k)}")


def parse(document: Any) -> Plan:
    return validated_without_problems(Plan, document)
