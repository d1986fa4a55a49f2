"""Refusals as RFC 9457 problem documents, and the refusals that belong to HTTP itself."""

from collections.abc import Iterable, Iterator
from http import HTTPStatus
from typing import TypeVar

import orjson

from rocserve.refusal import LONGEST_KEY, MOST_FAULTS, Fault, Path, Refusal, echo, malformed, over_limit, pointer
from rocserve.schemas.statuses import Problem, ProblemFault
from rocserve.settings import Settings

MEDIA_TYPE = "application/problem+json"
RETRY_AFTER_SECONDS = 1

LONGEST_MESSAGE = 600
ROOM_FOR_A_LIST = 4096

Item = TypeVar("Item")


def document(refusal: Refusal) -> bytes:
    """A few kilobytes at most, whatever the refusal holds."""
    faults = (
        ProblemFault(pointer=_pointer(fault.path), message=_clip(fault.message, LONGEST_MESSAGE))
        for fault in refusal.faults[:MOST_FAULTS]
    )
    errors = list(_as_many_as_fit(faults))
    problem = Problem(
        type="about:blank",
        title=HTTPStatus(refusal.status).phrase,
        status=refusal.status,
        detail=errors[0]["message"],
        code=refusal.code,
        errors=errors,
    )
    return orjson.dumps({**problem, **{name: _bounded(value) for name, value in refusal.extra.items()}})


def _pointer(path: Path) -> str:
    return pointer(tuple(_clip(str(step), LONGEST_KEY) for step in path))


def _clip(text: str, longest: int) -> str:
    clipped = text if len(text) <= longest else text[: longest - 3] + "..."
    # JSON can bring in half of a surrogate pair, which UTF-8 cannot carry out.
    return clipped.encode(errors="replace").decode()


def _bounded(value: object) -> object:
    if isinstance(value, list | tuple):
        return list(_as_many_as_fit(map(_bounded, value)))
    return _clip(value, LONGEST_KEY) if isinstance(value, str) else value


def _as_many_as_fit(items: Iterable[Item]) -> Iterator[Item]:
    room = ROOM_FOR_A_LIST
    for item in items:
        yield item
        room -= len(orjson.dumps(item)) + 1
        if room <= 0:
            return


def _refusal(status: int, code: str, message: str) -> Refusal:
    return Refusal(status, code, [Fault((), message)])


def not_http() -> Refusal:
    return _refusal(
        400,
        "malformed_request",
        "This is not valid HTTP/1.1, or the URL or a header is longer than 16 KB. Check the scheme, the framing "
        "of the body, and that the URL is percent-encoded.",
    )


def not_found(path: str, known: Iterable[str]) -> Refusal:
    return _refusal(404, "not_found", f"There is nothing at {echo(path)}. POST to one of {', '.join(known)}.")


def wrong_method(method: str, allowed: str) -> Refusal:
    return _refusal(405, "method_not_allowed", f"This path does not take {echo(method)}. Use {allowed}.")


def not_acceptable(accept: str, offered: Iterable[str]) -> Refusal:
    return _refusal(406, "not_acceptable", f"Accept is {echo(accept)}. Ask for one of {', '.join(offered)}.")


def too_slow() -> Refusal:
    return _refusal(
        408,
        "too_slow",
        "The request stalled, or came more slowly than ROCSERVE_MIN_BYTES_PER_SECOND for "
        "ROCSERVE_CLIENT_TIMEOUT_SECONDS. Send it again without pauses, and check its Content-Length.",
    )


def too_large(settings: Settings, state: str) -> Refusal:
    remedy = "Send fewer rows or columns, or merge equal rows into `counts`."
    return settings.exceeded("max_body_bytes", (), f"The body has too many bytes {state}", remedy)


def too_much_time(settings: Settings) -> Refusal:
    remedy = "Ask for less at a time, such as fewer replicates, segments or models."
    return settings.exceeded("max_seconds", (), "The request took too many seconds of processor time", remedy)


def too_much_memory() -> Refusal:
    return over_limit(
        (),
        "The request needs more memory than ROCSERVE_MEMORY_BUDGET_BYTES allows. Send fewer rows or columns, merge "
        "equal rows into `counts`, ask for fewer results, or raise the budget.",
    )


def unreadable() -> Refusal:
    return malformed("The body crashed the library that reads it, so it is probably damaged. Write the file again.")


def failed() -> Refusal:
    return _refusal(500, "internal_error", "The service has a fault. Report it with this reply's X-Request-ID.")


def overloaded() -> Refusal:
    return _refusal(503, "overloaded", "The service has no room for this request now. Send it again after Retry-After.")


def shutting_down() -> Refusal:
    return _refusal(503, "shutting_down", "This instance is shutting down. Use another, or wait for Retry-After.")
