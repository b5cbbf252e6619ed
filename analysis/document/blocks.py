"""A report's page as a flat list of headings, paragraphs, tables and figures."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from lxml import html

_INLINE = {"strong": "bold", "em": "italic", "small": "small", "code": "small", "q": "quoted"}
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass
class Run:
    text: str
    style: str = ""


@dataclass
class Cell:
    text: str
    span: int = 1
    is_left: bool = False


@dataclass
class Block:
    kind: str
    """h1 to h4, p, quiet, caution, item, quote, table or figure. The runs of the last two are a caption."""
    runs: list[Run]
    rows: list[list[Cell]] = field(default_factory=list)
    svg: str = ""

    @property
    def text(self) -> str:
        return "".join(run.text for run in self.runs)


@dataclass
class Document:
    title: str
    mark: str
    """What must stand on every page, if the data is simulated or a pilot's."""
    blocks: list[Block]


def visible(text: str) -> str:
    """XML cannot hold control characters, so each becomes its picture, such as ␋."""
    return _CONTROLS.sub(lambda match: chr(0x2400 + ord(match[0])) if match[0] < " " else "\ufffd", text)


def _pieces(element: Any, style: str) -> Iterator[Run]:
    is_tag = "tag" in element.classes
    own = (
        "small"
        if is_tag or (element.tag == "span" and "quiet" in element.classes)
        else _INLINE.get(element.tag, style)
    )
    opening, closing = "“”" if element.tag == "q" else "[]" if is_tag else ("", "")
    yield Run(opening + (element.text or ""), own)
    for child in element:
        yield from _pieces(child, own)
        yield Run(child.tail or "", own)
    yield Run(closing, own)


def _runs(element: Any) -> list[Run]:
    """A quotation keeps its line breaks."""
    runs = [
        Run(
            run.text.replace("\r\n", "\n") if run.style == "quoted" else re.sub(r"[ \t\r\n]+", " ", run.text),
            run.style,
        )
        for run in _pieces(element, "")
        if run.text
    ]
    if runs:
        runs[0].text = runs[0].text.lstrip()
        runs[-1].text = runs[-1].text.rstrip()
    return runs


def _cell(element: Any) -> Cell:
    is_left = element.getprevious() is None or "note" in element.classes
    return Cell(" ".join(element.text_content().split()), int(element.get("colspan", 1)), is_left)


def _blocks(element: Any) -> Iterator[Block]:
    for child in element:
        if child.tag in ("h1", "h2", "h3", "h4"):
            yield Block(child.tag, _runs(child))
        elif child.tag in ("p", "li", "blockquote"):
            plain = {"p": "p", "li": "item", "blockquote": "quote"}[child.tag]
            block = Block(
                next((name for name in ("caution", "quiet") if name in child.classes), plain), _runs(child)
            )
            yield from [block] * bool(block.text)
        elif child.tag == "table":
            yield Block(
                "table", _runs(child.find("caption")), [list(map(_cell, row)) for row in child.iter("tr")]
            )
        elif child.tag == "figure":
            svg = base64.b64decode(child.find("img").get("src").partition(",")[2]).decode()
            yield Block("figure", _runs(child.find("figcaption")), svg=svg)
        elif child.tag not in ("nav", "summary"):
            yield from _blocks(child)


def read(page: str) -> Document:
    root = html.document_fromstring(visible(page), html.HTMLParser(huge_tree=True))
    mark = root.find(".//header")
    return Document(
        root.findtext(".//title"),
        "" if mark is None else mark.text_content().strip(),
        list(_blocks(root.find(".//main"))),
    )
