"""Drawing the lists that a tester is shown."""

import random
import time
from dataclasses import dataclass

from catalogues.recommenders.base import Query
from studies.models import Impression, Judgement, Slate, Visit
from studies.versions import Published


@dataclass(frozen=True)
class Drawn:
    """A list that is not stored yet."""

    slate: Slate
    impressions: list[Impression]

    def store(self, visit: Visit) -> None:
        self.slate.visit = visit
        self.slate.save()
        Impression.objects.bulk_create(self.impressions)


def recommended(
    version: Published, visit: Visit, key: str, length: int, explain: bool, allow_repeats: bool
) -> Drawn:
    shown, ratings = _history(visit)
    query = Query(ratings, set() if allow_repeats else shown, length, _random(visit, 1).getrandbits(64))
    recommender, rows = version.recommender(key), version.catalogue.rows
    started = time.perf_counter()
    entries = recommender.recommend(query)
    slate = Slate(
        recommender=key,
        latency_ms=1000 * (time.perf_counter() - started),
        model=version.model_behind(key),
        profile=[[rows[item].key, stars] for item, stars in sorted(ratings.items())],
    )
    impressions = [
        Impression(
            slate=slate,
            rank=rank,
            item=rows[entry.item],
            score=None if entry.is_fallback else entry.score,
            explanation=recommender.explain(entry, query) if explain else "",
            is_fallback=entry.is_fallback,
        )
        for rank, entry in enumerate(entries, start=1)
    ]
    return Drawn(slate, impressions)


def well_known(version: Published, visit: Visit, length: int, pool: int, number: int) -> Drawn:
    """Items drawn by chance from the `pool` most rated, and from further down once those are used up."""
    shown, catalogue = _history(visit)[0], version.catalogue
    ranking = catalogue.data.most_rated[: pool + length + len(shown)].tolist()
    candidates = [item for item in ranking[:pool] if item not in shown]
    candidates += [item for item in ranking[pool:] if item not in shown][: max(0, length - len(candidates))]
    items = _random(visit, number).sample(candidates, min(length, len(candidates)))
    slate = Slate(number=number)
    return Drawn(
        slate, [Impression(slate=slate, rank=rank, item=catalogue.rows[i]) for rank, i in enumerate(items, 1)]
    )


def _history(visit: Visit) -> tuple[set[int], dict[int, float]]:
    """The items that this participant has been shown, and their stars for those that they rated."""
    rows = Impression.objects.filter(slate__visit__participant=visit.participant).values_list(
        "item__index", "judgements__kind", "judgements__value"
    )
    ratings = {item: stars for item, kind, stars in rows if kind == Judgement.Kind.RATING and stars}
    return {item for item, _, _ in rows}, ratings


def _random(visit: Visit, number: int) -> random.Random:
    return random.Random(f"{visit.participant.seed}/{visit.position}/{number}")
