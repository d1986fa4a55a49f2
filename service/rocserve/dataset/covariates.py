"""What may have decided which rows were labelled: the models' outputs, and `strata`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocserve.core.arrays import Bools, Floats, Ints, renumber
from rocserve.core.sampling import strata
from rocserve.core.sampling.covariates import Covariate, CovariateTable, disagreement
from rocserve.dataset.columns import OutputColumn
from rocserve.dataset.naming import Partition, used_codes
from rocserve.dataset.truth import ClassFinder, Truth
from rocserve.errors import echo
from rocserve.lazy import lazy
from rocserve.schemas.categories import Categories
from rocserve.schemas.requests import DEFAULT_THRESHOLD, DecisionFields, DirectionFields, Request, fields_of
from rocserve.spelling import canonical

_MOST_LISTED = 3


@dataclass(frozen=True, eq=False)
class NamedCovariate:
    covariate: Covariate
    title: str
    names: Sequence[str] = ()
    """For categories: how a description writes each."""


@dataclass(frozen=True, eq=False)
class Covariates:
    """The covariates of some rows, as a table of cells. With `strata`, that column is the last."""

    named: list[NamedCovariate]
    table: CovariateTable
    has_strata: bool

    @classmethod
    def of(
        cls,
        request: Request,
        outputs: list[OutputColumn],
        truth: Truth,
        rows: Ints | slice,
        labelled: Ints,
        named_strata: Partition | None = None,
    ) -> "Covariates":
        """The covariates of these rows of the request. `labelled` has the positions among them that have a label."""
        named = [each for at, output in enumerate(outputs) for each in _of_output(request, at, output, truth, rows)]
        if named_strata:
            names = ["null" if value is None else echo(value) for value in named_strata.values]
            named.append(NamedCovariate(Covariate(named_strata.value_of_row), "stratum", names))
        counts = None if request.counts is None else request.counts[rows]
        return cls(named, CovariateTable.of([each.covariate for each in named], labelled, counts), bool(named_strata))

    @property
    def scores(self) -> list[Ints]:
        return [column.of_cell for column in self.table.columns if column.extremes is not None]

    @property
    def named_strata(self) -> list[Ints]:
        return [self.table.columns[-1].of_cell] if self.has_strata else []

    @lazy
    def predictions(self) -> list[Ints | Bools]:
        """Each model's predicted class in each cell, if it predicts any."""
        columns = self.table.columns[: -1 if self.has_strata else None]
        predicted = (column.of_cell if column.extremes is None else column.is_flagged for column in columns)
        return [each for each in predicted if each is not None]

    def by_labelling_rate(self, design_effect: float = 1.0) -> Ints:
        """The strata of the cells, between which the labelled share differs significantly."""
        disagreements = [disagreement(self.predictions)] if len(self.predictions) > 1 else []
        categories = [*self.named_strata, *self.predictions, *disagreements]
        return strata.by_labelling_rate(self.table, self.scores, categories, design_effect)

    def describe(self, codes: Ints) -> list[str]:
        """What the rows at each code have in common, given a code for each cell."""
        count = int(codes.max()) + 1
        parts = [
            _ranges(each.title, column.extremes[:, column.of_cell], codes, count)
            if column.extremes is not None
            else _categories(each, column.of_cell, codes, count)
            for each, column in zip(self.named, self.table.columns, strict=True)
        ]
        return ["; ".join(filter(None, own)) or "all rows" for own in zip(*parts, strict=True)]


def _ranges(title: str, extremes: Floats, codes: Ints, count: int) -> list[str]:
    lows, highs = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(lows, codes, extremes[0])
    np.maximum.at(highs, codes, extremes[1])
    return [
        f"{title} {low:.4g}" if low == high else f"{title} from {low:.4g} to {high:.4g}"
        for low, high in zip(lows.tolist(), highs.tolist(), strict=True)
    ]


def _categories(column: NamedCovariate, levels: Ints, codes: Ints, count: int) -> list[str]:
    """The categories at each code, unless it has them all."""
    found: list[list[str]] = [[] for _ in range(count)]
    for pair in renumber(codes * len(column.names) + levels)[0].tolist():
        found[pair // len(column.names)].append(column.names[pair % len(column.names)])
    present = renumber(levels)[0].size

    def listed(names: list[str]) -> str:
        others = [f"{len(names) - _MOST_LISTED:,} more"] if len(names) > _MOST_LISTED else []
        return f"{column.title} {' or '.join(names[:_MOST_LISTED] + others)}"

    return [listed(names) if len(names) < present else "" for names in found]


def _of_output(
    request: Request, model: int, output: OutputColumn, truth: Truth, rows: Ints | slice
) -> Iterator[NamedCovariate]:
    """A model's predicted class, or its score, or both."""
    owner = f"{echo(output.name)} " if output.name else ""
    is_lower = lower_is_positive(request, model)
    predicted, scores = None, None if output.confidences is None else np.nan_to_num(output.confidences[rows])
    if isinstance(output.column, Categories):
        predicted = _classes(request, output.column, truth)[output.column.codes[rows]]
    elif output.scores is None:
        return
    elif truth.kind == "multiclass":
        matrix = output.scores[rows]
        predicted = matrix.argmin(axis=1) if is_lower else matrix.argmax(axis=1)
        scores = np.take_along_axis(matrix, predicted[:, None], axis=1)[:, 0]
    else:
        scores = (output.scores[:, truth.positive_column] if output.width else output.scores)[rows]
    if truth.kind == "binary" and scores is not None:
        scores = scores if predicted is None else np.where(predicted, scores, 1 - scores)
        yield NamedCovariate(Covariate(scores, _threshold(request, model, is_lower), is_lower), f"{owner}score")
        return
    assert predicted is not None
    names = ["negative", "positive"] if truth.kind == "binary" else [*map(echo, truth.classes), "another value"]
    yield NamedCovariate(Covariate(predicted), f"{owner}predicted", names)
    if scores is not None:
        yield NamedCovariate(Covariate(scores), f"{owner}confidence")


def lower_is_positive(request: Request, model: int) -> bool:
    return bool(_of_model(request, "directions", model, fields_of(request, DirectionFields).direction) == "lower")


def _of_model(request: Request, field: str, model: int, default: Any) -> Any:
    """A model's entry in a list that has one for each. Planning checks the list's length later."""
    entries = getattr(request, field, None) or ()
    return entries[model] if model < len(entries) else default


def _threshold(request: Request, model: int, is_lower: bool) -> float | None:
    if not isinstance(request, DecisionFields) or request.chooses_threshold:
        return None
    threshold = _of_model(request, "thresholds", model, request.threshold)
    return DEFAULT_THRESHOLD if threshold is None and not is_lower else threshold


def _classes(request: Request, column: Categories, truth: Truth) -> NDArray[np.intp]:
    """The class of each code: 1 for positive in a binary problem. Unlabelled rows may predict an unknown class."""
    listed = request.classes or truth.classes
    finder, classes = ClassFinder(listed), np.full(len(column.names) + 1, len(listed), np.intp)
    for code in used_codes(column.codes, len(column.names)).tolist():
        classes[code] = next(iter(finder.matches(canonical(column.names[code]))), len(listed))
    return classes if truth.kind == "multiclass" else (classes == listed.index(truth.classes[0])).astype(np.intp)
