"""The themes that a machine suggests, as plain values that can be stored."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

METHODS = {"words": "TF-IDF and NMF", "embeddings": "sentence embeddings and k-means"}
MOST_THEMES = 30
WEAK_SILHOUETTE = 0.25


class Passage(NamedTuple):
    comment: str
    start: int
    end: int


@dataclass(frozen=True)
class SuggestedTheme:
    name: str
    words: list[str]
    passages: list[Passage]
    """The most typical first."""


@dataclass(frozen=True)
class Separation:
    """How distinct themes are: their silhouette, and the mean cosine distance within and between them."""

    silhouette: float
    within: float
    between: float

    @property
    def is_weak(self) -> bool:
        return self.silhouette < WEAK_SILHOUETTE


@dataclass(frozen=True)
class Suggestions:
    method: str
    language: str
    comments: list[str]
    set_aside: list[str]
    themes: list[SuggestedTheme] = field(default_factory=list)
    separation: Separation | None = None
    similar: dict[str, list[str]] = field(default_factory=dict)
    """Each comment's nearest others."""
    reason: str = ""
    """Why there are no themes, if there are none."""

    @property
    def method_title(self) -> str:
        return METHODS[self.method]

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Suggestions":
        themes = [
            SuggestedTheme(t["name"], t["words"], [Passage(*each) for each in t["passages"]])
            for t in data["themes"]
        ]
        separation = data["separation"] and Separation(**data["separation"])
        return replace(cls(**data), themes=themes, separation=separation)
