"""The steps from a request that has been read to its answer, for the service, the functions and the command alike."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from rocserve.endpoints import Endpoint
from rocserve.formats import Parsed
from rocserve.limits import Limits
from rocserve.planning.plan import Plan, make_plan
from rocserve.refusal import Refusal
from rocserve.render import PNG, SVG, render_answer
from rocserve.schemas.requests import Request


@dataclass(frozen=True, eq=False)
class Job:
    """A request that has passed every check."""

    endpoint: Endpoint
    plan: Plan

    def answer(self) -> dict[str, Any]:
        """The answer, in the shape of the endpoint's response, with its arrays as numpy's."""
        return self.endpoint.answer(self.plan)

    def render(self, media_type: str) -> bytes:
        profile = self.endpoint.profile(self.plan) if media_type in (SVG, PNG) else None
        return render_answer(self.endpoint.name, self.plan.request, self.answer(), media_type, profile)


def prepare(endpoint: Endpoint, parsed: Parsed[Request], limits: Limits) -> Job:
    """Plans the request. A refusal names its places as the caller knows them."""
    with _placing_refusals(parsed):
        return Job(endpoint, make_plan(parsed.request, limits))


@contextmanager
def _placing_refusals(parsed: Parsed[Request]) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise parsed.placed(refusal) from None
