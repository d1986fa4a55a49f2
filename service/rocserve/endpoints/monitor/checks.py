"""The warnings of `/monitor`."""

import numpy as np

from rocserve.core.arrays import Bools
from rocserve.core.contrasts.alarms import FEWEST_PERIODS
from rocserve.core.contrasts.drift import NULL_BIN, OTHERS_BIN
from rocserve.endpoints.compare.verdicts import TestedDifference
from rocserve.endpoints.monitor.alarms import Monitor
from rocserve.evaluation.warnings import Warnings

_LATEST = 7
_MOST_IN_RARE_CATEGORIES = 0.9
_UNDEFINED = (
    "There are labels in {span}, but no deciding metric is defined, as happens to precision when no row is predicted "
    "positive. Check the model and its threshold, and add `recall` to `decide_on`."
)


def check_reference(warnings: Warnings, monitor: Monitor) -> None:
    plan, periods, own = monitor.plan, monitor.periods, warnings.at("reference")
    message = (
        "The default reference depends on the rows that are sent, so it can absorb a slow decay. To fix it where it "
        "is, send `reference_until`: {end}."
    )
    own.add("moving_reference", plan.request.reference_until is None, message, end=periods.edges[periods.reference])
    count = monitor.reference_with_labels or monitor.reference_with_rows
    message = (
        "The reference has under {fewest} usable {length}s, which say nothing about ordinary variation. Only a "
        "collapse raises `degraded`, and `drifted` may be false. Send a later `reference_until`."
    )
    own.add("short_reference", count < FEWEST_PERIODS, message, fewest=FEWEST_PERIODS, length=plan.request.period)
    for column in monitor.features:
        mass = column.by_period.mass[:NULL_BIN, : periods.reference].sum(axis=1)
        message = (
            "The feature {name!r} has so many values that its ten commonest say little. If it is a number, send it in "
            "`numeric_features`."
        )
        is_diffuse = mass[OTHERS_BIN] > _MOST_IN_RARE_CATEGORIES * mass.sum()
        own.add("many_categories", is_diffuse, message, name=column.about["feature"])


def check_judged(
    warnings: Warnings, monitor: Monitor, changes: dict[str, TestedDifference] | None, is_degraded: bool
) -> None:
    """Warns if the lack of an alarm says little: the command exits with 4 on the first of these."""
    plan, periods, own = monitor.plan, monitor.periods, warnings.at("periods")
    length, due = plan.request.period, np.flatnonzero(periods.labels_are_due & periods.is_later)
    if not np.any(periods.is_later & periods.is_finished):
        message = "No finished {length} follows the reference. Check `times`, `period` and `reference_until`."
        warnings.at("reference").add("not_judged", True, message, length=length)
    elif not monitor.performance.view.rows.sample.rows:
        warnings.at("reference").add("not_judged", True, "There are no labels, so `degraded` cannot be raised.")
    elif not monitor.reference_with_labels and monitor.is_undefined[: periods.reference].any():
        warnings.at("reference").add("not_judged", True, _UNDEFINED, span="the reference")
    elif not monitor.reference_with_labels or not due.size:
        message = (
            "No {length} {side} the reference has final labels to judge, so `degraded` cannot be raised. Check "
            "`reference_until`, and `label_delay` or `labelled_until`."
        )
        side = "after" if monitor.reference_with_labels else "in"
        warnings.at("reference").add("not_judged", True, message, length=length, side=side)
    elif changes is None or not monitor.judged[due[-_LATEST:]].any():
        message = (
            "None of the latest {length}s could be judged on labels. If labels take longer, send that time as "
            "`label_delay`; otherwise check their feed, or send a longer `period`."
        )
        message = _UNDEFINED if monitor.is_undefined[due[-_LATEST:]].any() else message
        own.add("stale_labels", True, message, length=length, span=f"the latest {length}s")
    elif not is_degraded:
        last = int(np.flatnonzero(monitor.judged)[-1])
        is_worse = any(changes[metric].verdict[last] == "worse" for metric in plan.gate.metrics)
        message = "This {length} is worse than the reference, which is too short to tell whether that is unusual."
        is_unconfirmed = is_worse and monitor.reference_with_labels < FEWEST_PERIODS
        own.at(last).add("unconfirmed_fall", is_unconfirmed, message, length=length)
        message = (
            "The {length}s are too few or too small to show even a fall to chance, or the model is too close to "
            "chance. Send more of them, with a later `reference_until` if it is short."
        )
        is_weak = not is_unconfirmed and not monitor.shows_fall_to_chance()
        own.add("too_few_to_alarm", is_weak, message, length=length)


def check_labels(warnings: Warnings, monitor: Monitor) -> None:
    """Warns if the labels lag in the latest period in which they are due."""
    due = np.flatnonzero(monitor.periods.labels_are_due & (monitor.periods.rows.observations > 0))
    if due.size and monitor.labels_lag[last := int(due[-1])]:
        message = "This period has fewer labels than usual, and the first labels to come are seldom typical. "
        message += (
            "It was judged all the same: check `label_delay` or `labelled_until`."
            if monitor.has_deadline
            else "It is not judged until the rest have come. Send `label_delay` to say how long they take."
        )
        warnings.at("periods", last, "data", "unlabelled").add("labels_pending", True, message)


def gather(warnings: Warnings, of_periods: Warnings, is_labelled: Bools) -> None:
    """Gives each of the periods' warnings once, at the first period with labels that it concerns."""
    for warning in of_periods.gathered:
        if (where := warning.slices[is_labelled[warning.slices]]).size:
            first, others = int(where[0]), f" Likewise in {where.size - 1:,} more of the periods." * (where.size > 1)
            own = warnings.at("periods", first, *warning.path)
            own.add(warning.code, True, "{message}", message=warning.message(first) + others)
