"""The report as DOCX."""

import io
from pathlib import Path
from typing import Any

import docx
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.shared import Cm, Pt, RGBColor

from analysis.document.blocks import Block, Document

_STYLES = {
    "h1": "Title",
    "h2": "Heading 1",
    "h3": "Heading 2",
    "h4": "Heading 3",
    "item": "List Bullet",
    "quote": "Quote",
    "table": "Caption",
    "figure": "Caption",
}
_COLOURS = {"quiet": RGBColor(0x54, 0x5E, 0x6E), "caution": RGBColor(0x8A, 0x4B, 0x00)}


def _table(file: Any, block: Block) -> None:
    table = file.add_table(0, len(block.rows[0]), "Light Shading")
    # A column's share of the width follows its longest text, within limits.
    sizes = [
        min(max([8, *(len(row[at].text) for row in block.rows[1:] if len(row) == len(block.rows[0]))]), 40)
        + 2
        for at in range(len(block.rows[0]))
    ]
    for column, size in zip(table.columns, sizes, strict=True):
        column.width = Cm(17.5 * size / sum(sizes))
    for cells in block.rows:
        for place, cell in zip(made := table.add_row().cells, cells, strict=False):
            paragraph = (place.merge(made[-1]) if cell.span > 1 else place).paragraphs[0]
            paragraph.alignment = WD_ALIGN_PARAGRAPH.LEFT if cell.is_left else WD_ALIGN_PARAGRAPH.RIGHT
            if cells is block.rows[0]:
                paragraph.paragraph_format.keep_with_next = True
            run = paragraph.add_run(cell.text)
            run.font.size, run.bold = Pt(8), cells is block.rows[0]
    table.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))  # repeated on each page
    file.add_paragraph()


def write(document: Document, pngs: list[bytes], path: Path) -> None:
    file, pictures = docx.Document(), iter(pngs)
    file.core_properties.title = document.title[:255]
    file.core_properties.author = file.core_properties.comments = ""
    normal, [section] = file.styles["Normal"], file.sections
    normal.font.name, normal.font.size, normal.paragraph_format.space_after = "Calibri", Pt(10), Pt(4)
    section.left_margin = section.right_margin = Cm(2)
    section.header.paragraphs[0].add_run(document.mark).bold = True
    styles = {kind: file.styles[name].style_id for kind, name in _STYLES.items()}
    for block in document.blocks:
        if block.kind == "figure":
            file.add_picture(io.BytesIO(next(pictures)), width=Cm(16))
        paragraph = file.add_paragraph()
        paragraph._p.style = styles.get(block.kind)  # by its id, since looking a name up is slow
        for each in block.runs:
            run = paragraph.add_run(each.text)
            run.bold, run.italic = each.style == "bold" or None, each.style == "italic" or None
            if each.style == "small" or block.kind in _COLOURS:
                run.font.size, run.font.color.rgb = Pt(9), _COLOURS.get(block.kind, _COLOURS["quiet"])
        if block.kind == "table":
            paragraph.paragraph_format.keep_with_next = True
            _table(file, block)
    file.save(str(path))
