"""Decide the role of each column in a table of items or ratings."""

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

_ITEM_WORDS = (
    "item",
    "movie",
    "film",
    "book",
    "product",
    "song",
    "track",
    "artist",
    "game",
    "article",
    "recipe",
)
_IDS = (*(f"{thing}id" for thing in _ITEM_WORDS), "id", "isbn", "asin", "sku")
COUNTS = ("count", "plays", "playcount", "clicks", "click", "views", "purchases", "quantity", "weight")
YEARS = ("year", "releaseyear", "publicationyear", "originalpublicationyear", "yearofpublication")
_TAGS = ("genres", "genre", "tags", "tag", "categories", "category", "keywords", "topics")
# For each role, the headings that suggest it, the likeliest first.
_ITEM_HEADINGS = {
    "id": _IDS,
    "title": (
        "title",
        *(f"{thing}{word}" for word in ("title", "name") for thing in _ITEM_WORDS),
        "name",
        *_ITEM_WORDS,
    ),
    "description": ("description", "summary", "overview", "plot", "synopsis", "abstract"),
    "picture": (
        *(f"{word}{end}" for word in ("picture", "image", "poster", "cover", "photo") for end in ("", "url")),
        *("imageurll", "imageurlm", "imagefile", "picturefile", "thumbnail", "img"),
    ),
}
_RATING_HEADINGS = {
    "user": (
        *("userid", "user", "uid", "customerid", "customer"),
        *("visitorid", "reviewerid", "username", "person"),
    ),
    "item": (*_IDS[: len(_ITEM_WORDS)], "isbn", "asin", "sku", "iid", *_ITEM_WORDS),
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
class ImportTable:
    """A table of items or ratings, with the role of each column."""

    sheet: Sheet
    columns: list[Column]

    def column_for(self, role: str) -> Column | None:
        return next((column for column in self.columns if column.role == role), None)

    @property
    def has_counts(self) -> bool:
        """Whether these ratings look like implicit feedback."""
        return (column := self.column_for("rating")) is None or column.name in COUNTS

    def position_of(self, role: str) -> int | None:
        return column.number - 1 if (column := self.column_for(role)) else None

    def check(self, needed: tuple[str, ...], single: tuple[str, ...], flag: str) -> None:
        """Refuse a table that lacks a `needed` role, or has a `needed` or `single` one twice."""
        for role in (*needed, *single):
            headings = [column.heading for column in self.columns if column.role == role]
            if len(headings) > 1:
                raise self.sheet.header_error(
                    f"only one column can be the {role}, not {' and '.join(headings)}"
                )
            if not headings and role in needed:
                candidates = ", ".join(column.heading for column in self.columns[:12])
                raise self.sheet.header_error(
                    f"no column was recognised as the {role} among {candidates}; "
                    f"choose it in the preview or with {flag} HEADING={role}, or add one to the file"
                )


def _content(member: Member, is_preview: bool) -> bytes:
    """Return the file's content, or for a preview only its first whole lines."""
    if is_preview and member.size > _PREVIEW_BYTES:
        start = member.read(MAX_FILE_BYTES, only=_PREVIEW_BYTES)
        if not archives.is_zip(start):
            end = max(start.rfind(b"\n"), start.rfind(b"\r")) + 1
            return start[: end + (start[end : end + 1] == b"\0")] or start  # UTF-16 has a second byte
    return member.read(MAX_FILE_BYTES)


def _open_table(member: Member, known: list[str], has_header: bool | None, is_preview: bool) -> ImportTable:
    known = [name for name in known if name not in _ITEM_WORDS[1:]]  # "book" or "film" may well be data
    content, layout = _content(member, is_preview), movielens.HEADERLESS.get(member.file_name.lower())
    sheet = Sheet(content, member.name, known, has_header)
    has_known_header = sheet.has_header and not sheet.is_header_guessed
    if layout and layout.separator.encode() in content[:200] and not has_known_header:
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
    return ImportTable(sheet, columns)


def _apply_corrections(table: ImportTable, corrections: dict[str, str], roles: dict[str, str]) -> None:
    for name, role in corrections.items():
        if role not in roles:
            raise InputError(
                f"{role!r} is not a role for a column of {table.sheet.name}; {suggestion(role, roles)}"
            )
        matches = [c for c in table.columns if str(c.number) == name]
        matches = matches or [c for c in table.columns if plain(c.heading) == plain(name)]
        if len(matches) != 1:
            advice = "give its number" if matches else suggestion(name, table.sheet.headings)
            raise InputError(
                f"{table.sheet.name} has {len(matches) or 'no'} column(s) called {name!r}; {advice}"
            )
        matches[0].role = role


def _assign_by_heading(table: ImportTable, role: str, headings: tuple[str, ...]) -> None:
    free = {column.name: column for column in reversed(table.columns) if not column.role}
    if not table.column_for(role) and (name := next((each for each in headings if each in free), None)):
        free[name].role = role


def _assign_by_position(table: ImportTable, roles: tuple[str, ...]) -> None:
    missing = [role for role in roles if not table.column_for(role)]
    free = (column for column in table.columns if not column.role and column.name not in (*YEARS, *_TAGS))
    guessed = list(zip(missing, free, strict=False))
    for role, column in guessed:
        column.role = role
    if guessed:
        why = "Some headings were not recognised" if table.sheet.has_header else "It has no header"
        taken = ", ".join(f"{column.heading} as the {role}" for role, column in guessed)
        table.sheet.warnings.append(f"{table.sheet.name}: {why}, so the order of columns decided: {taken}.")


def assign_roles(
    items_file: Member, ratings_file: Member | None, settings: Settings, is_preview: bool = False
) -> tuple[ImportTable, ImportTable | None]:
    """Open the tables, and give each column the role that the settings name or else a guessed one."""
    known = [*(name for names in _ITEM_HEADINGS.values() for name in names), *YEARS, *_TAGS]
    items = _open_table(items_file, known, settings.items_header, is_preview)
    _apply_corrections(items, settings.item_columns, ITEM_ROLES)
    ratings = None
    if ratings_file:
        known = [name for names in _RATING_HEADINGS.values() for name in names]
        ratings = _open_table(ratings_file, known, settings.ratings_header, is_preview)
        ids = {text for column in items.columns for text in column.samples}
        if ratings.sheet.is_header_guessed and ids.intersection(ratings.sheet.headings):
            ratings = _open_table(ratings_file, known, False, is_preview)
        _apply_corrections(ratings, settings.rating_columns, RATING_ROLES)
        _guess_ratings(ratings, items)
        # Of several ids, the one that the ratings use is the item's.
        if (used := ratings.column_for("item")) and ratings.sheet.has_header and used.name not in _ITEM_WORDS:
            _assign_by_heading(items, "id", (used.name,))
    _guess_items(items)
    return items, ratings


def _guess_ratings(table: ImportTable, items: ImportTable) -> None:
    if (id_column := items.column_for("id")) and id_column.name != "id" and items.sheet.has_header:
        _assign_by_heading(table, "item", (id_column.name,))
    for role, headings in _RATING_HEADINGS.items():
        _assign_by_heading(table, role, headings)
    _assign_by_heading(
        table, "rating", tuple(c.name for c in table.columns if c.name.endswith(("rating", "stars")))
    )
    is_named = table.sheet.has_header and not table.sheet.is_header_guessed
    if not is_named:
        for column in table.columns[2:]:
            are_times = all(len(text) >= 8 and not _is_rating(text) for text in column.samples)
            if column.samples and are_times and not column.role and not table.column_for("time"):
                column.role = "time"
    _assign_by_position(table, ("user", "item") if is_named else ("user", "item", "rating"))
    unused = [column for column in table.columns if not column.role]
    for column in unused:
        column.role = "ignore"
    if left := [column.heading for column in unused if column.samples]:
        effect = (
            ""
            if table.column_for("rating")
            else " None was taken for a rating, so every row counts as a like."
        )
        table.sheet.warnings.append(
            f"{table.sheet.name}: the column(s) {', '.join(left)} were left out.{effect}"
        )


def _is_rating(text: str) -> bool:
    value = cells.number(text)
    return value is not None and abs(value) < 10_000


def _guess_items(table: ImportTable) -> None:
    for role, headings in _ITEM_HEADINGS.items():
        _assign_by_heading(table, role, headings)
    _assign_by_heading(table, "id", tuple(column.name for column in table.columns if column.is_an_id))
    first = table.columns[0]
    could_be_id = not first.role and len(set(first.samples)) == len(first.samples)
    if table.column_for("id") or could_be_id or not table.sheet.has_header:
        _assign_by_position(table, ("id", "title"))
    shown = 0
    for column in table.columns:
        if not column.role:
            column.role = _attribute_role(column, may_show=shown < _SHOWN_FACTS)
            if column.role == "fact" and column.name not in YEARS:
                shown += 1


def _attribute_role(column: Column, may_show: bool) -> str:
    texts = [text for text in column.samples if not cells.is_missing(text)]
    if column.name in YEARS:
        return "fact"
    list_count = sum("|" in text or text.startswith(('["', "['")) for text in texts)
    if column.name in _TAGS or list_count > len(texts) / 4:
        return "tags"
    is_plain = texts and not any(len(text) > _LONGEST_FACT or "://" in text for text in texts)
    is_number = sum(cells.amount(text.strip("$€£% ")) is not None for text in texts) > len(texts) / 2
    is_technical = column.is_an_id or column.name.endswith(("title", "code"))
    return "fact" if may_show and is_plain and not is_number and not is_technical else "hidden"
