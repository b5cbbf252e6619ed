"""How a study document describes a recommender. No Django."""

from typing import Annotated, Literal

from pydantic import Field

from core.registry import Registry
from core.specs import Key, Keyed, Pick, Typed


class RecommenderSpec(Typed, Keyed):
    """What makes the lists that testers choose from."""

    registry = Registry("recommender")

    def builds_on(self) -> list[str]:
        """The keys of the recommenders whose lists this one needs."""
        return []

    def needs_ratings(self) -> bool:
        """Whether its lists depend on what the tester has rated."""
        return False


class RandomSpec(RecommenderSpec, name="random"):
    """Items drawn by chance: the baseline that any recommender should beat."""

    label = "Random"


class PopularSpec(RecommenderSpec, name="popular"):
    """The items that most people rated, the same for every tester."""

    label = "Most rated"


class ItemKnnSpec(RecommenderSpec, name="item_knn"):
    """Items liked by the people who liked what the tester likes."""

    label = "Item neighbours"

    neighbours: int = Field(100, ge=1, le=1_000, description="How many close items to keep for each item.")
    shrinkage: float = Field(
        10, ge=0, le=10_000, description="Higher values put less trust in items that few people liked."
    )

    def needs_ratings(self) -> bool:
        return True


class RerankSpec(RecommenderSpec, name="rerank"):
    """Another recommender's best items, reordered for diversity, novelty or serendipity."""

    label = "Re-ranked"

    base: Annotated[Key, Pick("recommender")] = Field(description="The recommender to reorder.")
    goal: Literal["diversity", "novelty", "serendipity"]
    weight: float = Field(0.5, ge=0, le=1, description="0 keeps the base's order; 1 follows the goal alone.")
    candidates: int = Field(100, ge=1, le=1_000, description="How many of the base's items to choose from.")

    def builds_on(self) -> list[str]:
        return [self.base]

    def needs_ratings(self) -> bool:
        return self.goal == "serendipity"
