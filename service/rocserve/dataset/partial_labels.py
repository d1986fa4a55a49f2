"""Rows without a label: the guard against dropping them, and the weights that let the labelled rows stand for them."""

from dataclasses import replace

import numpy as np

from rocserve.core.arrays import Bools, Floats, Ints, combined, renumber, sums_by_code
from rocserve.core.counting.sample import Sample, StratifiedDesign
from rocserve.core.inference import corrections
from rocserve.core.sampling import missingness, strata
from rocserve.core.sampling.covariates import Covariate, CovariateTable, table_of
from rocserve.dataset.columns import OutputColumn
from rocserve.dataset.covariates import covariates_of, describe
from rocserve.dataset.models import DecisionRule
from rocserve.dataset.naming import Partition, partition
from rocserve.dataset.rows import NO_ROWS, RowFilter
from rocserve.dataset.truth import Truth
from rocserve.dataset.unlabelled import Labelling
from rocserve.errors import echo, invalid
from rocserve.frozen import frozen
from rocserve.limits import Limits
from rocserve.schemas.labelling import LabellingFields
from rocserve.schemas.requests import GroupFields, Request, fields_of
from rocserve.schemas.responses import Stratum
from rocserve.spelling import natural_order

_MOST_NAMED = 3


@frozen
class PartialLabels:
    """A binary or multiclass request whose rows may lack labels. `rules` has one entry for each model or arm."""

    request: Request
    outputs: list[OutputColumn]
    rules: list[DecisionRule]
    truth: Truth
    row_filter: RowFilter
    sample: Sample

    def estimate(self, limits: Limits) -> Labelling:
        """The weights and strata of `unlabelled: estimate`. A sizeable range without any label is an error."""
        truth, sample, (rows, is_labelled) = self.truth, self.sample, self._rows()
        table = self._table(rows, is_labelled, self.rules, self._named_strata(rows, limits))
        found, unmatched = strata.by_selection(table), 0.0
        if truth.kind == "binary" and table.predictions:
            patterns = combined(table.predictions)
            unmatched = strata.largest_unlabelled_part(table, found, patterns, corrections.UNSEEN_ROWS_IN_COUNTS)
        if scores := table.levels("score"):
            found = strata.by_score(table, found, scores[0])
        (sizes, labelled), weights = table.totals(found), strata.weights_of(table, found)
        listed: list[Stratum] = [
            {"description": text, "rows": int(size), "labelled": int(count), "weight": weight}
            for text, size, count, weight in zip(describe(table, found), sizes, labelled, weights.tolist(), strict=True)
        ]
        of_row = found[table.locate()]
        if not labelled.all():
            is_second = self._two_classes(self.rules[0].higher_is_positive)
            seen = missingness.class_by_stratum(is_second, of_row, sample.counts, weights.size)
            if missingness.shift_from_unlabelled_strata(seen, weights, sizes) > missingness.NEGLIGIBLE_SHIFT:
                raise invalid(("unlabelled",), _no_label_message(listed))
        weighted = sample.weighted(weights[of_row])
        is_partial = truth.kind == "multiclass" and self.row_filter.unlabelled.size > 0
        absent = len(truth.classes) - renumber(truth.actual)[0].size if is_partial else 0
        weighted = replace(weighted, design=StratifiedDesign(unmatched / weighted.unit, absent))
        return Labelling(self.row_filter, weighted, self._unlabelled(), listed)

    def check_dropping(self, arms: Partition | None) -> None:
        """Rejects `drop_missing` if the unlabelled rows differ from the labelled ones, significantly and materially."""
        is_second = {higher: self._two_classes(higher) for higher in {rule.higher_is_positive for rule in self.rules}}
        of_first = is_second[self.rules[0].higher_is_positive]
        sizes = sums_by_code(of_first, self.sample.counts, 2)
        if missingness.drops_few(sizes, sizes + self._unlabelled()):
            return
        rows, is_labelled = self._rows()
        if arms is None:
            self._check_rows(rows, is_labelled, of_first, self.rules)
            return
        # Each arm has its own model, and may be labelled at its own rate.
        arm_of_row = np.empty(len(self.outputs[0].column), np.intp)
        arm_of_row[self.row_filter.kept], arm_of_row[self.row_filter.dropped] = arms.value_of_row, arms.value_of_dropped
        positions, arm_of_row = np.arange(arm_of_row.size)[rows], arm_of_row[rows]
        for arm, rule in enumerate(self.rules):
            own = arm_of_row == arm
            own_classes = is_second[rule.higher_is_positive][own[is_labelled]]
            self._check_rows(positions[own], is_labelled[own], own_classes, [rule])

    def _check_rows(self, rows: Ints | slice, is_labelled: Bools, is_second: Ints, rules: list[DecisionRule]) -> None:
        request, table = self.request, self._table(rows, is_labelled, rules, [])
        counts = None if request.counts is None else request.counts[rows]
        units = fields_of(request, GroupFields).groups if request.clusters is None else request.clusters
        design_effect = 1.0 if units is None else _design_effect(units[rows], is_labelled, counts)
        found = strata.by_labelling_rate(table, design_effect)
        if not found.any():
            return
        (sizes, labelled), weights = table.totals(found), strata.weights_of(table, found)
        own_counts = None if counts is None else counts[is_labelled]
        seen = missingness.class_by_stratum(is_second, found[table.locate()], own_counts, weights.size)
        shifts = (
            missingness.shift_from_weighting(seen, weights),
            missingness.shift_from_unlabelled_strata(seen, weights, sizes),
        )
        if max(shifts) > missingness.NEGLIGIBLE_SHIFT:
            raise invalid(("unlabelled",), _unlike_message(describe(table, found), sizes, labelled))

    def _rows(self) -> tuple[Ints | slice, Bools]:
        """The kept and the unlabelled rows together, and which of them are labelled."""
        kept, unlabelled = self.row_filter.kept, self.row_filter.unlabelled
        is_labelled = np.zeros(len(self.outputs[0].column), bool)
        is_labelled[slice(None) if kept is None else kept] = True
        if kept is None or kept.size + unlabelled.size == is_labelled.size:
            return slice(None), is_labelled
        is_either = is_labelled.copy()
        is_either[unlabelled] = True
        return np.flatnonzero(is_either), is_labelled[is_either]

    def _table(
        self, rows: Ints | slice, is_labelled: Bools, rules: list[DecisionRule], named: list[Covariate]
    ) -> CovariateTable:
        request, models = self.request, zip(self.outputs, rules, strict=True)
        covariates = [each for model in models for each in covariates_of(request, *model, self.truth, rows)]
        counts = None if request.counts is None else request.counts[rows]
        return table_of(covariates + named, np.flatnonzero(is_labelled), counts)

    def _named_strata(self, rows: Ints | slice, limits: Limits) -> list[Covariate]:
        """The column `strata`, if the request has it."""
        if (column := fields_of(self.request, LabellingFields).strata) is None:
            return []
        every = RowFilter(None if isinstance(rows, slice) else rows, NO_ROWS, NO_ROWS)
        named = partition(("strata",), column, every, limits, "max_results", natural_order)
        names = ["null" if value is None else echo(value) for value in named.values]
        return [Covariate("stratum", "stratum", named.value_of_row, names)]

    def _two_classes(self, higher_is_positive: bool) -> Ints:
        """1 for each kept row that is positive, or in a multiclass problem, that the first model gets right."""
        truth, output = self.truth, self.outputs[0]
        if truth.kind == "binary":
            return truth.actual.astype(np.intp)
        best, of_kept = np.argmax if higher_is_positive else np.argmin, self.row_filter.of
        predicted = truth.predicted[output] if output.scores is None else best(of_kept(output.scores), axis=1)
        return np.asarray(predicted == truth.actual, np.intp)

    def _unlabelled(self) -> int:
        """The number of unlabelled observations."""
        rows, counts = self.row_filter.unlabelled, self.request.counts
        return rows.size if counts is None else int(counts[rows].sum())


