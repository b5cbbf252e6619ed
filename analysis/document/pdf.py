"""PDF and PNG, through Typst. All text reaches it as JSON, so none is ever read as markup."""

import json
import re
import shutil
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from typing import Any

import typst

from analysis.document.blocks import Block, Document, Run
from analysis.document.fonts import Fonts
from core.files import scratch

_LONGEST_WORD, _LONGEST_IN_A_CELL = 64, 24


def _compile(name: str, fonts: Fonts, data: Any, **options: Any) -> Any:
    source: Any = (files(__package__) / f"{name}.typ").read_bytes()
    inputs = {"data": fonts.drawable(json.dumps(data, ensure_ascii=False))}
    with scratch.folder() as folder:  # Typst takes only whole folders of fonts
        for number, file in enumerate(fonts.files):
            shutil.copyfile(file, Path(folder, f"{number}{Path(file).suffix}"))
        return typst.compile(
            source, font_paths=[str(folder)], ignore_system_fonts=True, sys_inputs=inputs, **options
        )


def _breakable(text: str, longest: int) -> str:
    """A long address would run off the page."""
    return re.sub(rf"([!-~]{{{longest}}})(?=[!-~])", "\\1\u200b", text)


def pdf(document: Document) -> bytes:
    fonts = Fonts(json.dumps(asdict(document), ensure_ascii=False))
    notice = [Block("caution", [Run(fonts.notice())])] if fonts.missing else []
    blocks = [*document.blocks[:2], *notice, *document.blocks[2:]]
    data = asdict(Document(document.title, document.mark, blocks))
    for block in data["blocks"]:
        for run in block["runs"]:
            run["text"] = _breakable(run["text"], _LONGEST_WORD)
        for cell in (cell for row in block["rows"] for cell in row):
            cell["text"] = _breakable(cell["text"], _LONGEST_IN_A_CELL)
    return _compile("report", fonts, data)


def pngs(svgs: list[str]) -> list[bytes]:
    if not svgs:
        return []
    pages = _compile("figures", Fonts("".join(svgs)), svgs, format="png", ppi=300)
    return pages if isinstance(pages, list) else [pages]
