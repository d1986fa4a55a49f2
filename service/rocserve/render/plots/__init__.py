"""An answer as a picture. Importing this package loads matplotlib, so import it when the first picture is asked for.

An endpoint's picture is the module of its name here, with a function `paint(sheet, request, answer)`.
"""

from importlib import import_module
from typing import Any

from matplotlib.figure import Figure

from rocserve.evaluation.figures import Profile
from rocserve.render import wording
from rocserve.render.plots import gaps
from rocserve.render.plots.sheet import Sheet, in_style, save
from rocserve.render.wording import Result
from rocserve.schemas.requests import CurveFields, Request


def draw(name: str, request: Request, answer: Result, media_type: str, profile: Profile | None = None) -> bytes:
    """An endpoint's answer as `image/svg+xml` or `image/png`. Any thread may call this."""
    return save(_painted(name, request, answer, profile), media_type)


def figure(name: str, request: Any, answer: Result, profile: Profile | None = None) -> Figure:
    """The same picture, for a caller to change, show or save."""
    painted = _painted(name, request, answer, profile)
    with in_style():
        # Ticks are made at the first drawing, with the settings of that moment.
        painted.draw_without_rendering()
    return painted


def _painted(name: str, request: Request, answer: Result, profile: Profile | None) -> Figure:
    paint = import_module(f"{__name__}.{name}").paint
    with in_style():
        sheet = Sheet()
        paint(sheet, request, answer, *([] if profile is None else [profile]))
        gaps.paint(sheet, answer)
        _add_footnotes(sheet, request, answer)
        return sheet.cut()


def _add_footnotes(sheet: Sheet, request: Request, answer: Result) -> None:
    """What a reader must know when the picture travels without its JSON."""
    for sentence in wording.basis(request, answer) if "data" in answer else ():
        sheet.note(sentence)
    if isinstance(request, CurveFields) and request.bootstrap and request.max_points:
        sheet.note(f"Bands are pointwise, from {request.bootstrap:,} bootstrap replicates.")
    if codes := dict.fromkeys(warning["code"] for warning in answer.get("warnings", ())):
        sheet.paragraph(f"Warnings: {', '.join(codes)}.")
