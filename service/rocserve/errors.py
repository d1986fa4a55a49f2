"""The errors that say what is wrong with a request, where, and how to correct it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

Path = tuple[str | int, ...]

MOST_FAULTS = 20
LONGEST_KEY = 100
LONGEST_ECHO = 40
MOST_ECHOES = 8


@dataclass(frozen=True)
class Fault:
    """One error in a request.

    `path` locates it, as in `("scores", 17)`. The message gives the cause and the remedy but not the location, which is
    worded differently for JSON and for a table.
    """

    path: Path
    message: str


class RequestError(Exception):
    """An error that is returned as an RFC 9457 problem document. `extra` adds members to that document."""

    def __init__(
        self, status: int, code: str, faults: Sequence[Fault], extra: Mapping[str, object] | None = None
    ) -> None:
        super().__init__(code)
        self.status = status
        self.code = code
        self.faults = faults
        self.extra = extra or {}


class InputError(ValueError):
    """Raised for input that cannot be evaluated. The message has a line for each problem: where it is, and the remedy.

    >>> rocserve.roc(labels=[0, 1], scores=[0.2, 0.9], confidence=95)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    rocserve.InputError: confidence: Found ...
    """

    __module__ = "rocserve"


def malformed(message: str) -> RequestError:
    return RequestError(400, "malformed_body", [Fault((), message)])


def invalid(path: Path, message: str) -> RequestError:
    return RequestError(422, "invalid_request", [Fault(path, message)])


def over_limit(path: Path, message: str) -> RequestError:
    return RequestError(413, "limit_exceeded", [Fault(path, message)])


def pointer(path: Path) -> str:
    """A path into a request or a response, as a JSON Pointer (RFC 6901)."""
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


def echo(value: object, longest: int = LONGEST_ECHO) -> str:
    """A caller's value made safe for an error message: quoted, escaped and truncated."""
    shown = repr(value[: longest + 1] if isinstance(value, str) else value)
    return shown if len(shown) <= longest else shown[: longest - 3] + "..."


def echo_all(values: Iterable[object]) -> str:
    """The first few of a caller's values, in under 100 characters."""
    first = list(islice(values, MOST_ECHOES + 1))
    shown: list[str] = []
    for value in first[:MOST_ECHOES]:
        if len(", ".join([*shown, echo(value, 28)])) > 90:
            break
        shown.append(echo(value, 28))
    return ", ".join(shown if len(shown) == len(first) else [*shown, "..."])
