"""Writing a document as PDF with Typst, which gets all text as JSON and so never reads it as markup."""

import json
import re
import shutil
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from typing import Any

import typst

from analysis.document import printing
from analysis.document.fonts import Fonts
from analysis.document.model import Document
from analysis.document.printing import Element, Span
from core.files import scratch

_LONGEST_WORD, _LONGEST_IN_A_CELL = 64, 24


def typeset(name: str, fonts: Fonts, data: Any, **options: Any) -> Any:
    """Run the Typst file of this name on `data`."""
    source: Any = (files(__package__) / f"{name}.typ").read_bytes()
    inputs = {"data": fonts.drawable(json.dumps(data, ensure_ascii=False))}
    with scratch.folder() as folder:  # Typst takes only whole folders of fonts
        for number, file in enumerate(fonts.files):
            shutil.copyfile(file, Path(folder, f"{number}{Path(file).suffix}"))
        return typst.compile(
            source, font_paths=[str(folder)], ignore_system_fonts=True, sys_inputs=inputs, **options
        )


def _breakable(text: str, longest: int) -> str:
    """Allow line breaks in long words, because an address would run off the page."""
    return re.sub(rf"([!-~]{{{longest}}})(?=[!-~])", "\\1\u200b", text)


def write(document: Document) -> bytes:
    elements = [asdict(element) for element in printing.elements(document)]
    for element in elements:
        for span in element["spans"]:
            span["text"] = _breakable(span["text"], _LONGEST_WORD)
        for cell in (cell for row in element["rows"] for cell in row):
            cell["text"] = _breakable(cell["text"], _LONGEST_IN_A_CELL)
    title = printing.visible(document.marked_title)
    data = {"title": title, "mark": printing.page_header(document), "blocks": elements}
    fonts = Fonts(json.dumps(data, ensure_ascii=False))
    if fonts.missing:  # say so under the title and subtitle
        elements.insert(2, asdict(Element("caution", [Span(fonts.notice())])))
    return typeset("report", fonts, data)
