"""From report.html to the other formats."""

import zipfile
from collections.abc import Collection
from pathlib import Path

from django.utils.text import slugify

from analysis.document import blocks, latex, pdf, word


def convert(page: Path, formats: Collection[str]) -> list[Path]:
    document, folder, written = blocks.read(page.read_text("utf-8")), page.parent, []
    svgs, heading = dict[str, str](), ""
    for block in document.blocks:
        heading = block.runs[0].text if block.kind in ("h2", "h3") and block.runs else heading
        if block.kind == "figure":
            svgs[f"{len(svgs) + 1:02}-{slugify(heading)[:50] or 'figure'}"] = block.svg
    pngs = pdf.pngs(list(svgs.values())) if {"docx", "png"} & set(formats) else []
    if "pdf" in formats:
        written.append(folder / "report.pdf")
        written[-1].write_bytes(pdf.pdf(document))
    if "docx" in formats:
        written.append(folder / "report.docx")
        word.write(document, pngs, written[-1])
    if "latex" in formats:
        written.append(folder / "tables.tex")
        written[-1].write_text(latex.tables(document), encoding="utf-8")
    if {"svg", "png"} & set(formats):
        written.append(folder / "figures.zip")
        with zipfile.ZipFile(written[-1], "w", zipfile.ZIP_DEFLATED) as archive:
            for suffix, contents in (("svg", [each.encode() for each in svgs.values()]), ("png", pngs)):
                for name, content in zip(svgs, contents, strict=True) if suffix in formats else ():
                    archive.writestr(f"{name}.{suffix}", content)
    return written
