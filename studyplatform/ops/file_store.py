"""Reads STUDYPLATFORM_FILES, which says where uploads and results are stored."""

import importlib.util
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from core.errors import InputError


def read(environment: Mapping[str, str]) -> dict[str, Any]:
    """Return Django's storage setting. boto3 finds the endpoint and credentials in AWS_ variables."""
    location = environment.get("STUDYPLATFORM_FILES", "")
    if location.startswith("s3://") and (parts := urlsplit(location)).hostname:
        if importlib.util.find_spec("storages") is None:
            raise InputError('Files on S3 need an extra. In the source folder, run: pip install ".[s3]"')
        options = {
            "bucket_name": parts.hostname,
            "location": parts.path.strip("/"),
            "file_overwrite": False,
            "max_memory_size": 2**24,
        }
        return {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}
    if location and not Path(location).is_absolute():
        raise InputError(
            "STUDYPLATFORM_FILES must be a folder's whole path, or look like s3://BUCKET/PREFIX."
        )
    return {
        "BACKEND": "django.core.files.storage.FileSystemStorage",
        "OPTIONS": {"location": location} if location else {},
    }
