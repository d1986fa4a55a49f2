"""A request's options in a form that all endpoints share, together with each endpoint's requirements."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from rocserve.core.inference.bootstrap import Bootstrap
from rocserve.core.metrics.roc import Range
from rocserve.dataset.dataset import Dataset
from rocserve.metrics import ROW_METRICS
from rocserve.schemas.requests import (
    AbstainFields,
    Average,
    CurveFields,
    DecisionFields,
    Direction,
    MatrixFields,
    ModelFields,
    Objective,
    PredictionFields,
    RangeFields,
    RankingFields,
    Request,
    Task,
    fields_of,
)


@dataclass(frozen=True, eq=False)
class Options:
    """The input of the shared planning. Each endpoint's `plan` sets the keyword members that apply to it."""

    request: Request
    data: Dataset
    _: KW_ONLY
    has_decisions: bool = False
    """Whether the response has confusion counts and threshold metrics."""
    ranks_scores: bool = True
    """Whether anything in the response needs the scores themselves, and not only the predicted labels."""
    takes_classes_apart: bool = False
    """Whether the endpoint must process one class at a time, so that classes cannot be stacked."""
    needs_probabilities: str = ""
    """If the scores must be probabilities, the reason that an error gives."""
    ignores_prevalence: bool = False
    has_roc_auc: bool = False
    model_thresholds: Sequence[float | None] | None = None
    class_thresholds: list[float] | None = None
    directions: Sequence[Direction] | None = None
    """In place of `direction`: one for each model."""
    numbers_per_result: int = 0
    """The size of each result's bins, sweeps or lists of points, which counts against the limit on a response."""
    other_numbers: int = 0

    @property
    def task(self) -> Task:
        return self.data.truth.kind

    @property
    def has_scores(self) -> bool:
        return self.data.has_scores

    @property
    def has_predictions(self) -> bool:
        return self.data.has_predictions

    @property
    def ranking(self) -> RankingFields:
        return fields_of(self.request, RankingFields)

    @property
    def decision(self) -> DecisionFields:
        return fields_of(self.request, DecisionFields)

    @property
    def predicting(self) -> PredictionFields:
        return fields_of(self.request, PredictionFields)

    @property
    def row_metrics(self) -> list[str]:
        """The metrics of whole rows that every model has."""
        if self.task == "binary" or not self.has_decisions:
            return []
        is_met = {
            "top_k": self.decision.top_k is not None and not self.has_predictions,
            "abstention": fields_of(self.request, AbstainFields).abstains,
            "multilabel": self.task == "multilabel",
            "sets": self.task == "multilabel" and self.has_predictions,
        }
        return [name for name, needs in ROW_METRICS.items() if is_met[needs]]

    @property
    def has_confidences(self) -> bool:
        """Whether any model of a multiclass problem says how confident it is."""
        is_confident = (column.width or column.confidences is not None for column in self.data.columns)
        return self.task == "multiclass" and self.request.takes_predictions and any(is_confident)

    @property
    def coverage_points(self) -> int:
        """The most points in a curve of accuracy against coverage; 0 if the response has none."""
        return getattr(self.request, "max_points", 0) if self.has_confidences else 0

    @property
    def average(self) -> Average:
        return fields_of(self.request, MatrixFields).average

    @property
    def baseline(self) -> str | None:
        return fields_of(self.request, ModelFields).baseline

    @property
    def max_points(self) -> int:
        """The most points in a curve; 0 if the response has no curves."""
        return self.request.max_points if isinstance(self.request, CurveFields) and self.has_scores else 0

    @property
    def bootstrap(self) -> Bootstrap | None:
        """The resampling for the confidence bands on curves, if there are any. Nothing else is resampled."""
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
        return self.decision.threshold is not None or bool(self.model_thresholds or self.class_thresholds)

    @property
    def chooses_threshold(self) -> bool:
        return self.decision.chooses_threshold

    @property
    def objective(self) -> Objective:
        """The metric that threshold tuning optimizes."""
        return self.decision.optimize or ("recall" if self.decision.min_recall is None else "precision")
