"""Making the report of a prepared table: its results, then its document, then its files."""

from collections.abc import Collection
from pathlib import Path

from analysis.document import outline, phrases
from analysis.document.files import write_report
from analysis.document.model import Document
from analysis.results.results_file import as_json
from analysis.uploaded import sections
from analysis.uploaded.prepared import Prepared
from analysis.uploaded.results import compute
from core.background.jobs import Progress


def write(data: Prepared, folder: Path, progress: Progress, formats: Collection[str] = ()) -> list[Path]:
    report = compute(data, progress)
    results = report.results
    origin = f" from {results.tool}" if results.tool else ""
    subtitle = f"Analysis of a table{origin} · {phrases.moment(results.made_at)}"
    document = Document(results.title, subtitle, outline.build(sections, report))
    return write_report(folder, document, as_json(results, joint_display=report.display), formats)
