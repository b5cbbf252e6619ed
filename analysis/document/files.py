"""Writing a document to files, in the formats that were asked for."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from analysis.document import html, latex
from analysis.document.model import Document
from core.files.downloads import write_csv


def write_report(folder: Path, document: Document, results_json: str, formats: Collection[str]) -> list[Path]:
    """Write report.html, results.json and any further formats, and return their paths in that order."""
    page, results = folder / "report.html", folder / "results.json"
    page.write_text(html.page(document), encoding="utf-8")
    results.write_text(results_json, encoding="utf-8")
    return [page, results, *write_formats(folder, document, formats)]


def write_formats(folder: Path, document: Document, formats: Collection[str]) -> list[Path]:
    """Write each of the formats other than HTML."""
    if set(formats) <= {"html"}:
        return []
    from analysis.document import figures, pdf, word  # their libraries take a second to load

    contents = {}
    pngs = figures.pngs(document) if "docx" in formats or "png" in formats else []
    if "pdf" in formats:
        contents["report.pdf"] = pdf.write(document)
    if "docx" in formats:
        contents["report.docx"] = word.write(document, pngs)
    if "latex" in formats:
        contents["tables.tex"] = latex.write(document).encode()
    if "svg" in formats or "png" in formats:
        contents["figures.zip"] = figures.archive(document, formats, pngs)
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    return [folder / name for name in contents]


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> Path:
    """Write a CSV file that goes with a report, and return its path."""
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, header, rows)
    return path
