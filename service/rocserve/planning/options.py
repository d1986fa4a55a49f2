"""A request's options in a form that all endpoints share, together with each endpoint's requirements."""

from dataclasses import KW_ONLY

from rocserve.core.inference.bootstrap import Bootstrap
from rocserve.core.metrics.roc import Range
from rocserve.dataset.dataset import Dataset
from rocserve.dataset.models import DecisionRule, rules_of
from rocserve.frozen import frozen
from rocserve.lazy import lazy
from rocserve.metrics import ROW_METRICS
from rocserve.schemas import requests
from rocserve.schemas.requests import Request, fields_of, is_changed


@frozen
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
    class_thresholds: list[float] | None = None
    numbers_per_result: int = 0
    """The size of each result's bins, sweeps or lists of points, which counts against the limit on a response."""
    other_numbers: int = 0

    @lazy
    def sent(self) -> set[str]:
        """The names of the fields that the request sets to anything but null or their default."""
        values, fields = vars(self.request), type(self.request).model_fields
        return {name for name in self.request.model_fields_set if is_changed(values[name], fields[name].default)}

    @property
    def rules(self) -> list[DecisionRule]:
        return rules_of(self.request, len(self.data.names))

    @property
    def task(self) -> requests.Task:
        return self.data.truth.kind

    @property
    def has_scores(self) -> bool:
        return self.data.has_scores

    @property
    def has_predictions(self) -> bool:
        return self.data.has_predictions

    @lazy
    def ranking(self) -> requests.RankingFields:
        return fields_of(self.request, requests.RankingFields)

    @lazy
    def decision(self) -> requests.DecisionFields:
        return fields_of(self.request, requests.DecisionFields)

    @lazy
    def predicting(self) -> requests.PredictionFields:
        return fields_of(self.request, requests.PredictionFields)

    @property
    def row_metrics(self) -> list[str]:
        """The metrics of whole rows that every model has."""
        if self.task == "binary" or not self.has_decisions:
            return []
        is_met = {
            "top_k": self.decision.top_k is not None and not self.has_predictions,
            "abstention": fields_of(self.request, requests.AbstainFields).abstains,
            "multilabel": self.task == "multilabel",
            "sets": self.task == "multilabel" and self.has_predictions,
        }
        return [name for name, needs in ROW_METRICS.items() if is_met[needs]]

    @property
    def has_confidences(self) -> bool:
        """Whether any model of a multiclass problem says how confident it is."""
        if self.task != "multiclass" or not self.request.takes_predictions:
            return False
        return any(column.width or column.confidences is not None for column in self.data.columns)

    @property
    def coverage_points(self) -> int:
        """The most points in a curve of accuracy against coverage; 0 if the response has none."""
        return getattr(self.request, "max_points", 0) if self.has_confidences else 0

    @property
    def average(self) -> requests.Average:
        return fields_of(self.request, requests.MatrixFields).average

    @property
    def baseline(self) -> str | None:
        return fields_of(self.request, requests.ModelFields).baseline

    @lazy
    def max_points(self) -> int:
        """The most points in a curve; 0 if the response has no curves."""
        return self.request.max_points if isinstance(self.request, requests.CurveFields) and self.has_scores else 0

    @property
    def bootstrap(self) -> Bootstrap | None:
        """The resampling for the confidence bands on curves, if there are any. Nothing else is resampled."""
        ranking = self.ranking
        return Bootstrap(ranking.bootstrap, ranking.seed) if ranking.bootstrap and self.max_points else None

    @property
    def partial_range(self) -> Range | None:
        ranges = fields_of(self.request, requests.RangeFields)
        if ranges.fpr_range:
            return Range(ranges.fpr_range[0], ranges.fpr_range[1])
        return Range(ranges.tpr_range[0], ranges.tpr_range[1], of_tpr=True) if ranges.tpr_range else None

    @property
    def gives_threshold(self) -> bool:
        return "threshold" in self.sent or "thresholds" in self.sent

    @property
    def chooses_threshold(self) -> bool:
        return self.decision.chooses_threshold

    @property
    def objective(self) -> requests.Objective:
        """The metric that threshold tuning optimizes."""
        return self.decision.optimize or ("recall" if self.decision.min_recall is None else "precision")
