"""A result as a picture. Importing this package loads matplotlib, so import it when the first picture is asked for."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from rocserve.planning.plan import Plan
from rocserve.render.plots import calibration, compare, gain, pr, roc, threshold
from rocserve.render.plots.sheet import Sheet, render
from rocserve.render.plots.wording import footnotes
from rocserve.reports.threshold import profile
from rocserve.schemas import requests

_PAINTERS: dict[type, Callable[..., None]] = {
    requests.RocRequest: roc.paint,
    requests.PrRequest: pr.paint,
    requests.ThresholdRequest: threshold.paint,
    requests.CompareRequest: compare.paint,
    requests.CalibrationRequest: calibration.paint,
    requests.GainRequest: gain.paint,
}


def draw(plan: Plan, result: Mapping[str, Any], media_type: str) -> bytes:
    """`result`, the answer to `plan`, as `image/svg+xml` or `image/png`. Any thread may call this."""
    request = plan.request
    painter = _PAINTERS[type(request)]
    if isinstance(request, requests.ThresholdRequest):
        # This grows with the rows, so it is done before taking a turn at matplotlib.
        painter = partial(painter, profile=profile(plan))
    if isinstance(request, requests.CompareRequest):
        painter = partial(painter, decide_on=plan.asked.deciding)

    def paint(sheet: Sheet) -> None:
        painter(sheet, request, result)
        for footnote in footnotes(request, result):
            sheet.note(footnote)

    return render(paint, media_type)
