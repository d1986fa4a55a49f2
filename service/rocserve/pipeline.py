"""The steps from a request to its response: read, plan, evaluate and render. Every interface takes them."""

from typing import Any

from rocserve import formats, render
from rocserve.dataset.dataset import Context
from rocserve.endpoints.endpoint import AnyEndpoint
from rocserve.formats import Parsed
from rocserve.formats.places import placing
from rocserve.frozen import frozen
from rocserve.lazy import lazy
from rocserve.limits import Limits
from rocserve.schemas.requests import Fields


@frozen
class Job:
    """A request that has passed every check."""

    endpoint: AnyEndpoint
    request: Fields
    plan: Any
    notes: dict[str, Any]
    """The members that reading adds to the response."""

    @property
    def rows(self) -> int:
        return int(self.plan.rows if self.plan else self.notes["rows"])

    @lazy
    def response(self) -> dict[str, Any]:
        """The endpoint's response, whose long arrays are numpy's."""
        found = self.endpoint.evaluate(self.plan)
        # A search adds to the `columns_used` that reading found.
        return found | {name: note | found[name] if name in found else note for name, note in self.notes.items()}

    def render(self, media_type: str) -> bytes:
        is_plot = media_type in (render.SVG, render.PNG)
        plot_data = self.endpoint.plot_data(self.plan) if is_plot and self.endpoint.plot_data else None
        return self.endpoint.render(self.request, self.response, media_type, plot_data)


def prepare(endpoint: AnyEndpoint, parsed: Parsed[Fields], limits: Limits, for_plot: bool = False) -> Job:
    """Plans a request that has been read. An error names its places as the caller knows them, such as a CSV line."""
    with placing(parsed.place):
        plan = endpoint.plan(parsed.request, Context(limits, parsed.provenance, for_plot))
    return Job(endpoint, parsed.request, plan, parsed.notes)


def read(
    endpoint: AnyEndpoint,
    body: bytes,
    *,
    content_type: str,
    content_encoding: str,
    query_string: bytes,
    limits: Limits,
    for_plot: bool = False,
) -> Job:
    """Reads and plans an HTTP request."""
    parsed = formats.read(
        endpoint.request,
        body,
        content_type=content_type,
        content_encoding=content_encoding,
        query=formats.split_query(query_string),
        limits=limits,
    )
    return prepare(endpoint, parsed, limits, for_plot)
