"""What is particular to MovieLens: the layouts without a header, and its way of writing titles."""

import re
from dataclasses import dataclass

from core.tables import plain

CREDIT = "MovieLens, collected by GroupLens Research (Harper and Konstan, 2015)"
SCALE = (0, 5)

_YEAR = re.compile(r"\((\d{4})\)$")
_ARTICLE_LAST = re.compile(r"^([^(]+), (The|An?|Les?|La|El|Il|Das|Der|Die)(?= \(|$)")
_GENRES_100K = (
    "Action|Adventure|Animation|Children's|Comedy|Crime|Documentary|Drama|Fantasy|Film-Noir|Horror|Musical|"
    "Mystery|Romance|Sci-Fi|Thriller|War|Western"
)


@dataclass(frozen=True)
class Layout:
    separator: str
    roles: dict[str, str]
    """Each column's heading and role, in order."""


_RATINGS = {"userId": "user", "movieId": "item", "rating": "rating", "timestamp": "time"}
_FILMS = {"movieId": "id", "title": "title"}
HEADERLESS = {
    "movies.dat": Layout("::", {**_FILMS, "genres": "tags"}),
    "ratings.dat": Layout("::", _RATINGS),
    "u.data": Layout("\t", _RATINGS),
    "u.item": Layout(
        "|",
        _FILMS
        | dict.fromkeys(("release date", "video release date", "IMDb address", "unknown"), "ignore")
        | dict.fromkeys(_GENRES_100K.split("|"), "flag"),
    ),
}


def has_its_headings(headings: list[str]) -> bool:
    return {"movieid", "title", "genres"} <= set(map(plain, headings))


def title_and_year(title: str) -> tuple[str, int | None]:
    year = _YEAR.search(title)
    return _ARTICLE_LAST.sub(r"\2 \1", title), int(year[1]) if year else None
