"""Error locations: a path into a request, worded for the format that the request came in."""

from collections.abc import Callable
from dataclasses import field
from typing import Any, Generic, TypeVar

from rocserve.errors import LONGEST_KEY, MOST_FAULTS, Fault, Path, RequestError, echo
from rocserve.frozen import frozen
from rocserve.schemas.provenance import NO_PROVENANCE, Provenance
from rocserve.schemas.requests import Fields

R = TypeVar("R", bound=Fields)
R_co = TypeVar("R_co", bound=Fields, covariant=True)
Place = Callable[[Path], str]


@frozen
class Parsed(Generic[R_co]):
    request: R_co
    place: Place
    notes: dict[str, Any] = field(default_factory=dict)
    """The fields that reading a table adds to the response: `columns_used`, `join` and `sheet`.

    For /columns, they are the whole response.
    """
    provenance: Provenance = NO_PROVENANCE


class _PlacedFault(Fault):
    """A fault whose message already begins with its location."""


def placed(error: RequestError, place: Place, title: str = "") -> RequestError:
    """The error with each message prefixed by its location: its path, or else `title`, such as a file name."""
    faults = []
    for fault in error.faults[:MOST_FAULTS]:
        if not isinstance(fault, _PlacedFault) and (where := place(fault.path) if fault.path else title):
            path = tuple(step[:LONGEST_KEY] if isinstance(step, str) else step for step in fault.path)
            fault = _PlacedFault(path, f"{where}: {fault.message}")
        faults.append(fault)
    return RequestError(error.status, error.code, faults, error.extra)


@frozen
class placing:  # noqa: N801 (a context manager, like `suppress`)
    """Adds its location to an error raised in the block. Where blocks nest, the innermost words it."""

    place: Place
    title: str = ""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, RequestError):
            raise placed(error, self.place, self.title) from None


def json_place(path: Path) -> str:
    """A path in code notation, such as `models[1].scores[17]`."""
    steps = (f".{step}" if _is_plain(step) else f"[{echo(step)}]" for step in path)
    return "".join(steps).removeprefix(".")


def parameter_place(path: Path, entry: str = "value") -> str:
    """A path in terms of a query string, such as "Parameter `fpr_range`, value 2"."""
    place = f"Parameter `{path[0]}`" if _is_plain(path[0]) else f"Parameter {echo(path[0])}"
    if len(path) == 1:
        return place
    return f"{place}, {entry} {path[1] + 1}" if isinstance(path[1], int) else f"{place}, for {echo(path[1])}"


def _is_plain(step: str | int) -> bool:
    return isinstance(step, str) and step.isidentifier() and len(step) <= 40
