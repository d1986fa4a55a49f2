"""Errors as RFC 9457 problem documents, and the errors that only the HTTP service raises."""

from collections.abc import Iterable, Iterator
from http import HTTPStatus
from typing import TypeVar

import orjson

from rocserve.errors import LONGEST_KEY, MOST_FAULTS, Fault, Path, RequestError, echo, malformed, over_limit, pointer
from rocserve.schemas.statuses import Problem, ProblemFault
from rocserve.settings import Settings

MEDIA_TYPE = "application/problem+json"
RETRY_AFTER_SECONDS = 1

MAX_MESSAGE_LENGTH = 600
MAX_LIST_BYTES = 4096

Item = TypeVar("Item")


def document(error: RequestError) -> bytes:
    """The error as JSON, truncated to a few kilobytes."""
    faults = (
        ProblemFault(pointer=_pointer(fault.path), message=_clip(fault.message, MAX_MESSAGE_LENGTH))
        for fault in error.faults[:MOST_FAULTS]
    )
    errors = list(_as_many_as_fit(faults))
    problem = Problem(
        type="about:blank",
        title=HTTPStatus(error.status).phrase,
        status=error.status,
        detail=errors[0]["message"],
        code=error.code,
        errors=errors,
    )
    return orjson.dumps({**problem, **{name: _bounded(value) for name, value in error.extra.items()}})


def _pointer(path: Path) -> str:
    return pointer(tuple(_clip(str(step), LONGEST_KEY) for step in path))


def _clip(text: str, max_length: int) -> str:
    clipped = text if len(text) <= max_length else text[: max_length - 3] + "..."
    # A JSON request can hold half of a surrogate pair, which UTF-8 cannot encode.
    return clipped.encode(errors="replace").decode()


def _bounded(value: object) -> object:
    if isinstance(value, list | tuple):
        return list(_as_many_as_fit(map(_bounded, value)))
    return _clip(value, LONGEST_KEY) if isinstance(value, str) else value


def _as_many_as_fit(items: Iterable[Item]) -> Iterator[Item]:
    bytes_left = MAX_LIST_BYTES
    for item in items:
        yield item
        bytes_left -= len(orjson.dumps(item)) + 1
        if bytes_left <= 0:
            return


def _error(status: int, code: str, message: str) -> RequestError:
    return RequestError(status, code, [Fault((), message)])


def not_http() -> RequestError:
    return _error(
        400,
        "malformed_request",
        "This is not valid HTTP/1.1, or the URL or a header is longer than 16 KB. Check the scheme, the framing "
        "of the body, and that the URL is percent-encoded.",
    )


def not_found(path: str, known: Iterable[str]) -> RequestError:
    return _error(404, "not_found", f"There is nothing at {echo(path)}. POST to one of {', '.join(known)}.")


def wrong_method(method: str, allowed: str) -> RequestError:
    return _error(405, "method_not_allowed", f"This path does not take {echo(method)}. Use {allowed}.")


def not_acceptable(accept: str, offered: Iterable[str]) -> RequestError:
    return _error(406, "not_acceptable", f"Accept is {echo(accept)}. Ask for one of {', '.join(offered)}.")


def too_slow() -> RequestError:
    return _error(
        408,
        "too_slow",
        "The request stalled, or was slower than ROCSERVE_MIN_BYTES_PER_SECOND for "
        "ROCSERVE_CLIENT_TIMEOUT_SECONDS. Send it again without pauses, and check its Content-Length.",
    )


def too_large(settings: Settings, state: str) -> RequestError:
    remedy = "Send fewer rows or columns, or merge equal rows into `counts`."
    return settings.exceeded("max_body_bytes", (), f"The body has too many bytes {state}", remedy)


def too_much_time(settings: Settings) -> RequestError:
    remedy = "Ask for less at a time, such as fewer replicates, segments or models."
    return settings.exceeded("max_seconds", (), "The request took too many seconds of CPU time", remedy)


def too_much_memory() -> RequestError:
    return over_limit(
        (),
        "The request needs more memory than ROCSERVE_MEMORY_BUDGET_BYTES allows. Send fewer rows or columns, merge "
        "equal rows into `counts`, ask for fewer results, or raise the budget.",
    )


def unreadable() -> RequestError:
    return malformed("The body crashed the library that reads it, so it is probably damaged. Write the file again.")


def failed() -> RequestError:
    return _error(500, "internal_error", "This is a bug in the service. Report it with this response's X-Request-ID.")


def overloaded() -> RequestError:
    return _error(503, "overloaded", "The service is overloaded. Send the request again after Retry-After seconds.")


def shutting_down() -> RequestError:
    return _error(503, "shutting_down", "This instance is shutting down. Use another, or wait for Retry-After.")
