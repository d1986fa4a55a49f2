"""A request's options, typed, together with what they add up to."""

from dataclasses import dataclass
from functools import cache
from typing import TypeVar, cast

from rocserve.core.bootstrap import Bootstrap
from rocserve.core.roc import Range
from rocserve.schemas.compare import CompareRequest
from rocserve.schemas.requests import (
    Average,
    CurveFields,
    DecisionFields,
    Fields,
    MatrixFields,
    Objective,
    RangeFields,
    RankingFields,
    Request,
    Task,
)
from rocserve.schemas.threshold import ThresholdRequest

Group = TypeVar("Group", bound=Fields)


def fields_of(request: Request, group: type[Group]) -> Group:
    """A group of the request's fields; their defaults if the endpoint does not take that group."""
    # Several times as quick as pydantic's `isinstance`.
    return cast(Group, request if group in type(request).__mro__ else _defaults(group))


@cache
def _defaults(group: type[Fields]) -> Fields:
    return group()


def has_rate_constraint(decision: DecisionFields) -> bool:
    bounds = (decision.min_precision, decision.min_recall, decision.max_fpr, decision.max_flagged_rate)
    return bounds.count(None) < len(bounds)


def is_chosen(decision: DecisionFields) -> bool:
    """Whether the threshold is to be chosen, by an aim or by constraints."""
    return decision.optimize is not None or decision.max_flagged is not None or has_rate_constraint(decision)


@dataclass(frozen=True, eq=False)
class Options:
    """What a request asks for, in the same terms on every endpoint."""

    request: Request
    task: Task
    has_scores: bool
    """Whether any model has scores."""
    has_predictions: bool
    """Whether any model has only predicted labels."""

    @property
    def ranking(self) -> RankingFields:
        return fields_of(self.request, RankingFields)

    @property
    def decision(self) -> DecisionFields:
        return fields_of(self.request, DecisionFields)

    @property
    def average(self) -> Average:
        return fields_of(self.request, MatrixFields).average

    @property
    def max_points(self) -> int:
        """The most points in a curve; 0 if the answer has no curves."""
        return self.request.max_points if isinstance(self.request, CurveFields) and self.has_scores else 0

    @property
    def bootstrap(self) -> Bootstrap | None:
        """That of the bands on curves, if there are any. Nothing else is resampled."""
        ranking = self.ranking
        return Bootstrap(ranking.bootstrap, ranking.seed) if ranking.bootstrap and self.max_points else None

    @property
    def partial_range(self) -> Range | None:
        ranges = fields_of(self.request, RangeFields)
        if ranges.fpr_range:
            return Range(ranges.fpr_range[0], ranges.fpr_range[1])
        return Range(ranges.tpr_range[0], ranges.tpr_range[1], of_tpr=True) if ranges.tpr_range else None

    @property
    def gives_threshold(self) -> bool:
        if isinstance(self.request, ThresholdRequest | CompareRequest):
            return self.request.threshold is not None or self.request.thresholds is not None
        return False

    @property
    def chooses_threshold(self) -> bool:
        return is_chosen(self.decision)

    @property
    def objective(self) -> Objective:
        """The metric that a chosen threshold aims at."""
        return self.decision.optimize or ("recall" if self.decision.min_recall is None else "precision")

    @property
    def has_decisions(self) -> bool:
        """Whether the answer has confusion counts and their metrics."""
        if isinstance(self.request, CompareRequest):
            return self.gives_threshold or self.chooses_threshold or self.has_predictions or self.task == "multiclass"
        return isinstance(self.request, ThresholdRequest)
