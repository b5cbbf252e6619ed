"""Where an installation keeps everything that it stores."""

import os
import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

from core.errors import InputError


def prepare() -> tuple[Path, str]:
    """Make the data directory if need be. Return it and the secret key, kept there unless one is given."""
    named = os.environ.get("STUDYPLATFORM_DATA_DIR")
    folder = Path(named).expanduser().resolve() if named else user_data_path("studyplatform", False)
    key_file, given = folder / "secret_key", os.environ.get("STUDYPLATFORM_SECRET_KEY", "").strip()
    if given and (len(given) < 50 or len(set(given)) < 10):
        raise InputError(
            "STUDYPLATFORM_SECRET_KEY needs 50 random characters or more. `openssl rand -hex 32` makes one."
        )
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if given:
            return folder, given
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
