"""Each period's figures minus those of the reference, and the gate's verdicts on them."""

from collections.abc import Sequence

import numpy as np

from rocserve.core import comparison
from rocserve.core.arrays import Bools
from rocserve.core.change import change
from rocserve.core.contrast import DifferenceTest
from rocserve.evaluation.compared import depends_on_prevalence, statistic_at
from rocserve.evaluation.differences import Contrast
from rocserve.evaluation.gate import Judgement
from rocserve.evaluation.views import BinaryView
from rocserve.evaluation.warnings import Warnings
from rocserve.refusal import Path


def judge(periods: BinaryView, reference: BinaryView, names: Sequence[str], judged: Bools) -> Judgement:
    """The changes in the `judged` periods, at the reference's share of positives. They hold jointly over those."""
    plan, tests = periods.plan, int(np.count_nonzero(judged))
    views = levelled = periods, reference
    if plan.prevalence is None:
        positives, negatives = reference.truth.masses[:, 0]
        prevalence = float(positives / (positives + negatives))
        levelled = periods.at_prevalence(prevalence, None), reference.at_prevalence(prevalence, None)
    contrasts: dict[Path, Contrast] = {}
    for name in names:
        used = levelled if depends_on_prevalence(periods, name) else views
        own, before = (view.once(statistic_at, (name,)) for view in used)
        test = DifferenceTest.of(change(own, before).only(judged, ""), plan.alpha / tests)
        contrasts[name,] = Contrast(test, test.p_value, comparison.holm(test.p_value, tests))
    # That a period is too small to pass is no news: only `worse` raises an alarm.
    return Judgement.of(Warnings(periods.slices, []), plan, contrasts, misses_constraints=False)
