"""What each column of an items or ratings table is taken to be."""

import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from catalogues.importing import movielens
from catalogues.importing.files import MAX_FILE_BYTES
from catalogues.importing.settings import ITEM_ROLES, RATING_ROLES, Settings
from core.errors import InputError
from core.files import archives
from core.files.archives import Member
from core.schema.specs import suggestion
from core.tables import Sheet, cells, plain
from core.tables.table import without_remark

_SAMPLE_ROWS = 200
_PREVIEW_BYTES = 2**20
_SHOWN_FACTS = 3
_LONGEST_FACT = 120

_THINGS = ("item", "movie", "film", "book", "product", "song", "track", "artist", "game", "article", "recipe")
_IDS = (*(f"{thing}id" for thing in _THINGS), "id", "isbn", "asin", "sku")
COUNTS = ("count", "plays", "playcount", "clicks", "click", "views", "purchases", "quantity", "weight")
YEARS = ("year", "releaseyear", "publicationyear", "originalpublicationyear", "yearofpublication")
_TAGS = ("genres", "genre", "tags", "tag", "categories", "category", "keywords", "topics")
# For each role, the headings that suggest it, the likeliest first.
_ITEM_HEADINGS = {
    "id": _IDS,
    "title": (
        "title",
        *(f"{thing}{word}" for word in ("title", "name") for thing in _THINGS),
        "name",
        *_THINGS,
    ),
    "description": ("description", "summary", "overview", "plot", "synopsis", "abstract"),
    "picture": (
        *(f"{word}{end}" for word in ("picture", "image", "poster", "cover", "photo") for end in ("", "url")),
        *("imageurll", "imageurlm", "imagefile", "picturefile", "thumbnail", "img"),
    ),
}
_RATING_HEADINGS = {
    "user": (
        "userid",
        "user",
        "uid",
        "customerid",
        "customer",
        "visitorid",
        "reviewerid",
        "username",
        "person",
    ),
    "item": (*_IDS[: len(_THINGS)], "isbn", "asin", "sku", "iid", *_THINGS),
    "rating": ("rating", "bookrating", "score", "stars", "overall", "value", "liked", *COUNTS),
    "time": ("timestamp", "time", "date", "datetime", "ratedat", "createdat", "unixreviewtime"),
}


@dataclass
class Column:
    number: int
    heading: str
    samples: list[str]
    role: str = ""

    @property
    def name(self) -> str:
        return plain(without_remark(self.heading))

    @property
    def is_an_id(self) -> bool:
        return self.name in _IDS or bool(re.search(r"(?i:(^|[\W_])id$|isbn)|[a-z]I[dD]$", self.heading))

    @property
    def examples(self) -> list[str]:
        return [text[:80] for text in dict.fromkeys(self.samples)][:3]


@dataclass(frozen=True)
class Understood:
    sheet: Sheet
    columns: list[Column]

    def of(self, role: str) -> Column | None:
        return next((column for column in self.columns if column.role == role), None)

    @property
    def has_counts(self) -> bool:
        """Whether these ratings look like implicit feedback."""
        return (column := self.of("rating")) is None or column.name in COUNTS

    def place(self, role: str) -> int | None:
        return column.number - 1 if (column := self.of(role)) else None

    def check(self, needed: tuple[str, ...], single: tuple[str, ...], flag: str) -> None:
        for role in (*needed, *single):
            found = [column.heading for column in self.columns if column.role == role]
            if len(found) > 1:
                raise self.sheet.header_error(f"only one column can be the {role}, not {' and '.join(found)}")
            if not found and role in needed:
                headings = ", ".join(column.heading for column in self.columns[:12])
                raise self.sheet.header_error(
                    f"no column was recognised as the {role} among {headings}; "
                    f"choose it in the preview or with {flag} HEADING={role}, or add one to the file"
                )


def _content(member: Member, is_preview: bool) -> bytes:
    if is_preview and member.size > _PREVIEW_BYTES:
        start = member.read(MAX_FILE_BYTES, only=_PREVIEW_BYTES)
        if not archives.is_zip(start):
            end = max(start.rfind(b"\n"), start.rfind(b"\r")) + 1
            return start[: end + (start[end : end + 1] == b"\0")] or start  # UTF-16 has a second byte
    return member.read(MAX_FILE_BYTES)


def _open(member: Member, known: list[str], has_header: bool | None, is_preview: bool) -> Understood:
    known = [name for name in known if name not in _THINGS[1:]]  # "book" or "film" may well be data
    content, layout = _content(member, is_preview), movielens.HEADERLESS.get(member.file_name.lower())
    sheet = Sheet(content, member.name, known, has_header)
    if (
        layout
        and layout.separator.encode() in content[:200]
        and not (sheet.has_header and not sheet.is_header_guessed)
    ):
        sheet = Sheet(content, member.name, known, False, layout.separator)
    if layout and not sheet.has_header and len(sheet.headings) == len(layout.roles):
        sheet.headings, sheet.is_header_guessed = list(layout.roles), False
        sheet.warnings[:] = [text for text in sheet.warnings if "Windows-1252" not in text]  # as published
    else:
        layout = None
    rows: list[list[str]] = []
    with suppress(InputError):  # the import itself reports a faulty row
        rows.extend(row for _, row in islice(sheet.rows(1), _SAMPLE_ROWS))
    columns = [
        Column(place + 1, heading, [text for row in rows if (text := row[place].strip())])
        for place, heading in enumerate(sheet.headings)
    ]
    if layout:
        for column in columns:
            column.role = layout.roles[column.heading]
    return Understood(sheet, columns)


