"""Combinations in which an option would silently have no effect. Each is an error unless the option has its default.

The conflicts of the fields that endpoints share are here, and an endpoint's own are in its `plan.py`.
"""

from rocserve.errors import RequestError, invalid
from rocserve.planning.options import Options
from rocserve.schemas.requests import CurveFields, RangeFields, TargetFields, fields_of

# The reasons and remedies that several options share.
NEEDS_SCORES = "needs scores, but there are only `predictions`", "send the model's scores in their place"
NOT_FOR_MULTICLASS = (
    "does not apply to a multiclass problem, where the best column is predicted",
    "send a `label_matrix` for a threshold on each class",
)
ONLY_FOR_BINARY = (
    "is for binary problems, but here each class is taken against the rest",
    "send one class's `scores`, with its `positive_label`",
)

_TUNING = ("optimize", "min_precision", "min_recall", "max_fpr", "max_flagged_rate", "max_flagged")
_FEWEST_REPLICATES = 20
_NARROWEST_RANGE = 1e-9


def conflicting(name: str, why: str, remedy: str) -> RequestError:
    """The error for an option that is valid alone."""
    return invalid((name,), f"`{name}` {why}. Leave it out, or {remedy}.")


def check_unset(options: Options, names: tuple[str, ...], why: str, remedy: str) -> None:
    """Rejects the first of these options that the request sets."""
    for name in names:
        if name in options.sent:
            raise conflicting(name, why, remedy)


def check_conflicts(options: Options) -> None:
    """Raises the first conflict among the shared options."""
    _check_values(options)
    _check_fit_to_data(options)
    _check_threshold_options(options)
    if "average" in options.sent:
        _check_average(options)
    _check_ranking_options(options)
    _check_segment_options(options)
    _check_cutoff_options(options)


def _check_values(options: Options) -> None:
    request, sent = options.request, options.sent
    ranges = fields_of(request, RangeFields)
    for name, ends in ("fpr_range", ranges.fpr_range), ("tpr_range", ranges.tpr_range):
        if ends and ends[1] - ends[0] < _NARROWEST_RANGE:
            raise invalid((name,), "Send `[from, to]`, with `from` below `to`.")
    if "max_points" in sent and fields_of(request, CurveFields).max_points == 1:
        raise invalid(("max_points",), "A curve has two ends. Send 2 or more, or 0 to leave curves out.")
    if 0 < (options.ranking.bootstrap or 0) < _FEWEST_REPLICATES:
        message = f"Send {_FEWEST_REPLICATES} or more; 1000 is usual."
        raise invalid(("bootstrap",), f"Too few replicates cannot estimate a standard error. {message}")


def _check_fit_to_data(options: Options) -> None:
    """The options that need scores, or a certain task."""
    request, sent, task = options.request, options.sent, options.task
    if not options.has_scores:
        names = "threshold", *_TUNING, "top_k", "fpr_range", "tpr_range", "groups", "direction"
        check_unset(options, names, *NEEDS_SCORES)
        if "max_points" in sent and isinstance(request, CurveFields) and not options.has_confidences:
            raise conflicting("max_points", *NEEDS_SCORES)
    if "ids" in sent and "examples" not in sent:
        raise conflicting("ids", "is for `examples`", "send `examples` too, such as 20")
    if task == "multiclass":
        check_unset(options, ("threshold", *_TUNING), *NOT_FOR_MULTICLASS)
    if task != "binary":
        check_unset(options, ("positive_label", "prevalence", "costs_fp", "costs_fn"), *ONLY_FOR_BINARY)
    if "top_k" in sent and task != "multiclass":
        remedy = "send `labels` with a `score_matrix`, of more than two columns or with `task: multiclass`"
        raise conflicting("top_k", "is for multiclass problems", remedy)


