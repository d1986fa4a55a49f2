"""A response as a plot. Importing this package loads matplotlib, so import it only when a plot is asked for."""

from collections.abc import Callable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rocserve.render import wording
from rocserve.render.plots.forest import paint_gaps
from rocserve.render.plots.sheet import NotebookFigure, Sheet, in_style, save
from rocserve.render.presenter import Node, common
from rocserve.schemas.requests import CurveFields, Request


def draw(paint: Callable[..., None], request: Any, response: Node, media_type: str, plot_data: object = None) -> bytes:
    """An endpoint's plot as `image/svg+xml` or `image/png`. Any thread may call this."""
    return save(_painted(paint, request, response, plot_data), media_type)


def figure(paint: Callable[..., None], request: Any, response: Node, plot_data: object = None) -> Figure:
    """The plot as a figure, for a caller to change, show or save."""
    painted = _painted(paint, request, response, plot_data)
    with in_style():
        # Ticks are made at the first drawing, with the settings of that moment.
        painted.draw_without_rendering()
    return painted


def new_axes() -> Axes:
    return NotebookFigure((4.8, 4.8), 150, layout="constrained").add_subplot()


def draw_panel(
    axes: Axes, panel: str | None, paint: Callable[..., None], request: Any, response: Node, plot_data: object
) -> list[str]:
    """Draws one panel on the caller's axes, in the caller's style. Returns the names of all the panels."""
    with in_style({"text.parse_math": False}):
        _paint(sheet := Sheet(axes, panel), paint, request, response, plot_data)
    return list(dict.fromkeys(sheet.names))


def _paint(sheet: Sheet, paint: Callable[..., None], request: Request, response: Node, plot_data: object) -> None:
    paint(sheet, request, response, *([] if plot_data is None else [plot_data]))
    paint_gaps(sheet, response)


def _painted(paint: Callable[..., None], request: Request, response: Node, plot_data: object) -> Figure:
    """The whole plot, over notes for a reader who has it without its JSON."""
    with in_style():
        _paint(sheet := Sheet(), paint, request, response, plot_data)
        for sentence in wording.basis(request, common(response)["data"]):
            sheet.note(sentence)
        if isinstance(request, CurveFields) and request.bootstrap and request.max_points:
            sheet.note(f"Bands are pointwise, from {request.bootstrap:,} bootstrap replicates.")
        if codes := dict.fromkeys(warning["code"] for warning in common(response)["warnings"]):
            sheet.paragraph(f"Warnings: {', '.join(codes)}.")
        return sheet.cut()