def _correct(table: Understood, corrections: dict[str, str], roles: dict[str, str]) -> None:
    for name, role in corrections.items():
        if role not in roles:
            raise InputError(
                f"{role!r} is not a role for a column of {table.sheet.name}; {suggestion(role, roles)}"
            )
        found = [c for c in table.columns if str(c.number) == name]
        found = found or [c for c in table.columns if plain(c.heading) == plain(name)]
        if len(found) != 1:
            advice = "give its number" if found else suggestion(name, table.sheet.headings)
            raise InputError(
                f"{table.sheet.name} has {len(found) or 'no'} column(s) called {name!r}; {advice}"
            )
        found[0].role = role


def _by_heading(table: Understood, role: str, headings: tuple[str, ...]) -> None:
    free = {column.name: column for column in reversed(table.columns) if not column.role}
    if not table.of(role) and (name := next((each for each in headings if each in free), None)):
        free[name].role = role


def _by_position(table: Understood, roles: tuple[str, ...]) -> None:
    missing = [role for role in roles if not table.of(role)]
    free = (column for column in table.columns if not column.role and column.name not in (*YEARS, *_TAGS))
    guessed = list(zip(missing, free, strict=False))
    for role, column in guessed:
        column.role = role
    if guessed:
        why = "Some headings were not recognised" if table.sheet.has_header else "It has no header"
        taken = ", ".join(f"{column.heading} as the {role}" for role, column in guessed)
        table.sheet.warnings.append(f"{table.sheet.name}: {why}, so the order of columns decided: {taken}.")


def understand(
    items_file: Member, ratings_file: Member | None, settings: Settings, is_preview: bool = False
) -> tuple[Understood, Understood | None]:
    known = [*(name for names in _ITEM_HEADINGS.values() for name in names), *YEARS, *_TAGS]
    items = _open(items_file, known, settings.items_header, is_preview)
    _correct(items, settings.item_columns, ITEM_ROLES)
    ratings = None
    if ratings_file:
        known = [name for names in _RATING_HEADINGS.values() for name in names]
        ratings = _open(ratings_file, known, settings.ratings_header, is_preview)
        ids = {text for column in items.columns for text in column.samples}
        if ratings.sheet.is_header_guessed and ids.intersection(ratings.sheet.headings):
            ratings = _open(ratings_file, known, False, is_preview)
        _correct(ratings, settings.rating_columns, RATING_ROLES)
        _guess_ratings(ratings, items)
        # Of several ids, the one that the ratings use is the item's.
        if (used := ratings.of("item")) and ratings.sheet.has_header and used.name not in _THINGS:
            _by_heading(items, "id", (used.name,))
    _guess_items(items)
    return items, ratings


def _guess_ratings(table: Understood, items: Understood) -> None:
    if own_id := items.of("id"):
        _by_heading(table, "item", (own_id.name,) if own_id.name != "id" and items.sheet.has_header else ())
    for role, headings in _RATING_HEADINGS.items():
        _by_heading(table, role, headings)
    _by_heading(table, "rating", tuple(c.name for c in table.columns if c.name.endswith(("rating", "stars"))))
    is_named = table.sheet.has_header and not table.sheet.is_header_guessed
    if not is_named:
        for column in table.columns[2:]:
            is_time = column.samples and all(
                len(text) >= 8 and not _is_rating(text) for text in column.samples
            )
            if is_time and not column.role and not table.of("time"):
                column.role = "time"
    _by_position(table, ("user", "item") if is_named else ("user", "item", "rating"))
    unused = [column for column in table.columns if not column.role]
    for column in unused:
        column.role = "ignore"
    if left := [column.heading for column in unused if column.samples]:
        effect = "" if table.of("rating") else " None was taken for a rating, so every row counts as a like."
        table.sheet.warnings.append(
            f"{table.sheet.name}: the column(s) {', '.join(left)} were left out.{effect}"
        )


def _is_rating(text: str) -> bool:
    value = cells.number(text)
    return value is not None and abs(value) < 10_000


def _guess_items(table: Understood) -> None:
    for role, headings in _ITEM_HEADINGS.items():
        _by_heading(table, role, headings)
    _by_heading(table, "id", tuple(column.name for column in table.columns if column.is_an_id))
    first = table.columns[0]
    could_be_id = not first.role and len(set(first.samples)) == len(first.samples)
    if table.of("id") or could_be_id or not table.sheet.has_header:
        _by_position(table, ("id", "title"))
    shown = 0
    for column in table.columns:
        if not column.role:
            column.role = _attribute_role(column, may_show=shown < _SHOWN_FACTS)
            shown += column.role == "fact" and column.name not in YEARS


def _attribute_role(column: Column, may_show: bool) -> str:
    texts = [text for text in column.samples if not cells.is_missing(text)]
    if column.name in YEARS:
        return "fact"
    if column.name in _TAGS or (
        texts and sum("|" in t or t.startswith(('["', "['")) for t in texts) > len(texts) / 4
    ):
        return "tags"
    is_plain = texts and not any(len(text) > _LONGEST_FACT or "://" in text for text in texts)
    is_number = sum(cells.amount(text.strip("$€£% ")) is not None for text in texts) > len(texts) / 2
    is_technical = column.is_an_id or column.name.endswith(("title", "code"))
    return "fact" if may_show and is_plain and not is_number and not is_technical else "hidden"