def _check_threshold_options(options: Options) -> None:
    sent = options.sent
    if options.gives_threshold:
        check_unset(options, _TUNING, "chooses a threshold, but one is given too", "leave out the given threshold")
    if "max_flagged" in sent and "prevalence" in sent:
        message = (
            "`max_flagged` counts rows, and `prevalence` does not say how many rows the population has. Send the "
            "capacity as a fraction in `max_flagged_rate`, or send `weights` that add up to the population in place of "
            "`prevalence`."
        )
        raise invalid(("max_flagged",), message)
    if "assured" in sent and not options.decision.has_rate_constraint and "min_accuracy" not in sent:
        raise conflicting("assured", "needs a constraint on a rate", "send one, such as `min_precision`")
    if "assured" in sent and "clusters" in sent:
        raise conflicting("assured", "has no guarantee with `clusters`", "send one row from each cluster")
    if not options.has_decisions:
        remedy = "send `threshold`, or choose one with `optimize` or a constraint"
        check_unset(options, ("beta", "cost_fp", "cost_fn", "costs_fp", "costs_fn"), "needs a threshold", remedy)
    for constant, column in ("cost_fp", "costs_fp"), ("cost_fn", "costs_fn"):
        if constant in sent and column in sent:
            raise conflicting(constant, f"is overridden by `{column}`", "leave out that column")


def _check_average(options: Options) -> None:
    average, has_groups = options.average, "groups" in options.sent
    if options.task == "binary" and not (has_groups and average == "weighted"):
        why = "needs more than two classes; only `weighted` also applies to `groups`"
        raise conflicting("average", why, "send `task: multiclass` to average over both classes")
    if average == "one_vs_one" and not (options.has_roc_auc and options.has_scores and options.partial_range is None):
        why = "cannot be `one_vs_one` here: that is for the whole ROC AUC only"
        raise conflicting("average", why, "send `macro`, `weighted` or `micro`")
    if average in ("micro", "one_vs_one") and has_groups:
        why = "cannot pool or pair the classes with `groups`, whose means are taken class by class"
        raise conflicting("average", why, "send `macro` or `weighted`")
    if average == "samples" and not (options.task == "multilabel" and options.has_decisions):
        why = "cannot be `samples` here: that is for the precision, recall and F1 of multilabel predictions"
        raise conflicting("average", why, "send `macro`, `weighted` or `micro`")


def _check_ranking_options(options: Options) -> None:
    sent = options.sent
    if "tpr_range" in sent and "fpr_range" in sent:
        why = "cannot go with `fpr_range`, since there is one partial AUC"
        raise conflicting("tpr_range", why, "leave out `fpr_range`")
    if "k" in sent and "groups" not in sent:
        raise conflicting("k", "needs `groups`", "send those, such as the query of each row")
    if "k" in sent and ("weights" in sent or "prevalence" in sent):
        why = "counts ranks, which `weights` and `prevalence` do not change"
        raise conflicting("k", why, "leave those out, and send repeated rows as `counts`")
    if options.ranking.bootstrap and not options.max_points and not options.chooses_threshold:
        why = "is for bands on curves, and there are none; other intervals do not need it"
        raise conflicting("bootstrap", why, "ask for curves with `max_points`")
    if "seed" in sent and not options.ranking.bootstrap:
        raise conflicting("seed", "is for `bootstrap`, and nothing else is random", "send `bootstrap` too")


def _check_segment_options(options: Options) -> None:
    request, sent = options.request, options.sent
    columns = len(request.segments or ()) + len(request.numeric_segments or ())
    if not request.numeric_segments:
        names = ("segment_edges",) if request.searches_other_columns else ("segment_bins", "segment_edges")
        check_unset(options, names, "needs `numeric_segments`", "send those too")
    if "cross" in sent and columns < 2:
        raise conflicting("cross", "needs two columns of segments", "send at least two")
    if not columns:
        check_unset(options, ("gaps", "gate_segments"), "needs `segments` or `numeric_segments`", "send one of those")
    if "references" in sent and "gaps" not in sent:
        raise conflicting("references", "needs `gaps`", "set `gaps` to true")
    if "gate_segments" in sent and sent.isdisjoint(("models", "arms")) and not fields_of(request, TargetFields).targets:
        raise conflicting("gate_segments", "needs `targets`", "send those too")


def _check_cutoff_options(options: Options) -> None:
    names, sent = ("min_confidence", "min_accuracy"), options.sent
    if options.task != "multiclass":
        check_unset(options, names, "is for multiclass problems", "send one label for each row, in `labels`")
    if sent.issuperset(names):
        why = "is chosen by `min_accuracy`, which is given too"
        raise conflicting("min_confidence", why, "leave out `min_accuracy`")
