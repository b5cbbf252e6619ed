"""How a study document describes a recommender. No Django."""

import re
from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from core.registry import Registry
from core.schema.specs import Key, Keyed, Line, Pick, Problem, Typed, WebAddress

# What an explanation's template may hold, besides an item's attributes.
PLACEHOLDER = re.compile(r"\{(\w+)\}")
INFLUENCE_PLACEHOLDERS = ("because", "shared")
PLACEHOLDERS = (*INFLUENCE_PLACEHOLDERS, "title", "raters", "users")


class RecommenderSpec(Typed, Keyed):
    """What makes the lists that testers choose from."""

    registry = Registry("recommender")

    learns_from: ClassVar[str] = ""
    """The ratings that the catalogue must have: `any`, `explicit`, or none."""
    traces_ratings: ClassVar[bool] = False
    """Whether it can say what each rating adds to an item's score."""
    takes_uploads: ClassVar[bool] = False

    def builds_on(self) -> list[str]:
        """Return the keys of the recommenders whose lists this one needs."""
        return []

    def needs_ratings(self) -> bool:
        """Tell whether its lists depend on what the tester has rated."""
        return False

    def reorders(self) -> str:
        """Return the key of the recommender whose items it only puts in another order, if any."""
        return ""

    def calls(self) -> str:
        """Return the address that it asks for lists, if any."""
        return ""

    def named_items(self) -> list[str]:
        return []

    def feedback_problem(self, feedback: str) -> str | None:
        """Return why it cannot work on a catalogue whose ratings are `explicit`, `implicit` or `none`."""
        if self.learns_from and feedback == "none":
            return "the catalogue has no ratings to learn from; content, random, fixed and http need none"
        if self.learns_from == "explicit" and feedback == "implicit":
            return "the catalogue's ratings are implicit, so there are no stars to predict; try implicit_mf"
        return None


class PersonalSpec(RecommenderSpec):
    """A recommender whose score is a sum of parts, one for each item that the tester rated."""

    learns_from = "any"
    traces_ratings = True

    def needs_ratings(self) -> bool:
        return True


class RandomSpec(RecommenderSpec, name="random"):
    """Items drawn by chance: the baseline that any recommender should beat."""

    label = "Random"


class PopularSpec(RecommenderSpec, name="popular"):
    """The items that most people rated, the same for every tester."""

    label = "Most rated"
    learns_from = "any"


class ItemKnnSpec(PersonalSpec, name="item_knn"):
    """Items liked by the people who liked what the tester likes."""

    label = "Item neighbours"
    shared_settings = "neighbours shrinkage"

    neighbours: int = Field(100, ge=1, le=1_000, description="How many close items to keep for each item.")
    shrinkage: float = Field(
        10, ge=0, le=10_000, description="Higher values put less trust in items that few people liked."
    )


class UserKnnSpec(PersonalSpec, name="user_knn"):
    """Items liked by the people whose likes are closest to the tester's."""

    label = "User neighbours"
    shared_settings = "neighbours"

    neighbours: int = Field(40, ge=1, le=1_000, description="How many close people to ask.")


class ContentSpec(PersonalSpec, name="content"):
    """Items whose tags, facts and words resemble those of what the tester likes. It needs no ratings."""

    label = "Similar content"
    learns_from = ""
    shared_settings = "word_weight"

    word_weight: float = Field(
        0.5, ge=0, le=1, description="The share of titles and descriptions; the rest is tags and facts."
    )


class EaseSpec(PersonalSpec, name="ease"):
    """A linear model that predicts each item's likes from those of the other items."""

    label = "EASE"
    shared_settings = "regularisation max_items"

    regularisation: float = Field(100, gt=0, le=1e7, description="Higher values give a smoother model.")
    max_items: int = Field(
        3_000, ge=2, le=10_000, description="Only this many of the most liked items are in the model."
    )


class ExplicitMfSpec(PersonalSpec, name="explicit_mf"):
    """Matrix factorisation that predicts the tester's stars."""

    label = "Matrix factorisation (ratings)"
    learns_from = "explicit"
    shared_settings = "factors regularisation iterations"

    factors: int = Field(
        32, ge=1, le=256, description="How many latent numbers describe each item and person."
    )
    regularisation: float = Field(12, gt=0, le=1e6, description="Higher values give a smoother model.")
    iterations: int = Field(8, ge=1, le=100, description="Rounds of alternating least squares.")


class ImplicitMfSpec(PersonalSpec, name="implicit_mf"):
    """Matrix factorisation that predicts what the tester would like, from likes or clicks."""

    label = "Matrix factorisation (likes)"
    shared_settings = "factors regularisation confidence iterations"

    factors: int = Field(
        64, ge=1, le=256, description="How many latent numbers describe each item and person."
    )
    regularisation: float = Field(10, gt=0, le=1e6, description="Higher values give a smoother model.")
    confidence: float = Field(1, ge=0, le=1_000, description="How much more a like weighs than its absence.")
    iterations: int = Field(8, ge=1, le=100, description="Rounds of alternating least squares.")


class FixedSpec(RecommenderSpec, name="fixed"):
    """Lists that you made elsewhere: one for everybody, or uploaded for each condition or person."""

    label = "Fixed lists"
    takes_uploads = True
    shared_settings = "items"

    items: list[Line] = Field(
        [], max_length=5_000, description="Item ids, best first, for testers who have no uploaded list."
    )

    def named_items(self) -> list[str]:
        return self.items

    def problems(self) -> Iterator[Problem]:
        if len(set(self.items)) < len(self.items):
            yield Problem(("items",), "an item is named twice")


class HttpSpec(RecommenderSpec, name="http"):
    """Your own service, which the server asks for each list."""

    label = "Web service"
    shared_settings = "timeout_seconds fallback"

    url: WebAddress = Field("", title="Address", description="The server's operator must allow its host.")
    timeout_seconds: float = Field(
        2, ge=0.05, le=20, title="Time-out in seconds", description="A slower reply counts as a failure."
    )
    fallback: Annotated[Line, Pick("recommender", optional=True)] = Field(
        "", description="What makes the list if the service fails. Empty means the most rated items."
    )

    def builds_on(self) -> list[str]:
        return [self.fallback] if self.fallback else []

    def calls(self) -> str:
        return self.url

    def problems(self) -> Iterator[Problem]:
        if not self.url:
            yield Problem(("url",), "the service has no address")


class RerankSpec(RecommenderSpec, name="rerank"):
    """Another recommender's best items, reordered for diversity, novelty or serendipity."""

    label = "Re-ranked"
    shared_settings = "base goal weight candidates"

    base: Annotated[Key, Pick("recommender")] = Field(description="The recommender to reorder.")
    goal: Literal["diversity", "novelty", "serendipity"] = Field(
        description="diversity: unlike each other. novelty: rated by few. serendipity: relevant, yet "
        "unlike what the tester rated."
    )
    weight: float = Field(0.5, ge=0, le=1, description="0 keeps the base's order; 1 follows the goal alone.")
    candidates: int = Field(100, ge=1, le=1_000, description="How many of the base's items to choose from.")

    def builds_on(self) -> list[str]:
        return [self.base]

    def reorders(self) -> str:
        return self.base

    def needs_ratings(self) -> bool:
        return self.goal == "serendipity"

    def feedback_problem(self, feedback: str) -> str | None:
        lacks_ratings = self.goal == "novelty" and feedback == "none"
        return "novelty is worked out from ratings, and the catalogue has none" if lacks_ratings else None
