"""Writing the edition of a report that a link serves."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from django.template.loader import render_to_string

from analysis.sharing import links, page


def write(folder: Path, context: dict[str, Any], offer: dict[str, Any], formats: Collection[str]) -> None:
    """`context` must come from the material that may leave. The PDF and DOCX have none of testers' words."""
    figures = render_to_string("analysis/report.html", context | {"is_shared": True})
    (folder / page.FIGURES).write_text(figures, encoding="utf-8")
    (folder / page.OFFER).write_text(json.dumps(offer), encoding="utf-8")
    if wanted := set(formats) & set(links.DOCUMENTS.values()):
        from analysis.document import conversion  # its libraries take a second to load

        (source := folder / "report.html").write_text(page.filled(figures, offer, []), encoding="utf-8")
        conversion.convert(source, wanted)
        source.unlink()
