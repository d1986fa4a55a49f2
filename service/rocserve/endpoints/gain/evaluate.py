"""The evaluation of `/curves/gain`."""

from functools import partial
from typing import Any

import numpy as np

from rocserve.core.metrics.curves import GAIN, Points
from rocserve.endpoints.gain.schema import GainRequest
from rocserve.evaluation.checks import check_scores
from rocserve.evaluation.curves import Curves, coordinates, curves_of
from rocserve.evaluation.response import response_of
from rocserve.evaluation.results import NamedArrays
from rocserve.evaluation.slicing import over_slices
from rocserve.evaluation.views import BinaryView
from rocserve.evaluation.warnings import Warnings
from rocserve.frozen import frozen
from rocserve.planning.plan import PlanFor


@frozen
class GainMeasures:
    quantiles: Curves
    curve: Curves | None


def evaluate(plan: PlanFor[GainRequest]) -> dict[str, Any]:
    return response_of(over_slices(plan, partial(measure, plan.request)))


def measure(options: GainRequest, warnings: Warnings, view: BinaryView) -> GainMeasures:
    check_scores(warnings, view)
    quantiles = [_quantiles(view, index, options.bins) if has else None for index, has in enumerate(view.has_curves)]
    return GainMeasures(_with_lift(quantiles), _with_lift(curves_of(view, GAIN)) if options.max_points else None)


def _quantiles(view: BinaryView, index: int, bins: int) -> NamedArrays:
    ranking = view.problem.ranking.of_slice(index)
    keys = ranking.first_flagging(view.problem.tally.of_slice(index), np.arange(1, bins + 1) / bins)
    return coordinates(Points(view.scores.to_sort_keys(keys), ranking.counts_at(keys)), GAIN)


def _with_lift(curves: Curves) -> Curves:
    return [curve and curve | {"lift": curve["gain"] / curve["flagged_rate"]} for curve in curves]
