"""The description of an endpoint, from which its route, its function and its command are made."""

from collections.abc import Callable, Iterable, Mapping
from pkgutil import resolve_name
from typing import Any, Generic, TypeVar

from rocserve import render
from rocserve.dataset.dataset import Context
from rocserve.frozen import frozen
from rocserve.lazy import lazy
from rocserve.render import long_table
from rocserve.render.presenter import Entry, entries
from rocserve.render.text import Block, as_text, summary
from rocserve.schemas.requests import Fields
from rocserve.schemas.responses import Estimate

RequestType = TypeVar("RequestType", bound=Fields)
PlanType = TypeVar("PlanType")

EXAMPLE_ROWS = {"labels": [1, 1, 0, 1, 0, 0], "scores": [0.9, 0.8, 0.7, 0.4, 0.3, 0.1]}


@frozen
class Endpoint(Generic[RequestType, PlanType]):
    """What an endpoint takes and returns, and the steps from one to the other."""

    operation_id: str
    description: str
    request: type[Fields]
    response: type
    example: Mapping[str, Any]
    """A request that works, for the API reference and the help."""
    plan: Callable[[RequestType, Context], PlanType]
    """Checks the request. Every error that a caller can cause is raised here, or earlier in reading."""
    evaluate: Callable[[PlanType], dict[str, Any]]
    """Computes the response, whose long arrays stay numpy's."""
    summarize: Callable[[RequestType, Any], Iterable[Block]]
    """The endpoint's own part of the text summary, from the request's options and the response."""
    tabulate: Callable[[Any], Iterable[Entry[Estimate]]] = entries
    """The entries of the long table. By default they are the estimates in the response."""
    painter: str | None = None
    """The `module:function` that draws the plot. It is imported on demand: matplotlib takes a second and 50 MB."""
    plot_data: Callable[[PlanType], object] | None = None
    """What the plot shows beyond the response. The painter gets it after the sheet, the request and the response."""
    page: Callable[[RequestType, Any], str] | None = None
    """The response as an HTML document."""
    sections: Callable[[PlanType], Mapping[str, tuple["AnyEndpoint", Fields, Any]]] = lambda _: {}
    """The members of the response that other endpoints compute: each one's endpoint, request and plan."""

    @lazy
    def path(self) -> str:
        return self.request.endpoint

    @property
    def name(self) -> str:
        """The last word of the path, which names the function and the command."""
        return self.path.rpartition("/")[2]

    @lazy
    def media_types(self) -> tuple[str, ...]:
        """The formats of the response, JSON first."""
        plots = (render.SVG, render.PNG) if self.painter else ()
        texts = (render.TEXT, render.MARKDOWN, render.CSV, render.OPENMETRICS)
        return (render.JSON, *texts, *plots, *([render.HTML] if self.page else ()))

    @property
    def suffixes(self) -> dict[str, str]:
        """The formats of the response, by file extension."""
        return {render.SUFFIXES[media_type]: media_type for media_type in self.media_types}

    def summary(self, request: RequestType, response: Any) -> Iterable[Block]:
        return summary(request, response, self.summarize(request, response))

    def rows(self, response: Any) -> list[long_table.LongRow]:
        return long_table.rows(self.tabulate(response))

    def render(self, request: RequestType, response: Any, media_type: str, plot_data: object = None) -> bytes:
        """The response in one of `media_types`. Of the request, only the options are read."""
        if media_type == render.JSON:
            return render.to_json(response)
        if media_type == render.TEXT:
            return as_text(self.summary(request, response)).encode()
        if media_type == render.MARKDOWN:
            from rocserve.render.text.markdown import as_markdown

            return as_markdown(self.description, response, self.summary(request, response)).encode()
        if media_type == render.CSV:
            return long_table.as_csv(self.rows(response)).encode()
        if media_type == render.OPENMETRICS:
            from rocserve.render.openmetrics import as_openmetrics

            return as_openmetrics(self.name, response, self.rows(response))
        if media_type == render.HTML and self.page:
            return self.page(request, response).encode()
        from rocserve.render.plots import draw

        assert self.painter
        return draw(resolve_name(self.painter), request, response, media_type, plot_data)


AnyEndpoint = Endpoint[Any, Any]
