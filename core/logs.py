"""Log lines that hold no token, personal link or answer."""

import json
import logging
import traceback
from datetime import UTC, datetime
from typing import Any

from django.core.exceptions import DisallowedHost
from django.db import InterfaceError, OperationalError

# Any other exception's message may quote what a tester sent.
_SAFE_ERRORS = (OperationalError, InterfaceError, OSError, MemoryError, ImportError)
_FIELDS = ("status_code", "milliseconds", "job", "kind")
_ADVICE = "Check STUDYPLATFORM_PUBLIC_URL, and that the proxy passes on the Host header."
_OTHER_HOST = f"A request named another host than ours. {_ADVICE}"
_OTHER_ORIGIN = f"A form was refused, because its page had another address than ours. {_ADVICE}"


def route_of(request: Any) -> str:
    """Return a request's route, with the names of its parameters and never their values."""
    match = getattr(request, "resolver_match", None)
    return f"/{match.route}" if match else "(no route)"


class Formatter(logging.Formatter):
    def __init__(self, as_json: bool = False, with_causes: bool = False) -> None:
        super().__init__()
        self._as_json, self._with_causes = as_json, with_causes

    def _describe(self, error: BaseException) -> str:
        is_from_service = type(error).__module__.startswith(("redis", "kombu", "botocore"))
        if isinstance(error, _SAFE_ERRORS) or is_from_service or self._with_causes:
            return f"{type(error).__name__}: {error}"
        return type(error).__name__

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
            line["error"] = self._describe(error)
            line["traceback"] = "".join(traceback.format_tb(error.__traceback__))
        if self._as_json:
            return json.dumps(line, default=str)
        time, level, logger, message, frames = (
            line.pop(name, "") for name in ("time", "level", "logger", "message", "traceback")
        )
        rest = "".join(f" {name}={value}" for name, value in line.items())
        text = f"{time} {level} {logger}: {message}{rest}"
        return f"{text}\nTraceback:\n{frames.rstrip()}" if frames else text
