"""Which of a request's columns hold the truth and the models' outputs, and whether they fit together."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import NDArray

from rocserve.core.arrays import Floats
from rocserve.refusal import Path, echo, invalid
from rocserve.schemas.columns import Categories
from rocserve.schemas.requests import CompareRequest, Request

Column = Categories | NDArray[Any]
Kind = Literal["binary", "multiclass", "multilabel"]

_OUTPUT_FIELDS = ("scores", "score_matrix", "predictions")


def option(request: Request, name: str) -> Any:
    """A field's value, or None on an endpoint that lacks it."""
    return request.__dict__.get(name)


@dataclass(frozen=True, eq=False)
class Source:
    """One column of scores, matrix of scores or column of predictions, as sent."""

    path: Path
    column: Column
    name: str = ""

    @property
    def scores(self) -> Floats | None:
        return None if isinstance(self.column, Categories) else self.column

    @property
    def is_matrix(self) -> bool:
        return self.path[-1] == "score_matrix"


def sources_of(request: Request) -> list[Source]:
    if not isinstance(request, CompareRequest) or request.arms is not None:
        if option(request, "models") is not None:
            raise invalid(("arms",), "Send `models` for the same rows, or `arms` for different rows, but not both.")
        return [_source(request, ())]
    if request.models is None:
        raise invalid(("models",), "Send `models` scored on the same rows, or `scores` with `arms`.")
    for field in _OUTPUT_FIELDS:
        if option(request, field) is not None:
            raise invalid((field,), f"With `models`, each model has its own `{field}`. Move it into one of them.")
    names: set[str] = set()
    for index, model in enumerate(request.models):
        if model.name in names:
            raise invalid(("models", index, "name"), f"Two models are named {echo(model.name)}. Rename one.")
        names.add(model.name)
    return [_source(model, ("models", index), model.name) for index, model in enumerate(request.models)]


def _source(holder: Any, path: Path, name: str = "") -> Source:
    fields = holder.__dict__
    if fields.get("confidences") is not None or (
        fields.get("predictions") is not None and "threshold" not in fields and not path
    ):
        raise invalid(("predictions",), "This endpoint needs `scores`.")
    sent = [field for field in _OUTPUT_FIELDS if fields.get(field) is not None]
    if len(sent) > 1:
        raise invalid((*path, sent[1]), f"Send `{sent[0]}` or `{sent[1]}`, but not both.")
    if not sent:
        wanted = " or ".join(f"`{field}`" for field in _OUTPUT_FIELDS if field in fields)
        raise invalid((*path, "scores"), f"The model's output is missing. Send {wanted}.")
    return Source((*path, sent[0]), fields[sent[0]], name)


def truth_of(request: Request) -> tuple[Path, Column]:
    label_matrix = option(request, "label_matrix")
    if request.labels is not None and label_matrix is not None:
        raise invalid(("label_matrix",), "Send `labels` or `label_matrix`, but not both.")
    if request.labels is None and label_matrix is None:
        raise invalid(("labels",), "The truth is missing. Send `labels`, one per row.")
    return (("labels",), request.labels) if request.labels is not None else (("label_matrix",), label_matrix)


def check_shapes(request: Request, sources: list[Source]) -> int:
    """Returns the number of rows, which every column must have."""
    (first,), truth = truth_of(request)
    rows = len(truth)
    for path, column in _all_columns(request, sources):
        if len(column) != rows:
            raise invalid(path, f"This has {len(column)} rows, but `{first}` has {rows}. Send one value for each row.")
    if not rows:
        raise invalid((first,), "There are no rows. Send at least one.")

    matrices = [(source.path, source.column) for source in sources if source.is_matrix]
    for source in sources:
        if first == "label_matrix" and not source.is_matrix:
            raise invalid(source.path, "`label_matrix` goes with `score_matrix`. For this, send `labels` instead.")
        if matrices and source.path[-1] == "scores":
            raise invalid(source.path, "Another model has a `score_matrix`. Send one for this model too.")
    if matrices:
        _check_widths(request, [((first,), truth), *matrices] if first == "label_matrix" else matrices)
    return rows


def _all_columns(request: Request, sources: list[Source]) -> Iterator[tuple[Path, Column]]:
    for source in sources:
        yield source.path, source.column
    for field in ("weights", "counts", "clusters", "groups", "arms"):
        if (column := option(request, field)) is not None:
            yield (field,), column
    for name, column in (request.segments or {}).items():
        yield ("segments", name), column


def _check_widths(request: Request, matrices: list[tuple[Path, Any]]) -> None:
    first, matrix = matrices[0]
    width, source = matrix.shape[1], f"the first `{first[-1]}` has {matrix.shape[1]}"
    if request.classes is not None:
        width, source = len(request.classes), f"`classes` lists {len(request.classes)}"
    for path, matrix in matrices:
        if matrix.shape[1] != width:
            raise invalid(path, f"This has {matrix.shape[1]} columns, but {source}. Send one column for each class.")
    if width < (2 if request.labels is not None else 1):
        raise invalid(first, "A matrix needs a column for each class. Send a single column as `scores`.")
