"""The record of how a report was made, so that a saved one can be understood and repeated without its request."""

from collections import defaultdict
from typing import Any

import numpy as np

from rocserve.endpoints.report.schema import ReportRequest, ReportResponse
from rocserve.planning.plan import Plan
from rocserve.render import wording
from rocserve.schemas.fields import COLUMN_FIELDS
from rocserve.schemas.instants import Times
from rocserve.schemas.requests import Request
from rocserve.spelling import canonical, exact

_MOST_NAMES = 6
# The options that a report states in other words.
_STATED = ("models", "positive_label", "also_positive", "classes")
_CONSTRAINTS = {
    "min_recall": "a recall of at least {}",
    "min_precision": "a precision of at least {}",
    "max_fpr": "a false positive rate of at most {}",
    "max_flagged_rate": "a share of predicted positives of at most {}",
    "max_flagged": "at most {} predicted positives",
}


def merged_labels(request: ReportRequest, plan: Plan) -> dict[str, list[str]]:
    """The labels of each class that has several. A binary problem's classes are `positive` and `negative`."""
    labels, truth = request.labels, plan.truth
    classes = ["negative", "positive"] if truth.kind == "binary" else truth.classes
    if labels is None or truth.actual.ndim > 1 or len(labels.names) < 2:
        return {}
    class_of = np.full(len(labels.names) + 1, -1)
    class_of[plan.row_filter.of(labels.codes)] = truth.actual
    by_class: dict[str, dict[str, str]] = defaultdict(dict)
    for code in np.flatnonzero(class_of[:-1] >= 0).tolist():
        by_class[classes[class_of[code]]].setdefault(canonical(labels.names[code]), labels.names[code])
    return {name: sorted(spellings.values()) for name, spellings in by_class.items() if len(spellings) > 1}


def threshold_rule(request: Request) -> str:
    """The goal of a chosen threshold, as in "for the best F1 with a recall of at least 0.8"; or else empty."""
    given = {name: value for name, value in vars(request).items() if value is not None}
    bounds = " and ".join(text.format(exact(given[name])) for name, text in _CONSTRAINTS.items() if name in given)
    bounds += " at the worse end of its interval" * bool(given.get("assured"))
    aims = [f"the best {wording.term(given['optimize'])}"] if "optimize" in given else []
    goal = " with ".join(filter(None, [*aims, bounds]))
    return goal and f"for {goal}"


def sentences(request: ReportRequest, response: ReportResponse) -> list[str]:
    """The files, the merged labels, and every option that differs from its default."""
    lines = []
    if files := response.get("files"):
        lines.append(f"File{'s' * (len(files) > 1)}: {_listed(files)}.")
    for name, labels in response.get("merged_labels", {}).items():
        lines.append(f"Counted as {name if response['task'] == 'binary' else _listed([name])}: {_listed(labels)}.")
    options = {name: value for name, value in request.given().items() if name not in {*COLUMN_FIELDS, *_STATED}}
    if options:
        lines.append(f"Options: {'; '.join(f'{name} = {_spelled(value)}' for name, value in options.items())}.")
    return lines


def _listed(names: list[str]) -> str:
    return wording.first_few([wording.short_name(name, 60) for name in names], _MOST_NAMES)


def _spelled(value: Any) -> str:
    if isinstance(value, dict):
        return _listed([f"{key}: {_spelled(entry)}" for key, entry in value.items()])
    if isinstance(value, list | tuple):
        return _listed(list(map(_spelled, value)))
    if isinstance(value, Times):
        return f"{np.datetime64(int(value.seconds[0]), 's')}{'' if np.any(value.is_local) else 'Z'}"
    if isinstance(value, bool) or value is None:
        return {True: "true", False: "false", None: "null"}[value]
    return exact(value) if isinstance(value, float) else wording.short_name(str(value), 60)
