"""Writing a document as DOCX."""

import io
from typing import Any
from xml.sax.saxutils import escape

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Cm, Pt, RGBColor

from analysis.document import printing
from analysis.document.model import Document
from analysis.document.printing import Cell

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


def _row_xml(cells: list[Cell], widths: list[Cm], is_header: bool) -> str:
    """Return a row as WordprocessingML, which is many times quicker than setting each cell's properties."""
    # A header is bold, stays with the next row and is repeated on each page.
    parts = ["<w:trPr><w:tblHeader/></w:trPr>"] if is_header else []
    for at, cell in enumerate(cells):
        width = sum(each.twips for each in widths[at : at + cell.span])
        parts.append(
            f'<w:tc><w:tcPr><w:tcW w:type="dxa" w:w="{width}"/><w:gridSpan w:val="{cell.span}"/></w:tcPr>'
            f'<w:p><w:pPr><w:keepNext w:val="{is_header:d}"/>'
            f'<w:jc w:val="{"left" if cell.is_left else "right"}"/></w:pPr>'
            f'<w:r><w:rPr><w:b w:val="{is_header:d}"/><w:sz w:val="16"/></w:rPr>'
            f"<w:t>{escape(cell.text)}</w:t></w:r></w:p></w:tc>"
        )
    return f"<w:tr {nsdecls('w')}>{''.join(parts)}</w:tr>"


def _add_table(file: Any, rows: list[list[Cell]]) -> None:
    header, *body = rows
    table = file.add_table(0, len(header), "Light Shading")
    # A column's share of the width follows its longest text, within limits.
    full_rows = [row for row in body if len(row) == len(header)]
    longest = [max((len(row[at].text) for row in full_rows), default=0) for at in range(len(header))]
    sizes = [min(max(length, 8), 40) + 2 for length in longest]
    widths = [Cm(17.5 * size / sum(sizes)) for size in sizes]
    for column, width in zip(table.columns, widths, strict=True):
        column.width = width
    for row in rows:
        table._tbl.append(parse_xml(_row_xml(row, widths, is_header=row is header)))
    file.add_paragraph()


def write(document: Document, pngs: list[bytes]) -> bytes:
    """Return the DOCX file. `pngs` are the document's figures, in order."""
    file, pictures = docx.Document(), iter(pngs)
    file.core_properties.title = printing.visible(document.marked_title)[:255]
    file.core_properties.author = file.core_properties.comments = ""
    normal, [section] = file.styles["Normal"], file.sections
    normal.font.name, normal.font.size, normal.paragraph_format.space_after = "Calibri", Pt(10), Pt(4)
    section.left_margin = section.right_margin = Cm(2)
    section.header.paragraphs[0].add_run(printing.page_header(document)).bold = True
    styles = {kind: file.styles[name].style_id for kind, name in _STYLES.items()}
    for element in printing.elements(document):
        if element.kind == "figure":
            file.add_picture(io.BytesIO(next(pictures)), width=Cm(16))
        paragraph = file.add_paragraph()
        paragraph._p.style = styles.get(element.kind)  # by its id, since looking a name up is slow
        for span in element.spans:
            run = paragraph.add_run(span.text)
            if span.style == "bold":
                run.bold = True
            if span.style == "italic":
                run.italic = True
            if span.style == "small" or element.kind in _COLOURS:
                run.font.size, run.font.color.rgb = Pt(9), _COLOURS.get(element.kind, _COLOURS["quiet"])
        if element.kind == "table":
            paragraph.paragraph_format.keep_with_next = True
            _add_table(file, element.rows)
    content = io.BytesIO()
    file.save(content)
    return content.getvalue()
