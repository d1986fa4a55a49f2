"""What may have decided which rows were labelled: the models' outputs, and their description for a person."""

from collections.abc import Sequence

import numpy as np

from rocserve.core.arrays import Floats, Ints, renumber
from rocserve.core.sampling.covariates import Covariate, CovariateTable
from rocserve.dataset.classes import ClassFinder
from rocserve.dataset.columns import OutputColumn
from rocserve.dataset.models import DecisionRule
from rocserve.dataset.naming import used_codes
from rocserve.dataset.truth import Truth
from rocserve.errors import echo
from rocserve.schemas.categories import Categories
from rocserve.schemas.requests import Request
from rocserve.spelling import canonical

_MOST_LISTED = 3


def covariates_of(
    request: Request, output: OutputColumn, rule: DecisionRule, truth: Truth, rows: Ints | slice
) -> list[Covariate]:
    """A model's predicted class, or its score, or both, on these rows of the request."""
    owner = f"{echo(output.name)} " if output.name else ""
    predicted, scores = None, None if output.confidences is None else np.nan_to_num(output.confidences[rows])
    if output.scores is None:
        assert isinstance(output.column, Categories)
        predicted = _class_of_code(request, output.column, truth)[output.column.codes[rows]]
    elif truth.kind == "multiclass":
        matrix = output.scores[rows]
        predicted = matrix.argmax(axis=1) if rule.higher_is_positive else matrix.argmin(axis=1)
        scores = np.take_along_axis(matrix, predicted[:, None], axis=1)[:, 0]
    else:
        scores = (output.scores[:, truth.positive_column] if output.width else output.scores)[rows]
    if truth.kind == "binary" and scores is not None:
        scores = scores if predicted is None else np.where(predicted, scores, 1 - scores)
        return [Covariate("score", f"{owner}score", scores, (), rule.threshold, rule.higher_is_positive)]
    assert predicted is not None
    names = ["negative", "positive"] if truth.kind == "binary" else [*map(echo, truth.classes), "another value"]
    confidences = [] if scores is None else [Covariate("score", f"{owner}confidence", scores)]
    return [Covariate("prediction", f"{owner}predicted", predicted, names), *confidences]


def _class_of_code(request: Request, column: Categories, truth: Truth) -> Ints:
    """The class of each code: 1 for positive in a binary problem. Unlabelled rows may predict an unknown class."""
    listed = request.classes or truth.classes
    finder, classes = ClassFinder(listed), np.full(len(column.names) + 1, len(listed), np.intp)
    for code in used_codes(column.codes, len(column.names)).tolist():
        classes[code] = next(iter(finder.matches(canonical(column.names[code]))), len(listed))
    return classes if truth.kind == "multiclass" else (classes == listed.index(truth.classes[0])).astype(np.intp)


def describe(table: CovariateTable, strata: Ints) -> list[str]:
    """What the rows of each stratum have in common."""
    count = int(strata.max()) + 1
    parts = [
        _categories(covariate.title, covariate.names, of_cell, strata, count)
        if extremes is None
        else _ranges(covariate.title, extremes[:, of_cell], strata, count)
        for covariate, of_cell, extremes in table.columns
    ]
    return ["; ".join(filter(None, own)) or "all rows" for own in zip(*parts, strict=True)]


def _ranges(title: str, extremes: Floats, strata: Ints, count: int) -> list[str]:
    lows, highs = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(lows, strata, extremes[0])
    np.maximum.at(highs, strata, extremes[1])
    return [
        f"{title} {low:.4g}" if low == high else f"{title} from {low:.4g} to {high:.4g}"
        for low, high in zip(lows.tolist(), highs.tolist(), strict=True)
    ]


def _categories(title: str, names: Sequence[str], levels: Ints, strata: Ints, count: int) -> list[str]:
    """The categories in each stratum, unless it has them all."""
    found: list[list[str]] = [[] for _ in range(count)]
    for pair in renumber(strata * len(names) + levels)[0].tolist():
        found[pair // len(names)].append(names[pair % len(names)])
    present = renumber(levels)[0].size

    def listed(own: list[str]) -> str:
        others = [f"{len(own) - _MOST_LISTED:,} more"] if len(own) > _MOST_LISTED else []
        return f"{title} {' or '.join(own[:_MOST_LISTED] + others)}"

    return [listed(own) if len(own) < present else "" for own in found]
