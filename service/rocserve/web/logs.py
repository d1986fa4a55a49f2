"""The log: a JSON object per line, on standard output. Nothing in it comes from a body or a query string."""

import logging
import sys
import traceback
import warnings
from datetime import UTC, datetime
from typing import Any

import orjson


def write(level: str, event: str, **fields: object) -> None:
    # The `logging` module would add 10% to the time of a small request.
    line = {"time": datetime.now(UTC), "level": level, "event": event, **fields}
    sys.stdout.write(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z).decode())
    sys.stdout.flush()


def write_fault(request_id: str, error: BaseException) -> None:
    write("error", "fault", request_id=request_id, **describe(error))


def describe(error: BaseException) -> dict[str, object]:
    """An exception's type and stack. Its message is left out, because it may quote the caller's data."""
    frames = traceback.extract_tb(error.__traceback__, limit=-20)
    return {"exception": type(error).__name__, "stack": [f"{at.filename}:{at.lineno} {at.name}" for at in frames]}


def capture_warnings() -> None:
    """Logs Python's warnings without their messages, which may quote the caller's data."""

    def show(message: object, category: type[Warning], filename: str, lineno: int, *_: object) -> None:
        write("warning", "warning", category=category.__name__, place=f"{filename}:{lineno}")

    warnings.showwarning = show  # type: ignore[assignment]


class _Handler(logging.Handler):
    """Writes the libraries' `logging` records to the same log."""

    def emit(self, record: logging.LogRecord) -> None:
        # uvicorn's messages are about processes and ports. Another library's arguments might be a caller's data.
        message = record.getMessage() if record.name.startswith("uvicorn") else str(record.msg).partition("\n")[0]
        error = record.exc_info and record.exc_info[1]
        details = describe(error) if error else {}
        write(record.levelname.lower(), record.name.partition(".")[0], message=message, **details)


CONFIG: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"json": {"()": _Handler}},
    "root": {"handlers": ["json"], "level": "WARNING"},
    "loggers": {"uvicorn.error": {"level": "INFO"}},
}
