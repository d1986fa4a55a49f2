"""Rows without a label: the guard against dropping them, and the weights that let the labelled rows stand for them."""

from dataclasses import dataclass, replace

import numpy as np

from rocserve.core.arrays import Bools, Floats, Ints, combined, renumber, sums_by_code
from rocserve.core.counting.sample import Sample, StratifiedDesign
from rocserve.core.inference import corrections
from rocserve.core.sampling import missingness, strata
from rocserve.dataset.columns import OutputColumn
from rocserve.dataset.covariates import Covariates, lower_is_positive
from rocserve.dataset.naming import Partition, partition
from rocserve.dataset.rows import RowFilter
from rocserve.dataset.truth import Truth
from rocserve.errors import invalid
from rocserve.limits import Limits
from rocserve.schemas.labelling import LabellingFields
from rocserve.schemas.requests import Request, fields_of, is_changed
from rocserve.schemas.responses import Stratum
from rocserve.spelling import natural_order

# The fields that `estimate` goes with. The study `labels` measures those that change an interval; a field that is not
# listed, as a new one is not, is rejected.
_WITH_ESTIMATE = {
    *("unlabelled", "strata", "labels", "label_matrix", "scores", "score_matrix", "predictions", "confidences"),
    *("models", "counts", "positive_label", "classes", "task", "drop_missing", "confidence", "direction", "directions"),
    *("segments", "numeric_segments", "segment_bins", "segment_edges", "cross", "max_points", "bins", "binning"),
    *("threshold", "thresholds", "threshold_sweep", "beta", "cost_fp", "cost_fn", "baseline", "margin", "margins"),
    *("class_margin", "decide_on", "targets", "gate_segments", "examples", "ids"),
}
_REMEDIES = {
    "weights": "If they are the inverse probabilities of being labelled, set `unlabelled` to `drop`",
    "ignore_labels": "Make those labels null if they mark unlabelled rows, or else filter those rows first",
}
_FEWEST_PER_PREDICTION = 5
# A predicted class with this share of the rows must have a label, however few labels there are.
_LARGE_CLASS = 0.1
_MOST_NAMED = 3


@dataclass(frozen=True, eq=False)
class Labelling:
    """The labelled rows, weighted to stand for the unlabelled ones too."""

    row_filter: RowFilter
    sample: Sample
    unlabelled: int
    strata: list[Stratum]


def check_labelling(request: Request) -> None:
    """Rejects the options whose confidence intervals have not been shown to hold under `estimate`."""
    fields = fields_of(request, LabellingFields)
    if fields.unlabelled != "estimate":
        if fields.strata is not None:
            raise invalid(("strata",), "`strata` needs `unlabelled: estimate`. Leave it out, or send that too.")
        return
    for name in sorted(request.model_fields_set - _WITH_ESTIMATE):
        if is_changed(getattr(request, name), type(request).model_fields[name].default):
            remedy = _REMEDIES.get(name, "Leave it out, or set `unlabelled` to `drop` for the labelled rows alone")
            raise invalid((name,), f"`{name}` has not been shown to hold with `unlabelled: estimate`. {remedy}.")


def check_dropping(request: Request, outputs: list[OutputColumn], truth: Truth, row_filter: RowFilter) -> None:
    """Rejects `drop_missing` if the unlabelled rows differ from the labelled ones, significantly and materially."""
    if not isinstance(request, LabellingFields) or request.unlabelled or truth.kind == "multilabel":
        return
    if not row_filter.unlabelled.size:
        return
    counts = None if request.counts is None else row_filter.of(request.counts)
    is_second = _two_classes(request, outputs[0], truth, row_filter)
    sizes = sums_by_code(is_second, counts, 2)
    if missingness.drops_few(sizes, sizes + _total(request, row_filter.unlabelled)):
        return
    rows, is_labelled = _with_unlabelled(row_filter, len(outputs[0].column))
    if (arms := getattr(request, "arms", None)) is None:
        _check_rows(request, outputs, truth, rows, is_labelled, is_second)
        return
    # Each arm has its own model, and may be labelled at its own rate.
    positions = np.arange(len(arms))[rows]
    for arm in np.unique(row_filter.of(arms.codes)).tolist():
        own = arms.codes[positions] == arm
        _check_rows(request, outputs, truth, positions[own], is_labelled[own], is_second[own[is_labelled]])


