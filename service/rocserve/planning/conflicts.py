"""Combinations in which an option would silently have no effect. Each is an error unless the option has its default.

The conflicts of the shared groups of fields are here. An endpoint declares its own by calling `conflict`.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rocserve.errors import invalid
from rocserve.planning.options import Options
from rocserve.schemas.gaps import GapFields
from rocserve.schemas.requests import (
    CurveFields,
    DecisionFields,
    Fields,
    Group,
    GroupFields,
    MatrixFields,
    PredictionFields,
    RangeFields,
    RankingFields,
    Request,
    TopKFields,
    fields_of,
    is_changed,
)

_CHOOSING = "optimize min_precision min_recall max_fpr max_flagged_rate max_flagged"
_FEWEST_REPLICATES = 20
_NARROWEST_RANGE = 1e-9


@dataclass(frozen=True)
class Conflict:
    """A condition under which one option is rejected, on the endpoints that take its group of fields."""

    group: type[Fields]
    option: str
    applies: Callable[[Any, Options], bool]
    message: str
    rank: int
    """Of several conflicts, the one declared first is reported."""


_CONFLICTS: dict[str, list[Conflict]] = defaultdict(list)


def reject(group: type[Group], names: str, applies: Callable[[Group, Options], bool], message: str) -> None:
    """Declares that each of the space-separated options in `names` is rejected wherever `applies` is true."""
    for name in names.split():
        assert name in group.model_fields, name
        rank = sum(map(len, _CONFLICTS.values()))
        _CONFLICTS[name].append(Conflict(group, name, applies, message.replace("{}", f"`{name}`"), rank))


def conflict(group: type[Group], names: str, applies: Callable[[Group, Options], bool], why: str, remedy: str) -> None:
    """Declares an error for options that are valid alone: "`name` {why}. Leave it out, or {remedy}"."""
    reject(group, names, applies, f"{{}} {why}. Leave it out, or {remedy}.")


def check_conflicts(options: Options) -> None:
    request = options.request
    found = [
        each
        for name in _CONFLICTS.keys() & request.model_fields_set
        if is_changed(request.__dict__[name], type(request).model_fields[name].default)
        for each in _CONFLICTS[name]
        if each.group in type(request).__mro__ and each.applies(request, options)
    ]
    if found:
        first = min(found, key=lambda each: each.rank)
        raise invalid((first.option,), first.message)


def _is_narrow(ends: list[float] | None) -> bool:
    return ends is not None and ends[1] - ends[0] < _NARROWEST_RANGE


def _has_groups(options: Options) -> bool:
    return fields_of(options.request, GroupFields).groups is not None


def needs_scores(group: type[Fields], names: str) -> None:
    why = "needs scores, but there are only `predictions`"
    conflict(group, names, lambda _, o: not o.has_scores, why, "send the model's scores in their place")


def not_for_multiclass(group: type[Fields], names: str) -> None:
    why = "does not apply to a multiclass problem, where the best column is predicted"
    conflict(
        group, names, lambda _, o: o.task == "multiclass", why, "send a `label_matrix` for a threshold on each class"
    )


def only_for_binary(group: type[Fields], names: str) -> None:
    why = "is for binary problems, but here each class is taken against the rest"
    conflict(group, names, lambda _, o: o.task != "binary", why, "send one class's `scores`, with its `positive_label`")


_ENDS = "Send `[from, to]`, with `from` below `to`."
reject(RangeFields, "fpr_range", lambda r, _: _is_narrow(r.fpr_range), _ENDS)
reject(RangeFields, "tpr_range", lambda r, _: _is_narrow(r.tpr_range), _ENDS)
reject(
    CurveFields,
    "max_points",
    lambda r, _: r.max_points == 1,
    "A curve has two ends. Send 2 or more, or 0 to leave curves out.",
)
reject(
    RankingFields,
    "bootstrap",
    lambda r, _: 0 < (r.bootstrap or 0) < _FEWEST_REPLICATES,
    f"Too few replicates cannot estimate a standard error. Send {_FEWEST_REPLICATES} or more; 1000 is usual.",
)

needs_scores(DecisionFields, f"threshold {_CHOOSING} top_k")
needs_scores(RangeFields, "fpr_range tpr_range")
needs_scores(GroupFields, "groups")
needs_scores(RankingFields, "direction")
conflict(
    CurveFields,
    "max_points",
    lambda _, o: not (o.has_scores or o.has_confidences),
    "needs scores, but there are only `predictions`",
    "send the model's scores in their place",
)
conflict(PredictionFields, "ids", lambda r, _: not r.examples, "is for `examples`", "send `examples` too, such as 20")
not_for_multiclass(DecisionFields, f"threshold {_CHOOSING}")
only_for_binary(Request, "positive_label prevalence")
only_for_binary(DecisionFields, "costs_fp costs_fn")

conflict(
    RankingFields,
    "direction",
    lambda _, o: o.request.predictions is not None and o.has_scores,
    "does not apply to `confidences`, where higher is always more confident",
    "send `scores` in their place",
)
conflict(
    DecisionFields,
    "top_k",
    lambda _, o: o.task != "multiclass",
    "is for multiclass problems",
    "send `labels` with a `score_matrix`, of more than two columns or with `task: multiclass`",
)
conflict(
    DecisionFields,
    _CHOOSING,
    lambda _, o: o.gives_threshold,
    "chooses a threshold, but one is given too",
    "leave out the given threshold",
)
reject(
    DecisionFields,
    "max_flagged",
    lambda _, o: o.request.prevalence is not None,
    "`max_flagged` counts rows, and `prevalence` does not say how many rows the population has. Send the capacity as "
    "a fraction in `max_flagged_rate`, or send `weights` that add up to the population in place of `prevalence`.",
)
conflict(
    DecisionFields,
    "assured",
    lambda r, o: not r.has_rate_constraint and o.predicting.min_accuracy is None,
    "needs a constraint on a rate",
    "send one, such as `min_precision`",
)
conflict(
    DecisionFields,
    "assured",
    lambda _, o: o.request.clusters is not None,
    "has no guarantee with `clusters`",
    "send one row from each cluster",
)
conflict(
    DecisionFields,
    "beta cost_fp cost_fn costs_fp costs_fn",
    lambda _, o: not o.has_decisions,
    "needs a threshold",
    "send `threshold`, or choose one with `optimize` or a constraint",
)
conflict(
    RangeFields,
    "tpr_range",
    lambda r, _: r.fpr_range is not None,
    "cannot go with `fpr_range`, since there is one partial AUC",
    "leave out `fpr_range`",
)
conflict(
    MatrixFields,
    "average",
    lambda r, o: o.task == "binary" and not (_has_groups(o) and r.average == "weighted"),
    "needs more than two classes; only `weighted` also applies to `groups`",
    "send `task: multiclass` to average over both classes",
)
conflict(
    MatrixFields,
    "average",
    lambda r, o: r.average == "one_vs_one" and not (o.has_roc_auc and o.has_scores and o.partial_range is None),
    "cannot be `one_vs_one` here: that is for the whole ROC AUC only",
    "send `macro`, `weighted` or `micro`",
)
conflict(
    MatrixFields,
    "average",
    lambda r, o: r.average in ("micro", "one_vs_one") and _has_groups(o),
    "cannot pool or pair the classes with `groups`, whose means are taken class by class",
    "send `macro` or `weighted`",
)
conflict(
    MatrixFields,
    "average",
    lambda r, o: r.average == "samples" and not (o.task == "multilabel" and o.has_decisions),
    "cannot be `samples` here: that is for the precision, recall and F1 of multilabel predictions",
    "send `macro`, `weighted` or `micro`",
)
conflict(TopKFields, "k", lambda r, _: r.groups is None, "needs `groups`", "send those, such as the query of each row")
conflict(
    TopKFields,
    "k",
    lambda _, o: o.request.weights is not None or o.request.prevalence is not None,
    "counts ranks, which `weights` and `prevalence` do not change",
    "leave those out, and send repeated rows as `counts`",
)
conflict(
    RankingFields,
    "bootstrap",
    lambda r, o: bool(r.bootstrap) and not o.max_points and not o.chooses_threshold,
    "is for bands on curves, and there are none; other intervals do not need it",
    "ask for curves with `max_points`",
)
conflict(
    RankingFields,
    "seed",
    lambda r, _: not r.bootstrap,
    "is for `bootstrap`, and nothing else is random",
    "send `bootstrap` too",
)


def _column_count(request: Request) -> int:
    return len(request.segments or ()) + len(request.numeric_segments or ())


conflict(
    Request,
    "segment_bins",
    lambda r, _: not (r.numeric_segments or r.searches_other_columns),
    "needs `numeric_segments`",
    "send those too",
)
conflict(Request, "segment_edges", lambda r, _: not r.numeric_segments, "needs `numeric_segments`", "send those too")
conflict(Request, "cross", lambda r, _: _column_count(r) < 2, "needs two columns of segments", "send at least two")
conflict(
    GapFields,
    "gaps",
    lambda _, o: not _column_count(o.request),
    "needs `segments` or `numeric_segments`",
    "send one of those",
)
conflict(GapFields, "references", lambda r, _: not r.gaps, "needs `gaps`", "set `gaps` to true")
