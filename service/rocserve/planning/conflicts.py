"""Options that a caller would wrongly believe had worked. Each is refused unless it has its default value."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from rocserve.lazy import lazy
from rocserve.planning.columns import Kind, Source, option
from rocserve.refusal import invalid
from rocserve.schemas.requests import CalibrationRequest, CompareRequest, Request, RocRequest, ThresholdRequest

RATE_CONSTRAINTS = ("min_precision", "min_recall", "max_fpr", "max_flagged_rate")
CHOOSING = ("optimize", *RATE_CONSTRAINTS, "max_flagged")
AT_THRESHOLD = ("accuracy", "precision", "recall", "f1")
_GIVING = ("threshold", "thresholds")
_RANGES = ("fpr_range", "tpr_range")
_FEWEST_REPLICATES = 20
_NARROWEST_RANGE = 1e-9


@dataclass(frozen=True, eq=False)
class Asked:
    """What a request asks for."""

    request: Request
    kind: Kind
    sources: list[Source]

    def __getitem__(self, name: str) -> Any:
        return option(self.request, name)

    @lazy
    def _given(self) -> set[str]:
        return {name for name, value in self.request.__dict__.items() if value is not None}

    def has(self, *names: str) -> bool:
        return not self._given.isdisjoint(names)

    @lazy
    def scores(self) -> bool:
        return any(source.scores is not None for source in self.sources)

    @lazy
    def predictions(self) -> bool:
        return any(source.scores is None for source in self.sources)

    @lazy
    def compares(self) -> bool:
        return isinstance(self.request, CompareRequest)

    @lazy
    def decisions(self) -> bool:
        """Whether the response has threshold results."""
        if self.compares:
            return self.has(*_GIVING, *CHOOSING) or self.predictions or self.kind == "multiclass"
        return isinstance(self.request, ThresholdRequest)

    @lazy
    def curves(self) -> bool:
        return bool(self["max_points"]) and self.scores

    @property
    def deciding(self) -> list[str]:
        """The metrics behind a comparison's verdict."""
        named: list[str] | None = self["decide_on"]
        return named or (["f1"] if self.predictions else ["auc", "average_precision"])

    def decides_on(self, metrics: set[str]) -> bool:
        return not metrics.isdisjoint(self.deciding)


_NEED_SCORES = (*_GIVING, *CHOOSING, *_RANGES, "threshold_sweep", "direction", "directions", "top_k", "max_points")

# The options, when they are refused, and why.
_CONFLICTS: list[tuple[tuple[str, ...], Callable[[Asked], bool], str]] = [
    (_NEED_SCORES, lambda a: not a.scores, "needs scores, but there are only `predictions`"),
    (
        (*_GIVING, *CHOOSING, "threshold_sweep"),
        lambda a: a.kind == "multiclass",
        "does not apply to a multiclass problem, where the best column is predicted; a `label_matrix` takes it",
    ),
    (
        ("positive_label", "prevalence", "prevalence_sweep"),
        lambda a: a.kind != "binary",
        "is for binary problems, but here each class is taken against the rest",
    ),
    (("top_k",), lambda a: a.kind != "multiclass", "needs `labels` with a `score_matrix`"),
    (CHOOSING, lambda a: a.has(*_GIVING), "chooses a threshold, but one is given too"),
    (("thresholds",), lambda a: a.has("threshold"), "takes the place of `threshold`, which is given too"),
    (("thresholds",), lambda a: not a.compares and a.kind != "multilabel", "needs a `label_matrix`; use `threshold`"),
    (("direction",), lambda a: a.has("directions"), "is overridden by `directions`"),
    (("assured",), lambda a: not a.has(*RATE_CONSTRAINTS), "needs a constraint on a rate, such as `min_precision`"),
    (("assured",), lambda a: a.has("clusters"), "cannot be promised with `clusters`"),
    (("beta", "cost_fp", "cost_fn"), lambda a: not a.decisions, "needs a threshold, given or chosen"),
    (("tpr_range",), lambda a: a.has("fpr_range"), "cannot go with `fpr_range`, since there is one partial area"),
    (
        ("average",),
        lambda a: a.kind == "binary" and not (a.has("groups") and a["average"] == "weighted"),
        "needs more than two classes or a matrix; only `weighted` also applies to `groups`",
    ),
    (
        ("average",),
        lambda a: (
            a["average"] == "one_vs_one"
            and not (isinstance(a.request, RocRequest | CompareRequest) and a.scores and not a.has(*_RANGES))
        ),
        "cannot be `one_vs_one` here: that is for the whole ROC area only",
    ),
    (
        ("average",),
        lambda a: a["average"] in ("micro", "one_vs_one") and a.has("groups"),
        "must be `macro` or `weighted` with `groups`, whose means are taken class by class",
    ),
    (
        ("average",),
        lambda a: isinstance(a.request, CalibrationRequest) and a.kind == "multiclass",
        "does not apply: multiclass calibration is that of whole rows, and of the top class",
    ),
    (
        ("bootstrap",),
        lambda a: bool(a["bootstrap"]) and not a.curves and not a.has(*CHOOSING),
        "is for bands on curves and for chosen thresholds, and there are neither; other intervals do not need it",
    ),
    (("seed",), lambda a: not a["bootstrap"], "is for `bootstrap`, and nothing else is random"),
    (
        ("decide_on",),
        lambda a: a.decides_on(set(AT_THRESHOLD)) and not a.decisions,
        "names a metric that needs a threshold, given or chosen",
    ),
    (
        ("decide_on",),
        lambda a: a.decides_on({"auc", "partial_auc_standardized", "average_precision"}) and a.predictions,
        "names an area, which a model with `predictions` does not have",
    ),
    (
        ("decide_on",),
        lambda a: a.decides_on({"partial_auc_standardized"}) and not a.has(*_RANGES),
        "names the partial area, which needs `fpr_range` or `tpr_range`",
    ),
]

# Values that are in a field's range, but make no sense.
_UNFIT: list[tuple[tuple[str, ...], Callable[[Any], bool], str]] = [
    (_RANGES, lambda ends: ends[1] - ends[0] < _NARROWEST_RANGE, "Send `[from, to]`, with `from` below `to`."),
    (("max_points",), lambda points: points == 1, "A curve has two ends. Send 2 or more, or 0 to leave curves out."),
    (
        ("bootstrap",),
        lambda replicates: 0 < replicates < _FEWEST_REPLICATES,
        f"Too few replicates show no spread. Send {_FEWEST_REPLICATES} or more; 1000 is usual.",
    ),
]
_OPTIONS = {name for names, _, _ in (*_CONFLICTS, *_UNFIT) for name in names}


def check_conflicts(asked: Asked) -> None:
    changed = set(_changed_options(asked.request))
    if not changed:
        return
    for names, is_unfit, message in _UNFIT:
        for name in names:
            if name in changed and is_unfit(asked[name]):
                raise invalid((name,), message)
    for names, applies, why in _CONFLICTS:
        for name in names:
            if name in changed and applies(asked):
                raise invalid((name,), f"`{name}` {why}. Leave it out, or change the rest of the request.")


def _changed_options(request: Request) -> Iterator[str]:
    for name in request.model_fields_set & _OPTIONS:
        if option(request, name) != type(request).model_fields[name].default:
            yield name
