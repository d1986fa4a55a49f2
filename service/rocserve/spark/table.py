"""The table of counts: its error bounds, and posting it to the service."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import httpx
import numpy as np
import orjson
import polars as pl

from rocserve.errors import echo, echo_all
from rocserve.spark.labels import Label
from rocserve.spark.merging import ErrorBound, ModelColumns, bins_of, largest_bounds
from rocserve.spark.weights import with_two_weights

_FIELDS = {"labels": "label", "counts": "count", "weights": "weight", "arms": "arm", "times": "time"}


class ServiceError(Exception):
    """An error response. `status` is its HTTP status, and `problem` is its problem document, or empty without one."""

    def __init__(self, response: httpx.Response) -> None:
        self.status = response.status_code
        is_problem = response.headers.get("content-type", "").startswith("application/problem+json")
        self.problem: dict[str, Any] = response.json() if is_problem else {}
        messages = [f"{error['pointer']} {error['message']}".strip() for error in self.problem.get("errors", [])]
        super().__init__(f"{self.status} {response.reason_phrase}: {' '.join(messages) or response.text[:200]}")


@dataclass(frozen=True, eq=False)
class CountTable:
    """The result of `count_scores`. It no longer needs Spark, and can be posted any number of times."""

    counts: pl.DataFrame
    """By `bin`, `label`, the segment keys, `arm` and `time`: the `count` of rows, their `lowest` and `highest` score,
    and their mean `weight`. Each further model has a bin and scores of its own, such as `bin_1`."""
    segment_keys: Mapping[str, str]
    arms: str | None
    models: Sequence[str]
    """The names of the models that scored the same rows; empty if there is one column of scores."""
    positives: list[Label]
    read_options: Mapping[str, Any]
    """The request fields that say how to interpret labels, scores and times."""

    @property
    def exact(self) -> bool:
        """Whether no scores were merged, among the rows that are evaluated."""
        return self._merged_bins(self._is_evaluated).is_empty()

    def error_bound(
        self, where: Mapping[str, object] | None = None, *, prevalence: float | None = None, model: str | None = None
    ) -> ErrorBound:
        """Bound the error that merging scores has caused.

        `where` selects rows by their values in segment or arm columns, and `prevalence` reweights the classes as in a
        request. The bounds hold for every model, unless `model` names one.

        Returns
        -------
        ErrorBound
            The largest possible absolute errors of the ROC AUC and of average precision.
        """
        keys = dict(self.segment_keys) | ({} if self.arms is None else {self.arms: "arm"})
        counts = self.counts
        for name, value in (where or {}).items():
            if name not in keys:
                raise ValueError(f"{echo(name)} is not one of the segment and arm columns [{echo_all(keys)}].")
            counts = counts.filter(pl.col(keys[name]).eq_missing(pl.lit(value)))
            if counts.is_empty():
                raise ValueError(f"No rows are left with {echo(value)} in the column {echo(name)}.")
        if model is not None and model not in self.models:
            raise ValueError(f"{echo(model)} is not one of the models [{echo_all(self.models)}].")
        columns = self._columns if model is None else [self._columns[self.models.index(model)]]
        return self._largest_bounds(counts, columns, [], prevalence)

    def body(self) -> dict[str, Any]:
        """The table as the fields of a JSON request."""
        counts = with_two_weights(self.counts) if "weight" in self.counts else self.counts
        scores = [column.to_list() for column in counts.select(map(self._score_of_bin, self._columns))]
        body = {
            **{field: counts[key].to_list() for field, key in _FIELDS.items() if key in counts},
            "scores": None if self.models else scores[0],
            "models": [{"name": name, "scores": scores[index]} for index, name in enumerate(self.models)] or None,
            "segments": {name: counts[key].to_list() for name, key in self.segment_keys.items()} or None,
            **self.read_options,
        }
        if self._is_higher:
            del body["direction"]  # It is the default, and calibration has no such field.
        return {field: value for field, value in body.items() if value is not None}

    def post(
        self, url: str, *, headers: Mapping[str, str] | None = None, timeout: float = 120, **options: Any
    ) -> dict[str, Any]:
        """Send the counts to the endpoint at `url`, with `options` as further request fields.

        Returns
        -------
        dict
            The parsed JSON response. Unless the table is exact, its first warning is `scores_merged`.

        Raises
        ------
        ServiceError
            If the service or a gateway returns an error.
        """
        body = self.body()
        if fixed := options.keys() & {*body, *self.read_options}:
            raise ValueError(f"Pass {echo_all(sorted(fixed))} to count_scores, not to post.")
        if options.get("unlabelled") == "estimate" and len(self._merged_bins(pl.lit(True))):
            raise ValueError("`estimate` needs every row's own score. Round the scores until none are merged.")
        exact = self.exact
        if not exact:
            self._check_valid_after_merging(url, options)
        response = httpx.post(
            url,
            content=orjson.dumps(body | options, option=orjson.OPT_SERIALIZE_NUMPY),
            headers={**(headers or {}), "Content-Type": "application/json"},
            timeout=timeout,
        )
        if response.status_code != httpx.codes.OK:
            raise ServiceError(response)
        result: dict[str, Any] = response.json()
        if not exact:
            result["warnings"].insert(0, self._warning(options.get("prevalence")))
        return result

    def _check_valid_after_merging(self, url: str, options: Mapping[str, Any]) -> None:
        if httpx.URL(url).path.endswith(("/curves/calibration", "/report")):  # A report has a section of calibration.
            raise ValueError("Merged scores keep their order, not their mean. Round them until the table is exact.")
        if options.get("directions") is not None:
            raise ValueError("Merged scores have one direction. Negate the scores of the arms that differ.")
        if not {"brier", "log_loss"}.isdisjoint(options.get("decide_on") or ()):
            raise ValueError("Merged scores keep their order, not their losses. Round them until the table is exact.")
        if httpx.URL(url).path.endswith("/decision") and options.get("thresholds") is None:
            raise ValueError("With merged scores, give the thresholds: to count_scores, and then to post.")
        flags = np.greater_equal if self._is_higher else np.less_equal
        bins = self._merged_bins(self._is_evaluated)
        lowest, highest = bins["lowest"].to_numpy(), bins["highest"].to_numpy()
        for field in ("threshold", "thresholds", "threshold_sweep"):
            for threshold in np.array(options.get(field), dtype=np.float64).flat:
                if (flags(lowest, threshold) != flags(highest, threshold)).any():
                    raise ValueError(
                        f"Scores on both sides of {threshold} were merged. List it in count_scores' thresholds."
                    )

    def _warning(self, prevalence: float | None) -> dict[str, str]:
        """The `scores_merged` warning, whose bounds hold for every model, arm and period."""
        by = [key for key in ("arm", "time") if key in self.counts]
        bound = self._largest_bounds(self.counts, self._columns, by, prevalence)
        return {
            "code": "scores_merged",
            "message": f"Neighbouring scores were merged. That changed the ROC AUC by at most {bound.auc} and average "
            f"precision by at most {bound.average_precision}. CountTable.error_bound gives a segment's bounds.",
            "pointer": "",
        }

    @property
    def _columns(self) -> list[ModelColumns]:
        return [ModelColumns.of(position) for position in range(max(len(self.models), 1))]

    @property
    def _is_higher(self) -> bool:
        return bool(self.read_options["direction"] == "higher")

    @property
    def _is_evaluated(self) -> pl.Expr:
        """Whether a row of counts enters the metrics. With times, a row without a label still counts for drift."""
        return pl.col("time" if "time" in self.counts else "label").is_not_null()

    def _score_of_bin(self, model: ModelColumns) -> pl.Expr:
        """A bin's least strict score, which as a threshold predicts the same raw rows positive.

        The score of a row that will be dropped must not become a threshold, so it counts only in a bin of such rows.
        """
        scores = pl.col(model.lowest if self._is_higher else model.highest)
        least_strict = pl.Expr.min if self._is_higher else pl.Expr.max
        return pl.coalesce(least_strict(scores.filter(self._is_evaluated)), least_strict(scores)).over(model.bin)

    def _merged_bins(self, rows: pl.Expr) -> pl.DataFrame:
        counts = self.counts.filter(rows)
        return pl.concat(bins_of(counts, model, self.positives, []) for model in self._columns).filter("merged")

    def _largest_bounds(
        self, counts: pl.DataFrame, models: list[ModelColumns], by: list[str], prevalence: float | None
    ) -> ErrorBound:
        min_weight = counts.select(pl.min("min_weight")).item() if "weight" in counts else 1.0
        bins = pl.concat(bins_of(counts.drop_nulls("label"), model, self.positives, by) for model in models)
        in_order = bins.sort("model", *by, "bin", descending=self._is_higher)
        return largest_bounds(in_order, ["model", *by], prevalence, min_weight)
