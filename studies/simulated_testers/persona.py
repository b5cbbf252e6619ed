"""The character of one simulated tester."""

import math
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import TypeVar

from catalogues.models import Item
from studies.simulated_testers.effects import Effect

T = TypeVar("T")

_SHARE_OF_ITEMS_KNOWN = 0.45


class Persona:
    """One simulated tester's tastes and tendencies, all drawn from their seed."""

    def __init__(self, seed: int, effects: Sequence[Effect]) -> None:
        self.rng = random.Random(seed)
        self.effects = effects
        self._traits = defaultdict[str, float](self.rng.gauss)
        self.felt = defaultdict[str, list[float]](list)
        """The tendency behind each construct's answers so far, for comments to follow."""

    def shift(self, outcome: str, levels: Mapping[str, str]) -> float:
        """Return the size of the effects that are planted on an outcome at these levels."""
        return sum(e.size for e in self.effects if e.outcome == outcome and levels.get(e.factor) == e.level)

    def tendency(self, outcome: str, levels: Mapping[str, str]) -> float:
        """Draw a standard normal value, half of whose variance is the person's, plus any planted effect."""
        return (self._traits[outcome] + self.rng.gauss()) / math.sqrt(2) + self.shift(outcome, levels)

    def liking(self, item: Item) -> float:
        """Return how much the tester likes an item, from their taste for its tags and for the item itself."""
        tags = tags_of(item)
        taste = fmean(self._traits[f"tag {tag}"] for tag in tags) if tags else 0
        return taste + 0.5 * self._traits[f"item {item.key}"]

    def known_among(self, offered: Sequence[T], fewest: int) -> list[T]:
        """Draw those of the offered items that the tester knows well enough to rate."""
        known = sum(self.rng.random() < _SHARE_OF_ITEMS_KNOWN for _ in offered)
        return self.rng.sample(offered, max(min(fewest, len(offered)), known))

    def seconds(self, typical: float, tendency: float | None = None) -> float:
        """Draw a log-normal time around `typical`."""
        return typical * math.exp(0.45 * (self.rng.gauss() if tendency is None else tendency))


def tags_of(item: Item) -> list[str]:
    """Return the values of the item's attributes that are lists, such as its genres."""
    return [tag for value in item.attributes.values() if isinstance(value, list) for tag in value]


def stars_for(liking: float, scale: str = "stars") -> int:
    """Turn a liking into 1 to 5 stars. On the scale of likes, a yes is 5 and a no is 1."""
    stars = min(5, max(1, round(3.5 + 1.2 * liking)))
    if scale == "stars":
        return stars
    return 5 if stars > 3 else 1