def _design_effect(units: Ints, is_labelled: Bools, counts: Floats | None) -> float:
    """The factor on the variance of the labelled share, if whole clusters tend to be labelled together."""
    observations = np.ones(units.size) if counts is None else counts
    total = observations.sum()
    share = observations @ is_labelled / total
    sums = sums_by_code(units, observations * (is_labelled - share), 0)
    return max(float(sums @ sums / (total * share * (1 - share))), 1.0) if share < 1 else 1.0


def _unlike_message(descriptions: list[str], sizes: Floats, labelled: Floats) -> str:
    others = sizes - labelled
    shares, other_shares = labelled / labelled.sum(), others / others.sum()
    at = int(np.argmax(shares - other_shares))
    return (
        f"{others.sum():,.0f} of {sizes.sum():,.0f} rows have no label, and they are unlike the rest, so dropping them "
        f"would bias the metrics: one range ({descriptions[at]}) has {shares[at]:.1%} of the labelled "
        f"rows and {other_shares[at]:.1%} of the others. Set `unlabelled` to `estimate` for metrics of all rows, "
        "assuming that rows were picked for labelling only by their scores, their predictions and `strata`. Set it to "
        "`drop` for metrics of the labelled rows alone, as when the other labels have not come yet."
    )


def _no_label_message(listed: list[Stratum]) -> str:
    empty = sorted((each for each in listed if not each["labelled"]), key=lambda each: -each["rows"])
    ranges = [f"{each['rows']:,} rows ({each['description']})" for each in empty[:_MOST_NAMED]]
    if rest := empty[_MOST_NAMED:]:
        ranges.append(f"{sum(each['rows'] for each in rest):,} rows in other ranges")
    return (
        f"There is no label among {', nor among '.join(ranges)}, so nothing can be estimated for them. Label a random "
        "sample of those rows too, or set `unlabelled` to `drop` for metrics of the labelled rows alone."
    )
