"""The confidence below which a multiclass model abstains: as given, or chosen for a minimum accuracy."""

from dataclasses import replace

import numpy as np

from rocserve.core.inference import intervals
from rocserve.core.thresholds.candidates import CandidateThresholds
from rocserve.core.thresholds.confidence_set import ThresholdConfidenceSet, ThresholdGrid
from rocserve.core.thresholds.selective import LowestCutoff, confusion_at
from rocserve.errors import echo, invalid
from rocserve.planning.options import Options
from rocserve.planning.outputs import Output

# At a lower confidence level, the thresholds' confidence set is too small to give a standard error.
LOOSEST_ALPHA = 0.05


def with_cutoffs(options: Options, outputs: list[Output]) -> list[Output]:
    """The outputs, each abstaining below its cut-off if the request has one."""
    fields = options.predicting
    if fields.min_confidence is None and fields.min_accuracy is None:
        return outputs
    field = "min_confidence" if fields.min_accuracy is None else "min_accuracy"
    for output in outputs:
        whose = f" of {echo(output.name)}" if output.name else ""
        if output.confidences is None:
            raise invalid((field,), f"This needs the `confidences`{whose}, or a `score_matrix`. Send one of them.")
        if not output.higher_is_positive:
            raise invalid((field,), f"This needs higher scores{whose} to be more confident. Negate them.")
    if fields.min_accuracy is None:
        return [replace(output, cutoff=fields.min_confidence) for output in outputs]
    return [_tuned(options, output, index, fields.min_accuracy) for index, output in enumerate(outputs)]


@np.errstate(all="ignore")
def _tuned(options: Options, output: Output, index: int, accuracy: float) -> Output:
    data, alpha = options.data, 1 - options.request.confidence
    sample = data.sample if data.arms is None else data.sample.take(np.flatnonzero(data.arms.value_of_row == index))
    problem = output.correctness(sample, data.truth)
    if not problem.sample.rows:
        return replace(output, cutoff=np.inf)
    choice = LowestCutoff.of(problem, accuracy, intervals.critical_value(alpha) if options.decision.assured else None)
    grid = ThresholdGrid(choice, confusion_at(problem, choice.threshold))
    confidence_set = ThresholdConfidenceSet(grid, min(alpha, LOOSEST_ALPHA))
    ends = problem.scores.to_sort_keys(grid.keys[list(confidence_set.span)]).tolist()
    return replace(
        output,
        cutoff=np.inf if choice.point is None else choice.threshold,
        candidates=CandidateThresholds(confidence_set),
        alternatives=tuple(replace(output, cutoff=end) for end in ends),
    )
