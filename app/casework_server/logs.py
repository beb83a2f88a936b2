"""Logs: one JSON object a line, on standard error.

Any exception's message may quote a token or case text, and so may a library's log line. So an exception
is logged as its type and frames, and a library's line is cut where its fixed wording ends.
"""

import logging
import re
from contextvars import ContextVar
from datetime import UTC, datetime
from traceback import walk_tb
from typing import Any

import msgspec

from casework.errors import SetupError, Unavailable
from casework_server.settings import Settings

request_id: ContextVar[bytes] = ContextVar("request_id", default=b"")

_PACKAGES = ("casework", "casework_migrations", "casework_schema", "casework_server", "casework_workers")
_WORDING = re.compile(r"[\w ,.%-]*")
_CODES = ("sqlstate", "sqlite_errorname", "errno")
_FRAMES = 40


def configure(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    level: int = getattr(logging, settings.log_level.upper())
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler], force=True)
    # Or a line that cannot be formatted would be printed with its arguments.
    logging.raiseExceptions = False
    for package in _PACKAGES:
        logging.getLogger(package).setLevel(level)


class JsonFormatter(logging.Formatter):
    """Further keys are given as `extra={"fields": {...}}`."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": _message(record),
            **getattr(record, "fields", {}),
        }
        if current := request_id.get():
            line["request_id"] = current.decode()
        if record.exc_info and record.exc_info[1]:
            line["errors"] = [_describe(error) for error in _with_causes(record.exc_info[1])]
        return msgspec.json.encode(line).decode()


def _message(record: logging.LogRecord) -> str:
    if not isinstance(record.msg, str):
        return type(record.msg).__name__
    if record.name.partition(".")[0] not in _PACKAGES:
        wording = _WORDING.match(record.msg)
        return wording[0].strip() if wording else ""
    if record.args and isinstance(record.args, tuple):
        return record.msg % tuple(map(_harmless, record.args))
    return record.msg


def _harmless(value: object) -> object:
    if isinstance(value, BaseException) and not isinstance(value, SetupError | Unavailable):
        return type(value).__name__
    return value


def _with_causes(error: BaseException) -> list[BaseException]:
    found = [error]
    for known in found:
        members = known.exceptions if isinstance(known, BaseExceptionGroup) else ()
        found += [new for new in (known.__cause__ or known.__context__, *members) if new and new not in found]
    return found


def _describe(error: BaseException) -> dict[str, Any]:
    frames = [
        f"{frame.f_globals.get('__name__')}:{line} {frame.f_code.co_qualname}"
        for frame, line in walk_tb(error.__traceback__)
    ]
    codes = {name: str(code) for name in _CODES if (code := getattr(error, name, None))}
    return {"type": type(error).__qualname__, **codes, "frames": frames[-_FRAMES:]}
