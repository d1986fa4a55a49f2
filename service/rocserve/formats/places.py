"""A request together with the words for places in it, which depend on the body's format."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from rocserve.refusal import LONGEST_KEY, MOST_FAULTS, Fault, Path, Refusal, echo
from rocserve.schemas.requests import Request

R = TypeVar("R", bound=Request)
Place = Callable[[Path], str]


@dataclass(frozen=True)
class Parsed(Generic[R]):
    request: R
    place: Place

    def placed(self, refusal: Refusal) -> Refusal:
        """The same refusal, with each message naming its place."""
        return placed(refusal, self.place)


def placed(refusal: Refusal, place: Place) -> Refusal:
    faults = []
    for fault in refusal.faults[:MOST_FAULTS]:
        path = tuple(step[:LONGEST_KEY] if isinstance(step, str) else step for step in fault.path)
        faults.append(Fault(path, f"{place(fault.path)}: {fault.message}" if path else fault.message))
    return Refusal(refusal.status, refusal.code, faults, refusal.extra)


def json_place(path: Path) -> str:
    """A path as code would write it, such as `models[1].scores[17]`."""
    steps = (
        f".{step}" if isinstance(step, str) and step.isidentifier() and len(step) <= 40 else f"[{echo(step)}]"
        for step in path
    )
    return "".join(steps).removeprefix(".")