def _check_rows(
    request: Request, outputs: list[OutputColumn], truth: Truth, rows: Ints | slice, is_labelled: Bools, is_second: Ints
) -> None:
    covariates = Covariates.of(request, outputs, truth, rows, np.flatnonzero(is_labelled))
    table, counts = covariates.table, None if request.counts is None else request.counts[rows]
    units = request.clusters if request.clusters is not None else getattr(request, "groups", None)
    found = covariates.by_labelling_rate(1.0 if units is None else _design_effect(units[rows], is_labelled, counts))
    if not found.any():
        return
    (sizes, labelled), weights = table.totals(found), strata.weights_of(table, found)
    own_counts = None if counts is None else counts[is_labelled]
    seen = missingness.class_by_stratum(is_second, found[table.locate()], own_counts, weights.size)
    shifts = (
        missingness.shift_from_weighting(seen, weights),
        missingness.shift_from_unlabelled_strata(seen, weights, sizes),
    )
    if max(shifts) <= missingness.NEGLIGIBLE_SHIFT:
        return
    others = sizes - labelled
    shares, other_shares = labelled / labelled.sum(), others / others.sum()
    at = int(np.argmax(shares - other_shares))
    message = (
        f"{others.sum():,.0f} of {sizes.sum():,.0f} rows have no label, and they are unlike the rest, so dropping them "
        f"would bias the metrics: one range ({covariates.describe(found)[at]}) has {shares[at]:.1%} of the labelled "
        f"rows and {other_shares[at]:.1%} of the others. Set `unlabelled` to `estimate` for metrics of all rows, "
        "assuming that rows were picked for labelling only by their scores, their predictions and `strata`. Set it to "
        "`drop` for metrics of the labelled rows alone, as when the other labels have not come yet."
    )
    raise invalid(("unlabelled",), message)


def _design_effect(units: Ints, is_labelled: Bools, counts: Floats | None) -> float:
    """The factor on the variance of the labelled share, if whole clusters tend to be labelled together."""
    observations = np.ones(units.size) if counts is None else counts
    total = observations.sum()
    share = observations @ is_labelled / total
    sums = sums_by_code(units, observations * (is_labelled - share), 0)
    return max(float(sums @ sums / (total * share * (1 - share))), 1.0) if share < 1 else 1.0


def estimate(
    request: Request, outputs: list[OutputColumn], truth: Truth, row_filter: RowFilter, sample: Sample, limits: Limits
) -> Labelling:
    """The weights and strata of `unlabelled: estimate`. A sizeable range without any label is an error."""
    if truth.kind == "multilabel":
        raise invalid(("unlabelled",), "`estimate` is for binary and multiclass problems. Send `drop` instead.")
    rows, is_labelled = _with_unlabelled(row_filter, len(outputs[0].column))
    named = _named_strata(request, rows, limits)
    covariates = Covariates.of(request, outputs, truth, rows, np.flatnonzero(is_labelled), named)
    table, found, unmatched = covariates.table, _strata_of(covariates), 0.0
    if truth.kind == "binary" and covariates.predictions:
        patterns = combined(covariates.predictions)
        unmatched = strata.largest_unlabelled_part(table, found, patterns, corrections.UNSEEN_ROWS_IN_COUNTS)
    if covariates.scores:
        found = strata.by_score(table, found, covariates.scores[0])
    (sizes, labelled), weights = table.totals(found), strata.weights_of(table, found)
    listed: list[Stratum] = [
        {"description": text, "rows": int(size), "labelled": int(count), "weight": weight}
        for text, size, count, weight in zip(covariates.describe(found), sizes, labelled, weights.tolist(), strict=True)
    ]
    of_row = found[table.locate()]
    if not labelled.all():
        is_second = _two_classes(request, outputs[0], truth, row_filter)
        seen = missingness.class_by_stratum(is_second, of_row, sample.counts, weights.size)
        if missingness.shift_from_unlabelled_strata(seen, weights, sizes) > missingness.NEGLIGIBLE_SHIFT:
            raise invalid(("unlabelled",), _no_label_message(listed))
    weighted = sample.weighted(weights[of_row])
    is_partial = truth.kind == "multiclass" and row_filter.unlabelled.size > 0
    absent = len(truth.classes) - renumber(truth.actual)[0].size if is_partial else 0
    weighted = replace(weighted, design=StratifiedDesign(unmatched / weighted.unit, absent))
    return Labelling(row_filter, weighted, _total(request, row_filter.unlabelled), listed)


