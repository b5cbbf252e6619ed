"""What a researcher can say about their files. Whatever they leave out is guessed, and reported."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from core.tables.dates import DateOrder

ITEM_ROLES = {
    "id": "The item's id",
    "title": "Title",
    "description": "Description",
    "picture": "Picture: address or file name",
    "tags": "Tags: a list, such as genres",
    "flag": "Yes or no: the heading is a genre",
    "fact": "A fact that testers see",
    "hidden": "A fact for rules only",
    "ignore": "Leave out",
}
RATING_ROLES = {
    "user": "The user's id",
    "item": "The item's id",
    "rating": "Rating, or count of uses",
    "time": "Time",
    "ignore": "Leave out",
}


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    item_columns: dict[str, str] = {}
    """A role for each column that is named, by its heading or its number from 1."""
    rating_columns: dict[str, str] = {}
    items_header: bool | None = None
    ratings_header: bool | None = None
    feedback: Literal["auto", "explicit", "implicit"] = "auto"
    zeros: Literal["auto", "rating", "unrated"] = "auto"
    date_order: DateOrder = "auto"
    ignore_leading_zeros: bool = False
    credit: str = ""
