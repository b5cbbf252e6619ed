"""The export as one JSON Lines file for each table."""

import json
from datetime import datetime
from pathlib import Path

from analysis.data.dataset import Dataset
from analysis.exports import tables
from core.background.jobs import Progress

# JSON allows these inside a string, but many readers would end the line there.
_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def write(dataset: Dataset, folder: Path, progress: Progress) -> list[Path]:
    encode, paths = json.JSONEncoder(ensure_ascii=False, default=datetime.isoformat).encode, []
    for table in tables.with_progress(dataset, progress):
        paths.append(folder / f"{table.name}.jsonl")
        header = table.header
        with paths[-1].open("w", encoding="utf-8", newline="") as file:
            lines = (encode(dict(zip(header, row, strict=True))) for row in table.rows())
            file.writelines((line if line.isascii() else line.translate(_BREAKS)) + "\n" for line in lines)
    return paths
