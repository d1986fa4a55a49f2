"""The warnings of `/monitor`."""

import numpy as np

from rocserve.core.arrays import Bools
from rocserve.endpoints.compare.verdicts import Difference
from rocserve.endpoints.monitor.alarms import LATEST
from rocserve.endpoints.monitor.plan import MonitorPlan, Periods
from rocserve.endpoints.monitor.traffic import PeriodData
from rocserve.evaluation import checks
from rocserve.evaluation.compared import statistic_at
from rocserve.evaluation.results import Nullable
from rocserve.evaluation.views import BinaryView
from rocserve.evaluation.warnings import Warnings

_LARGE_FALL = 0.15


def check_reference(warnings: Warnings, plan: MonitorPlan, periods: Periods, reference: BinaryView) -> None:
    own, first, end = warnings.at("reference"), periods.in_reference, periods.edges[periods.in_reference]
    message = (
        "The reference is the first quarter of the periods, so it grows as rows accrue, and can absorb a slow decay. "
        "To fix it where it is, send `reference_until`: {end}."
    )
    own.add("moving_reference", plan.request.reference_until is None, message, end=end)
    if first == len(periods.partition.values):
        message = "Every period is in the reference, so none is judged. Check `times`, `period` and `reference_until`."
    elif not reference.rows.sample.rows:
        message = "The reference has no labels, so only drift can raise an alarm."
    elif periods.fully_labelled <= first:
        message = "No period after the reference ends by `labelled_until`, so only drift can raise an alarm."
    else:
        message = ""
    own.add("not_judged", bool(message), message)
    checks.check_scores(own, reference, auc=reference.once(statistic_at, ("auc",)))


def check_power(warnings: Warnings, plan: MonitorPlan, changes: Nullable[dict[str, Difference]]) -> None:
    """Where there is no alarm: warns if the latest periods are too small for that to reassure."""
    if changes.measures is None:
        return
    falls = np.nan_to_num(-changes.measures["auc"].low[changes.where][-LATEST:], nan=1.0)
    length = plan.request.period
    message = "The latest {length}s, or the reference, have too few rows to rule out a fall of {fall} in ROC AUC."
    message += " Send a later `reference_until`" + ", or a longer `period`" * (length != "month") + "."
    warnings.at("periods").add(
        "too_few_to_alarm", np.median(falls) > _LARGE_FALL, message, length=length, fall=_LARGE_FALL
    )


def check_labels(warnings: Warnings, data: PeriodData, reference: PeriodData, judged: Bools) -> None:
    share, usual = (each.rows / (each.rows + each.unlabelled) for each in (data, reference))
    message = (
        "Only {share:.0%} of this period's rows are labelled, against {usual:.0%} in the reference, and the first "
        "labels to come are seldom typical. Send `labelled_until` to wait for the rest."
    )
    is_pending = judged & (share < usual / 2)
    warnings.at("data", "unlabelled").add("labels_pending", is_pending, message, share=share, usual=usual.item())


def gather(warnings: Warnings, of_periods: Warnings, is_labelled: Bools) -> None:
    """Gives each of the periods' warnings once, at the first period with labels that it concerns."""
    for warning in of_periods.gathered:
        if (where := warning.slices[is_labelled[warning.slices]]).size:
            first, others = int(where[0]), f" Likewise in {where.size - 1:,} more of the periods." * (where.size > 1)
            own = warnings.at("periods", first, *warning.path)
            own.add(warning.code, True, "{message}", message=warning.message(first) + others)
