"""The counts that Spark made: how far they can be trusted, and sending them to the service."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import httpx
import numpy as np
import orjson
import polars as pl

from rocserve.refusal import echo, echo_all
from rocserve.spark.bounds import ErrorBound, bound_error
from rocserve.spark.labels import Label


class ServiceError(Exception):
    """An answer that is no result. `problem` is the service's problem document; a gateway's answer has none."""

    def __init__(self, response: httpx.Response) -> None:
        self.status = response.status_code
        is_problem = response.headers.get("content-type", "").startswith("application/problem+json")
        self.problem: dict[str, Any] = response.json() if is_problem else {}
        messages = [f"{error['pointer']} {error['message']}".strip() for error in self.problem.get("errors", [])]
        super().__init__(f"{self.status} {response.reason_phrase}: {' '.join(messages) or response.text[:200]}")


@dataclass(frozen=True, eq=False)
class CountTable:
    """What `count_scores` returns. It no longer needs Spark, and can be posted any number of times."""

    counts: pl.DataFrame
    """By `bin`, `label`, the segment keys and `arm`: the `count` of rows and their `lowest` and `highest` score."""
    segment_keys: Mapping[str, str]
    arms: str | None
    positives: list[Label]
    reading: Mapping[str, Any]
    """The request's fields that say how labels and scores are read."""

    @property
    def exact(self) -> bool:
        """Whether no scores were merged."""
        return not _bins(self.counts, self.positives)["merged"].any()

    def error_bound(self, where: Mapping[str, object] | None = None, *, prevalence: float | None = None) -> ErrorBound:
        """For all rows, or for those that have the values in `where` in the segment or arm columns that it names."""
        keys = dict(self.segment_keys) | ({} if self.arms is None else {self.arms: "arm"})
        counts = self.counts
        for name, value in (where or {}).items():
            if name not in keys:
                raise ValueError(f"{echo(name)} is not one of the segment and arm columns [{echo_all(keys)}].")
            counts = counts.filter(pl.col(keys[name]).eq_missing(pl.lit(value)))
            if counts.is_empty():
                raise ValueError(f"No rows are left with {echo(value)} in the column {echo(name)}.")
        bins = _bins(counts, self.positives).sort("bin", descending=self.reading["direction"] == "higher")
        positives, negatives, merged = (bins[name].to_numpy() for name in ("positives", "negatives", "merged"))
        return bound_error(positives, negatives, merged, prevalence)

    def body(self) -> dict[str, Any]:
        """The table as the fields of a JSON request."""
        # A bin's loosest score is a real one, and as a threshold it flags the same raw rows as it does here.
        loosest = pl.min("lowest") if self.reading["direction"] == "higher" else pl.max("highest")
        body = {
            "labels": self.counts["label"].to_list(),
            "scores": self.counts.select(loosest.over("bin")).to_series().to_list(),
            "counts": self.counts["count"].to_list(),
            "segments": {name: self.counts[key].to_list() for name, key in self.segment_keys.items()} or None,
            "arms": None if self.arms is None else self.counts["arm"].to_list(),
            **self.reading,
        }
        if body["direction"] == "higher":
            del body["direction"]  # It is the default, and calibration has no such field.
        return {field: value for field, value in body.items() if value is not None}

    def post(
        self, url: str, *, headers: Mapping[str, str] | None = None, timeout: float = 120, **options: Any
    ) -> dict[str, Any]:
        """The answer of the endpoint at `url`, with a `scores_merged` warning unless the table is exact."""
        body = self.body()
        if settled := options.keys() & {*body, *self.reading}:
            raise ValueError(f"Pass {echo_all(sorted(settled))} to count_scores, not to post.")
        exact = self.exact
        if not exact:
            self._refuse_what_merging_spoils(url, options)
        response = httpx.post(
            url,
            content=orjson.dumps(body | options, option=orjson.OPT_SERIALIZE_NUMPY),
            headers={**(headers or {}), "Content-Type": "application/json"},
            timeout=timeout,
        )
        if response.status_code != httpx.codes.OK:
            raise ServiceError(response)
        answer: dict[str, Any] = response.json()
        if not exact:
            answer["warnings"].insert(0, self._warning(options.get("prevalence")))
        return answer

    def _refuse_what_merging_spoils(self, url: str, options: Mapping[str, Any]) -> None:
        if httpx.URL(url).path.endswith("/curves/calibration"):
            raise ValueError("Merged scores keep their order, not their mean. Round them until the table is exact.")
        if options.get("directions") is not None:
            raise ValueError("Merged scores have one direction. Negate the scores of the arms that differ.")
        bins = _bins(self.counts, self.positives).filter("merged")
        lowest, highest = bins["lowest"].to_numpy(), bins["highest"].to_numpy()
        flags = np.greater_equal if self.reading["direction"] == "higher" else np.less_equal
        for field in ("threshold", "thresholds", "threshold_sweep"):
            for threshold in np.array(options.get(field), dtype=np.float64).flat:
                if (flags(lowest, threshold) != flags(highest, threshold)).any():
                    raise ValueError(
                        f"Scores on both sides of {threshold} were merged. List it in count_scores' thresholds."
                    )

    def _warning(self, prevalence: float | None) -> dict[str, str]:
        models = [{}] if self.arms is None else [{self.arms: arm} for arm in self.counts["arm"].unique()]
        bounds = [self.error_bound(model, prevalence=prevalence) for model in models]
        auc, average_precision = max(b.auc for b in bounds), max(b.average_precision for b in bounds)
        return {
            "code": "scores_merged",
            "message": f"Neighbouring scores were merged. That moved the ROC area by at most {auc} and average "
            f"precision by at most {average_precision}. CountTable.error_bound gives a segment's bounds.",
            "pointer": "",
        }


def _bins(counts: pl.DataFrame, positives: list[Label]) -> pl.DataFrame:
    count, positive = pl.col("count").cast(pl.Float64), pl.col("label").is_in(positives)
    bins = counts.drop_nulls("bin").group_by("bin")
    return bins.agg(
        pl.min("lowest"), pl.max("highest"), positives=(count * positive).sum(), negatives=(count * ~positive).sum()
    ).with_columns(merged=pl.col("lowest") < pl.col("highest"))
