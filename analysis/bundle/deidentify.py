"""Taking out what could name a tester or unlock a reward. No figure of a report depends on any of it."""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

import pandas as pd

from analysis.material import Material
from studies.protocol import parsing
from studies.protocol.document import Protocol

_DROPPED = re.compile(
    r".*_at|([abc]_)?(profile|weights|search)|result|wording|other_text|viewport_height|study|mode"
)
_ONLY_WHETHER = ("admitted_at", "viewport_width")
_ADDRESS = re.compile(r"https?://[^\s)>\]\"']+")


def tables(material: Material) -> Iterator[tuple[str, pd.DataFrame]]:
    """New ids keep the order of the old, which are random, so that a seeded bootstrap draws the same
    people."""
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
        kept = [
            each
            for each in table
            if each in _ONLY_WHETHER or each.startswith("factor:") or not _DROPPED.fullmatch(each)
        ]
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


def _without_secrets(value: Any, name: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _without_secrets(each, key) for key, each in value.items()}
    if isinstance(value, list):
        return [_without_secrets(each) for each in value]
    if value and name in ("completion_code", "code"):
        return "withheld"
    if isinstance(value, str) and _ADDRESS.fullmatch(value):
        parts = urlsplit(value)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}/withheld" + "?id={id}" * ("{id}" in value)
    return value


def protocol(original: Protocol) -> Protocol:
    """Without completion codes, and with only the host of each address, which may hold a token."""
    return parsing.parse(_without_secrets(original.model_dump()))
