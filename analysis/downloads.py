"""Serving a report's stored files."""

from django.core.files.storage import default_storage
from django.http import FileResponse, Http404

from core.files.stored_files import Files

# A report needs its own styles and embedded charts, and nothing else.
REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"


def stored_file(files: Files, name: str, file_name: str, as_attachment: bool) -> FileResponse:
    """Serve the file called `name` among `files`, which the browser saves as `file_name`."""
    stored = dict(files).get(name)
    if stored is None or not default_storage.exists(stored):
        raise Http404
    response = FileResponse(default_storage.open(stored), as_attachment=as_attachment, filename=file_name)
    response["Content-Security-Policy"] = REPORT_POLICY
    return response