def _strata_of(covariates: Covariates) -> Ints:
    """The strata by labelling rate, by `strata` and by predicted class. Rows that have no like labelled stay apart."""
    table, found = covariates.table, covariates.by_labelling_rate()
    splits = [(codes, 1, 0.0) for codes in covariates.named_strata]
    splits += [(codes.astype(np.intp), _FEWEST_PER_PREDICTION, _LARGE_CLASS) for codes in covariates.predictions]
    for codes, fewest, least_share in splits:
        rows, labelled = table.totals(codes)
        is_apart = ((labelled == 0) & (rows >= least_share * rows.sum()))[codes]
        if is_apart.any():
            found = renumber(np.where(is_apart, found.max() + 1 + codes, found))[1]
        found = strata.by_category(table, found, codes, fewest)
    return found


def _no_label_message(listed: list[Stratum]) -> str:
    empty = sorted((each for each in listed if not each["labelled"]), key=lambda each: -each["rows"])
    ranges = [f"{each['rows']:,} rows ({each['description']})" for each in empty[:_MOST_NAMED]]
    if rest := empty[_MOST_NAMED:]:
        ranges.append(f"{sum(each['rows'] for each in rest):,} rows in other ranges")
    return (
        f"There is no label among {', nor among '.join(ranges)}, so nothing can be estimated for them. Label a random "
        "sample of those rows too, or set `unlabelled` to `drop` for metrics of the labelled rows alone."
    )


def _named_strata(request: Request, rows: Ints | slice, limits: Limits) -> Partition | None:
    if (column := fields_of(request, LabellingFields).strata) is None:
        return None
    every = RowFilter(None if isinstance(rows, slice) else rows, np.empty(0, np.intp))
    return partition(("strata",), column, every, None, limits, "max_results", natural_order)


def _with_unlabelled(row_filter: RowFilter, sent: int) -> tuple[Ints | slice, Bools]:
    """The kept and the unlabelled rows together, and which of them are labelled."""
    is_labelled = np.zeros(sent, bool)
    is_labelled[slice(None) if row_filter.kept is None else row_filter.kept] = True
    if row_filter.kept is None or row_filter.kept.size + row_filter.unlabelled.size == sent:
        return slice(None), is_labelled
    is_either = is_labelled.copy()
    is_either[row_filter.unlabelled] = True
    return np.flatnonzero(is_either), is_labelled[is_either]


def _two_classes(request: Request, output: OutputColumn, truth: Truth, row_filter: RowFilter) -> Ints:
    """1 for each kept row that is positive, or in a multiclass problem, that the first model gets right."""
    if truth.kind == "binary":
        return truth.actual.astype(np.intp)
    best = np.argmin if lower_is_positive(request, 0) else np.argmax
    predicted = truth.predicted[output] if output.scores is None else best(row_filter.of(output.scores), axis=1)
    return np.asarray(predicted == truth.actual, np.intp)


def _total(request: Request, rows: Ints) -> int:
    return rows.size if request.counts is None else int(request.counts[rows].sum())


def with_design(sample: Sample, truth: Truth) -> Sample:
    """The sample, marked as stratified if the caller's weights take a few values that do not follow the label."""
    is_stratified = sample.weights is not None and strata.are_stratum_weights(sample.weights, truth.actual)
    return replace(sample, design=StratifiedDesign()) if is_stratified else sample
