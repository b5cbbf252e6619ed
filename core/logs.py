"""Log lines that hold no token, personal link or answer."""

import json
import logging
import traceback
from datetime import UTC, datetime
from typing import Any

from django.core.exceptions import DisallowedHost
from django.db import InterfaceError, OperationalError

# Any other exception's message may quote what a tester sent.
_ABOUT_THE_MACHINE = (OperationalError, InterfaceError, OSError, MemoryError, ImportError)
_FIELDS = ("status_code", "milliseconds", "job", "kind")
_ADVICE = "Check STUDYPLATFORM_PUBLIC_URL, and that the proxy passes on the Host header."
_OTHER_HOST = f"A request named another host than ours. {_ADVICE}"
_OTHER_ORIGIN = f"A form was refused, because its page had another address than ours. {_ADVICE}"


def route_of(request: Any) -> str:
    """With the names of its parts, and never their values."""
    match = getattr(request, "resolver_match", None)
    return f"/{match.route}" if match else "(no route)"


class Formatter(logging.Formatter):
    def __init__(self, as_json: bool = False, with_causes: bool = False) -> None:
        super().__init__()
        self._as_json, self._with_causes = as_json, with_causes

    def _error(self, error: BaseException) -> str:
        is_safe = isinstance(error, _ABOUT_THE_MACHINE) or type(error).__module__.startswith(
            ("redis", "kombu", "botocore")
        )
        return type(error).__name__ + f": {error}" * (is_safe or self._with_causes)

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
        }
        error = record.exc_info[1] if record.exc_info else None
        if isinstance(error, DisallowedHost):  # Django's advice is about a setting that we derive
            line["message"], error = _OTHER_HOST, None
        elif (request := getattr(record, "request", None)) is not None:
            # Django's own messages end in the path, which may be a personal link.
            line["message"] = str(record.msg).partition("%")[0].strip(" :(") or "A request failed"
            line |= {"method": request.method, "route": route_of(request)}
            if record.name == "django.security.csrf" and "Origin checking failed" in record.getMessage():
                line["message"] = _OTHER_ORIGIN
        elif error and record.name.startswith("celery.app"):  # it quotes the exception
            line["message"] = "A task failed"
        elif record.name == "celery.beat":  # the rest is a stack, for each task that it could not send
            line["message"] = line["message"].partition("\n")[0]
            error = None
        line |= {name: getattr(record, name) for name in _FIELDS if hasattr(record, name)}
        if error:
            line |= {
                "error": self._error(error),
                "traceback": "".join(traceback.format_tb(error.__traceback__)),
            }
        if self._as_json:
            return json.dumps(line, default=str)
        time, level, logger, message, frames = (
            line.pop(name, "") for name in ("time", "level", "logger", "message", "traceback")
        )
        rest = "".join(f" {name}={value}" for name, value in line.items())
        return f"{time} {level} {logger}: {message}{rest}" + f"\nTraceback:\n{frames}".rstrip() * bool(frames)
