"""Each model's output on the kept rows, with its direction and how its threshold is found."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocserve.core.arrays import Floats
from rocserve.core.counting.problem import BinaryProblem, Scores
from rocserve.core.counting.sample import Sample
from rocserve.core.threads import scan
from rocserve.core.thresholds.candidates import CandidateThresholds
from rocserve.core.thresholds.selective import correctness_problem
from rocserve.dataset.columns import OutputColumn
from rocserve.dataset.models import DecisionRule, check_one_each
from rocserve.dataset.scores import are_probabilities, as_probabilities, scores_of
from rocserve.dataset.truth import Truth
from rocserve.errors import invalid
from rocserve.frozen import frozen
from rocserve.lazy import lazy
from rocserve.planning.conflicts import conflicting
from rocserve.planning.options import Options


@frozen
class Output:
    """One model's scores or predictions. The arms of an A/B test share one column; each has only some of its rows."""

    name: str
    scores: Floats | None
    predictions: NDArray[Any] | None
    higher_is_positive: bool
    thresholds: list[float] | None
    """A threshold for each class; None if they are tuned, or if there are no thresholds."""
    sent_confidences: Floats | None
    """With multiclass predictions: the confidence in each, on any scale. NaN only where the model abstains."""
    abstention: int | None
    """In a multiclass problem: the prediction that stands for no answer, which is the number of classes."""
    sorts: dict[range | None, Scores] | None = None
    """In a report: the classes' scores on all rows, which the sections share so as to sort them once."""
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
            position_of_best = np.argmax if self.higher_is_positive else np.argmin
            return np.concatenate(scan(lambda rows: position_of_best(rows, axis=1), self.scores))
        return Scores(self.scores, self.higher_is_positive).flagged_at(np.array(self.thresholds))


def outputs_of(options: Options) -> list[Output]:
    data, rules, truth = options.data, options.rules, options.data.truth
    check_one_each("thresholds", options.class_thresholds, len(truth.classes), "class")
    scores_by_column = {column: _scores(options, column) for column in data.columns}
    columns = data.columns if data.arms is None else data.columns * len(data.names)
    outputs, abstention = [], len(truth.classes) if truth.kind == "multiclass" else None
    for index, (name, column, rule) in enumerate(zip(data.names, columns, rules, strict=True)):
        scores, predictions, confidences = scores_by_column[column], None, None
        if not rule.higher_is_positive and column.scores is None:
            _check_direction(options, column, index)
        if scores is None:
            predictions = truth.predicted[column]
            confidences = None if column.confidences is None else data.row_filter.of(column.confidences)
        thresholds = options.class_thresholds or _thresholds(options, column, rule, scores)
        outputs.append(Output(name, scores, predictions, rule.higher_is_positive, thresholds, confidences, abstention))
    return outputs


def _check_direction(options: Options, column: OutputColumn, index: int) -> None:
    """Rejects `lower` for a model with predictions, unless it is the common direction and changes nothing for it."""
    if "directions" in options.sent:
        raise invalid(("directions", index), "This model has `predictions`, which have no direction. Send `higher`.")
    if column.confidences is not None:
        why = "does not apply to `confidences`, where higher is always more confident"
        remedy = "send `directions`, one for each model" if len(options.data.columns) > 1 else "send `scores` instead"
        raise conflicting("direction", why, remedy)


def _scores(options: Options, column: OutputColumn) -> Floats | None:
    scores = scores_of(column, options.data.truth, options.data.row_filter)
    if scores is None or not options.needs_probabilities:
        return scores
    return as_probabilities(scores, column.path, options.data.row_filter, options.needs_probabilities)


def _thresholds(
    options: Options, column: OutputColumn, rule: DecisionRule, scores: Floats | None
) -> list[float] | None:
    """A model's threshold, once for each class, after checking that it suits the model's output."""
    if scores is None and rule.is_given and "thresholds" in options.sent:
        raise invalid(rule.path, "This model has `predictions`, which take no threshold. Send null in its place.")
    if scores is None or not options.has_decisions or options.task == "multiclass" or options.chooses_threshold:
        return None
    remedy = "Send a number, or choose one with `optimize` or a constraint such as `min_recall`."
    if not rule.is_given and rule.path[0] in options.request.model_fields_set:
        raise invalid(rule.path, f"The threshold is null. {remedy}")
    if rule.threshold is None or not (rule.is_given or are_probabilities(scores)):
        message = f"`threshold` defaults to 0.5 only for scores from 0 to 1 where higher is positive. {remedy}"
        raise invalid(rule.path, message)
    predicted = None if rule.is_given else options.data.truth.predicted.get(column)
    if predicted is not None and (is_reversed := (scores >= rule.threshold) != predicted).any():
        message = (
            "This is below 0.5, so the default threshold would reverse the row's prediction. Leave `confidences` out "
            "to evaluate the predictions as they are, or send a `threshold`."
        )
        raise invalid((*column.confidences_path, *options.data.row_filter.first(is_reversed)), message)
    return [rule.threshold] * len(options.data.truth.classes)
