"""A view's curve in each slice."""

from rocserve.core.metrics import curves
from rocserve.core.metrics.bands import bands
from rocserve.core.metrics.curves import Axes
from rocserve.core.metrics.mean_curves import WeightedTallies, mean_curve
from rocserve.evaluation.results import NamedArrays
from rocserve.evaluation.views import AverageView, BinaryView, View

Curves = list[NamedArrays | None]

_NAMES = {curves.ROC: ("fpr", "tpr"), curves.PR: ("recall", "precision"), curves.GAIN: ("flagged_rate", "gain")}


def curves_of(view: View, axes: Axes) -> Curves:
    """Each slice's curve, or None where it has none. With `bootstrap`, a binary curve has a confidence band."""
    (x, y), most = _NAMES[axes], view.plan.options.max_points
    binary = view.pooled if isinstance(view, AverageView) and view.is_pooled else view
    found: dict[int, NamedArrays] = {}
    for index in view.has_curves.nonzero()[0].tolist():
        if isinstance(binary, BinaryView):
            points = curves.points(binary.problem, index, axes, most)
            found[index] = coordinates(points, axes) | {"thinned": points.thinned}
        else:
            corners, thinned = mean_curve(weighted_tallies(view, index), axes, most)
            found[index] = {x: corners.x, y: corners.y, "thinned": thinned}
    if found and isinstance(view, BinaryView) and (bootstrap := view.plan.options.bootstrap):
        along = {index: curve[x] for index, curve in found.items()}
        for index, (low, high) in bands(view.problem.cells, axes, along, bootstrap, view.plan.alpha).items():
            found[index] |= {"low": low, "high": high}
    return [found.get(index) for index in range(view.slices)]


def weighted_tallies(view: View, index: int) -> WeightedTallies:
    """The tally of each class that has a curve in one slice, with its weight in the average."""
    return [
        (float(weights[at]), member.problem.tally.of_slice(at))
        for member, weights in view.ranked
        for count in [member.slices // view.slices]
        for at in range(index * count, (index + 1) * count)
        if weights[at]
    ]


def coordinates(points: curves.Points, axes: Axes) -> NamedArrays:
    x, y = _NAMES[axes]
    return {"thresholds": points.thresholds, x: axes.x(points.counts), y: axes.y(points.counts)}
