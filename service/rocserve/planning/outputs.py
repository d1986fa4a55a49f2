"""Each model's output on the kept rows, with its direction and how its threshold is found."""

from collections.abc import Sized
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocserve.core.arrays import Floats
from rocserve.core.counting.problem import BinaryProblem, Scores
from rocserve.core.counting.sample import Sample
from rocserve.core.inference import intervals
from rocserve.core.metrics.count_formulas import CountFormula
from rocserve.core.thresholds.candidates import CandidateThresholds
from rocserve.core.thresholds.choice import Constraint, Goal
from rocserve.core.thresholds.selective import correctness_problem
from rocserve.dataset.columns import OutputColumn
from rocserve.dataset.scores import are_probabilities, as_probabilities, scores_of
from rocserve.dataset.truth import Truth
from rocserve.errors import Path, invalid
from rocserve.lazy import lazy
from rocserve.metrics import METRICS
from rocserve.planning.options import Options
from rocserve.schemas.requests import DEFAULT_THRESHOLD, DirectionFields, fields_of


@dataclass(frozen=True, eq=False)
class Output:
    """One model's scores or predictions. The arms of an A/B test share one column; each has only some of its rows."""

    name: str
    scores: Floats | None
    predictions: NDArray[Any] | None
    higher_is_positive: bool
    thresholds: list[float] | None
    """A threshold for each class; None if they are tuned, or if there are no thresholds."""
    sorts: dict[range | None, Scores] | None = None
    """In a report: the classes' scores on all rows, which the sections share so as to sort them once."""
    sent_confidences: Floats | None = None
    """With multiclass predictions: the confidence in each, on any scale. NaN only where the model abstains."""
    abstention: int | None = None
    """In a multiclass problem: the prediction that stands for no answer, which is the number of classes."""
    cutoff: float | None = None
    """The confidence below which the model abstains. Infinite if none qualifies."""
    candidates: CandidateThresholds | None = None
    alternatives: tuple["Output", ...] = ()
    """If the cut-off was tuned: this output at each end of its confidence set."""

    @lazy
    def confidences(self) -> Floats | None:
        """In a multiclass problem: the confidences as sent, or else each row's best score."""
        if self.scores is None or self.abstention is None:
            return self.sent_confidences
        return np.take_along_axis(self.scores, self.best[:, None], axis=1)[:, 0]

    def correctness(self, sample: Sample, truth: Truth) -> BinaryProblem:
        """The binary problem of whether each best guess is right, with its confidence as the score."""
        assert self.confidences is not None
        best, confidences = sample.of(self.best), Scores(sample.of(self.confidences), self.higher_is_positive)
        return correctness_problem(sample, best == sample.of(truth.actual), confidences, best != self.abstention)

    @lazy
    def predicted(self) -> NDArray[Any]:
        """The best guesses, with abstentions below the cut-off."""
        if self.cutoff is None or self.confidences is None or self.abstention is None:
            return self.best
        return np.where(self.confidences >= self.cutoff, self.best, self.abstention)

    @lazy
    def best(self) -> NDArray[Any]:
        """The predictions as sent; or else the scores compared with their thresholds; or else each row's argmax."""
        if self.scores is None:
            assert self.predictions is not None
            return self.predictions
        if self.thresholds is None:
            return self.scores.argmax(axis=1) if self.higher_is_positive else self.scores.argmin(axis=1)  # type: ignore[no-any-return]
        return Scores(self.scores, self.higher_is_positive).flagged_at(np.array(self.thresholds))


def outputs_of(options: Options) -> list[Output]:
    data, directions = options.data, options.directions
    check_one_each("directions", directions, len(data.names), "model")
    check_one_each("thresholds", options.model_thresholds, len(data.names), "model")
    check_one_each("thresholds", options.class_thresholds, len(data.truth.classes), "class")
    scores_by_column = {column: _scores(options, column) for column in data.columns}
    outputs, abstention = [], len(data.truth.classes) if options.task == "multiclass" else None
    for index, name in enumerate(data.names):
        column = data.columns[index if len(data.columns) > 1 else 0]
        scores = scores_by_column[column]
        direction = directions[index] if directions else fields_of(options.request, DirectionFields).direction
        higher = direction == "higher"
        if scores is None and not higher and directions:
            message = "This model has `predictions`, which have no direction. Send `higher`."
            raise invalid(("directions", index), message)
        predictions = data.truth.predicted[column] if scores is None else None
        confidences = (
            None if scores is not None or column.confidences is None else data.row_filter.of(column.confidences)
        )
        thresholds = _thresholds(options, index, scores, higher)
        outputs.append(
            Output(name, scores, predictions, higher, thresholds, sent_confidences=confidences, abstention=abstention)
        )
    return outputs


def check_one_each(field: str, entries: Sized | None, wanted: int, what: str) -> None:
    if entries is not None and len(entries) != wanted:
        raise invalid((field,), f"This has {len(entries)} entries. Send {wanted}: one for each {what}, in order.")


def _scores(options: Options, column: OutputColumn) -> Floats | None:
    scores = scores_of(column, options.data.truth, options.data.row_filter)
    if scores is None or not options.needs_probabilities:
        return scores
    return as_probabilities(scores, column.path, options.data.row_filter, options.needs_probabilities)


def _thresholds(options: Options, model: int, scores: Floats | None, higher: bool) -> list[float] | None:
    if not options.has_decisions or options.class_thresholds:
        return options.class_thresholds
    request, given, classes = options.request, options.decision.threshold, len(options.data.truth.classes)
    path: Path = ("threshold",)
    if options.model_thresholds:
        path, given = ("thresholds", model), options.model_thresholds[model]
        if scores is None and given is not None:
            raise invalid(path, "This model has `predictions`, which take no threshold. Send null in its place.")
    if scores is None or options.task == "multiclass" or options.chooses_threshold:
        return None
    if given is not None:
        return [given] * classes
    remedy = "Send a number, or choose one with `optimize` or a constraint such as `min_recall`."
    if path[0] in request.model_fields_set:
        raise invalid(path, f"The threshold is null. {remedy}")
    if not higher or not are_probabilities(scores):
        raise invalid(
            path, f"`threshold` defaults to 0.5 only for scores from 0 to 1 where higher is positive. {remedy}"
        )
    return [DEFAULT_THRESHOLD] * classes


def goal_of(options: Options, metrics: dict[str, CountFormula]) -> Goal | None:
    """The objective and the constraints of threshold tuning; None if no threshold is tuned."""
    if not options.chooses_threshold:
        return None
    decision = options.decision
    bounds = [
        ("precision", decision.min_precision, True),
        ("recall", decision.min_recall, True),
        ("fpr", decision.max_fpr, False),
        ("flagged_rate", decision.max_flagged_rate, False),
    ]
    constraints = tuple(
        Constraint(metrics[name], bound, at_least=at_least) for name, bound, at_least in bounds if bound is not None
    )
    critical_value = intervals.critical_value(1 - options.request.confidence) if decision.assured else None
    objective = options.objective
    return Goal(
        metrics[objective], METRICS[objective].better == "higher", constraints, decision.max_flagged, critical_value
    )
