"""The data directory, where an installation keeps everything that it stores."""

import os
import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

from core.errors import InputError


def prepare() -> tuple[Path, str]:
    """Create the data directory if need be, and return its path and the secret key.

    The key comes from the environment, or else from a file that is written on the first start.
    """
    configured_path = os.environ.get("STUDYPLATFORM_DATA_DIR")
    folder = (
        Path(configured_path).expanduser().resolve()
        if configured_path
        else user_data_path("studyplatform", False)
    )
    key_file = folder / "secret_key"
    configured_key = os.environ.get("STUDYPLATFORM_SECRET_KEY", "").strip()
    if configured_key and (len(configured_key) < 50 or len(set(configured_key)) < 10):
        raise InputError(
            "STUDYPLATFORM_SECRET_KEY needs 50 random characters or more. `openssl rand -hex 32` makes one."
        )
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if configured_key:
            return folder, configured_key
        with FileLock(folder / "secret_key.lock"):
            if not key_file.exists() or not key_file.read_text("utf-8").strip():
                key_file.touch(mode=0o600)
                key_file.write_text(secrets.token_urlsafe(50), "utf-8")
            return folder, key_file.read_text("utf-8").strip()
    except OSError as error:
        raise InputError(
            f"The data directory {folder} cannot be used: {error.strerror}. "
            "Set STUDYPLATFORM_DATA_DIR to a folder that you can write to."
        ) from error
