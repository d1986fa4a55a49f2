"""The request's columns of labels and model outputs, and the check that their shapes agree."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocserve.core.arrays import Bools, Floats
from rocserve.errors import Path, RequestError, echo, invalid
from rocserve.frozen import frozen
from rocserve.schemas.categories import Categories
from rocserve.schemas.fields import COLUMN_FIELDS, OUTPUT_FIELDS, TRUTH_FIELDS
from rocserve.schemas.label_sets import LabelSets
from rocserve.schemas.requests import Model, ModelFields, Request, Task, fields_of

Column = Categories | LabelSets | NDArray[Any]


@frozen
class SentColumn:
    """A column with all the rows that were sent, and its place in the request."""

    path: Path
    column: Column


@frozen
class OutputColumn(SentColumn):
    """A model's scores, matrix of scores or predictions."""

    name: str
    scores: Floats | None
    """The column, unless it has predictions."""
    width: int
    """The number of columns of a matrix; otherwise 0."""
    confidences: Floats | None
    """With predictions: the confidence in each. In a binary problem the scores follow from them."""
    abstained: Bools | None = None
    """With predictions and `abstain`: the rows on which the model abstained. Their cells in `column` are null."""

    def has_scores(self, task: Task) -> bool:
        return self.scores is not None or (self.confidences is not None and task == "binary")

    @property
    def confidences_path(self) -> Path:
        return (*self.path[:-1], "confidences")

    @property
    def parts(self) -> dict[Path, Column]:
        """The column, and the confidences if there are any, by their paths."""
        return {self.path: self.column} | (
            {} if self.confidences is None else {self.confidences_path: self.confidences}
        )

    @property
    def size(self) -> int:
        """The number of scores or predictions."""
        return len(self.column.entries) if isinstance(self.column, LabelSets) else len(self.column) * max(self.width, 1)


def columns_of(holder: Request | Model) -> dict[str, Any]:
    """The column fields that were sent, in the order of their table."""
    fields = holder.__dict__
    return {name: fields[name] for name in COLUMN_FIELDS if fields.get(name) is not None}


def output_columns(request: Request, sent: dict[str, Any]) -> list[OutputColumn]:
    """Each model's output. The arms of an A/B test share one."""
    if (models := fields_of(request, ModelFields).models) is None:
        return [_output_column(request, sent, ())]
    if "arms" in sent:
        raise invalid(("arms",), "Send `models` for the same rows, or `arms` for different rows, but not both.")
    for field in (*OUTPUT_FIELDS, "confidences"):
        if field in sent:
            raise invalid((field,), f"With `models`, each model has its own `{field}`. Move it into one of them.")
    names: set[str] = set()
    for index, model in enumerate(models):
        if model.name in names:
            raise invalid(("models", index, "name"), f"Two models are named {echo(model.name)}. Rename one.")
        names.add(model.name)
    return [
        _output_column(model, columns_of(model), ("models", index), model.name) for index, model in enumerate(models)
    ]


def _output_column(holder: Request | Model, sent: dict[str, Any], path: Path, name: str = "") -> OutputColumn:
    fields = [field for field in OUTPUT_FIELDS if field in sent]
    if len(fields) > 1:
        raise invalid((*path, fields[1]), f"Send `{fields[0]}` or `{fields[1]}`, but not both.")
    if "confidences" in sent and fields != ["predictions"]:
        raise invalid((*path, "confidences"), "These go with `predictions`. Send those, or send `scores` alone.")
    if not fields:
        wanted = " or ".join(f"`{field}`" for field in OUTPUT_FIELDS if field in type(holder).model_fields)
        raise invalid((*path, "scores"), f"The model's output is missing. Send {wanted}.")
    column = sent[fields[0]]
    scores = column if isinstance(column, np.ndarray) else None
    width = scores.shape[1] if scores is not None and scores.ndim == 2 else 0
    output = OutputColumn((*path, fields[0]), column, name, scores, width, sent.get("confidences"))
    if output.scores is None and output.confidences is None and not holder.takes_predictions:
        message = "Predicted labels alone give no curve. Add `confidences`, send `scores`, or use /metrics/threshold."
        raise invalid(output.path, message)
    return output


def truth_column(sent: dict[str, Any], optional_beside: OutputColumn | None = None) -> SentColumn:
    """The column of labels. If labels are optional and omitted, it is all null, with as many rows as the outputs."""
    field, *others = [field for field in TRUTH_FIELDS if field in sent] or ["labels"]
    if others:
        raise invalid((others[0],), f"Send `{field}` or `{others[0]}`, but not both.")
    if field not in sent and optional_beside:
        return SentColumn(optional_beside.path, Categories(np.full(len(optional_beside.column), -1, np.int8), ()))
    if field not in sent:
        raise invalid(("labels",), "The truth is missing. Send `labels`, one per row.")
    return SentColumn((field,), sent[field])


def check_shapes(request: Request, sent: dict[str, Any], truth: SentColumn, outputs: list[OutputColumn]) -> int:
    """Returns the number of rows, which every column must have."""
    columns = {path: column for output in outputs for path, column in output.parts.items()}
    for field, value in sent.items():
        columns |= (
            {(field, name): each for name, each in value.items()} if isinstance(value, dict) else {(field,): value}
        )
    rows = len(truth.column)
    for path, column in columns.items():
        if len(column) != rows:
            raise wrong_length(path, len(column), truth)
    if not rows:
        raise invalid(truth.path, "There are no rows. Send at least one.")

    widths = [(output.path, output.width) for output in outputs if output.width]
    if isinstance(truth.column, np.ndarray):
        for output in outputs:
            if not output.width:
                message = "`label_matrix` goes with `score_matrix`. For this, send `labels` or `label_sets` instead."
                raise invalid(output.path, message)
        widths.insert(0, (truth.path, truth.column.shape[1]))
    if widths:
        _check_widths(request, widths)
    return rows


def wrong_length(path: Path, rows: int, truth: SentColumn) -> RequestError:
    message = f"This has {rows} rows, but `{truth.path[0]}` has {len(truth.column)}. Send one value for each row."
    return invalid(path, message)


def _check_widths(request: Request, widths: list[tuple[Path, int]]) -> None:
    first, wanted = widths[0]
    reason = f"the first `{first[-1]}` has {wanted}"
    if request.classes is not None:
        wanted, reason = len(request.classes), f"`classes` lists {len(request.classes)}"
    for path, width in widths:
        if width != wanted:
            raise invalid(path, f"This has {width} columns, but {reason}. Send one column for each class.")
    if wanted < (2 if request.labels is not None else 1):
        raise invalid(first, "A matrix needs a column for each class. Send a single column as `scores`.")
