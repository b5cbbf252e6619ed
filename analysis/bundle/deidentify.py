"""Taking out what could name a tester. No figure of a report depends on any of it."""

import hashlib
import json
import re
from collections.abc import Iterator

import pandas as pd

from analysis.material import Material

_DROPPED = re.compile(
    r"(started|finished|opens|closes|answered|shown|submitted)_at|([abc]_)?(profile|weights|search)|"
    r"result|wording|other_text|viewport_height|study|mode"
)
_ONLY_WHETHER = ("admitted_at", "viewport_width")


def tables(material: Material) -> Iterator[tuple[str, pd.DataFrame]]:
    """New ids keep the random order of the old, so that a seeded bootstrap draws the same people."""
    people = material.tables["participants"]["participant"]
    ids = {old: f"p{number:0{len(str(len(people)))}}" for number, old in enumerate(people, start=1)}
    written = [each for each in material.design.measures.values() if each.kind == "text"]
    for name, table in material.tables.items():
        changed = {"participant": table["participant"].map(ids)}
        if "visit" in table:
            pairs = zip(changed["participant"], table["visit"], strict=True)
            changed["visit"] = pd.Series(
                [f"{new}-{old.rpartition('-')[2]}" for new, old in pairs], table.index, object
            )
        for column in (each for each in _ONLY_WHETHER if each in table):
            changed[column] = pd.Series(
                [None if value is None else True for value in table[column]], table.index, object
            )
        for measure in (each for each in written if each.table == name):
            column, is_own = measure.name, table["step"].eq(measure.step)
            if name == "answers":
                column, is_own = "value", is_own & table["question"].eq(measure.name)
            changed[column] = changed.get(column, table[column]).where(~is_own, None)
        if "result" in table:  # a prototype may report anything as the item
            changed["chosen_item"] = table["chosen_item"].where(table["result"].isna(), None)
        factors = {each.key for each in material.design.factors if f"factor:{each.key}" not in table}
        kept = [each for each in table if each in factors or not _DROPPED.fullmatch(each)]
        yield name, table[kept].assign(**changed)


def lines(table: pd.DataFrame) -> Iterator[str]:
    """As JSON Lines, whose first line has the columns' names."""
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    yield encode(list(table)) + "\n"
    yield from (encode(row) + "\n" for row in table.itertuples(index=False, name=None))


def data_hash(material: Material) -> str:
    """The SHA-256 of the bundle's data files, one after the other."""
    digest = hashlib.sha256()
    for _, table in tables(material):
        for line in lines(table):
            digest.update(line.encode())
    return digest.hexdigest()
