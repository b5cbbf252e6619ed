"""Receiving a large upload without leaving it on disk if the process is killed."""

import tempfile
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler, TemporaryFileUploadHandler


class UnnamedFileUploadHandler(TemporaryFileUploadHandler):
    """Spools to a file without a name. Django's own has one, and so outlives its process."""

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        FileUploadHandler.new_file(self, *args, **kwargs)
        unnamed = tempfile.TemporaryFile()  # noqa: SIM115 - Django closes it when the request ends
        self.file = UploadedFile(unnamed, self.file_name, self.content_type, 0, self.charset)  # type: ignore[assignment]

    def upload_interrupted(self) -> None:
        if hasattr(self, "file"):
            self.file.close()
