"""Writing a document's figures as SVG and PNG."""

import io
import zipfile
from collections.abc import Collection

from django.utils.text import slugify

from analysis.document import pdf, printing
from analysis.document.fonts import Fonts
from analysis.document.model import Document


def _svgs_by_name(document: Document) -> dict[str, str]:
    return {
        f"{number:02}-{slugify(heading)[:50] or 'figure'}": figure.svg
        for number, (heading, figure) in enumerate(printing.with_headings(document, "figure"), start=1)
    }


def pngs(document: Document) -> list[bytes]:
    """Return each figure at 300 pixels an inch."""
    svgs = list(_svgs_by_name(document).values())
    if not svgs:
        return []
    pages = pdf.typeset("figures", Fonts("".join(svgs)), svgs, format="png", ppi=300)
    return pages if isinstance(pages, list) else [pages]


def archive(document: Document, formats: Collection[str], pngs: list[bytes]) -> bytes:
    """Return a ZIP file with each figure as SVG, as PNG or as both."""
    svgs, file = _svgs_by_name(document), io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as zipped:
        if "svg" in formats:
            for name, svg in svgs.items():
                zipped.writestr(f"{name}.svg", svg)
        if "png" in formats:
            for name, png in zip(svgs, pngs, strict=True):
                zipped.writestr(f"{name}.png", png)
    return file.getvalue()
