"""The types of a request's columns. Each accepts a list or an array, and is validated with array operations."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler, WithJsonSchema
from pydantic_core import CoreSchema, core_schema

from rocserve.frozen import frozen
from rocserve.schemas import categories, quantities
from rocserve.schemas.categories import Categories
from rocserve.schemas.cells import LARGEST_EXACT
from rocserve.schemas.label_sets import LabelSets, to_label_sets


@frozen
class Checked:
    """A pydantic annotation with a type's validator and JSON schema. `depth` counts the arrays around each `cell`."""

    check: Callable[[object], object]
    cell: dict[str, Any]
    depth: int = 1

    def __get_pydantic_core_schema__(self, source: object, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(self.check)

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        described = dict(self.cell)
        for _ in range(self.depth):
            described = {"type": "array", "items": described}
        return described


class _CheckedFlags(Checked):
    """A label matrix, whose cells may also be those of `ignore_labels`. That field is validated before it."""

    def __get_pydantic_core_schema__(self, source: object, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.with_info_plain_validator_function(
            lambda value, info: quantities.to_label_matrix(value, info.data.get("ignore_labels") or ())
        )


_NAME_TYPES = [{"type": "string"}, {"type": "integer", "format": "int64"}, {"type": "boolean"}]
_NAME = {"title": "Label", "anyOf": _NAME_TYPES}
NAME_OR_NULL = {"title": "NullableLabel", "anyOf": [*_NAME_TYPES, {"type": "null"}]}
_SCORE = {"type": ["number", "null"], "format": "double"}
_WEIGHT = {"type": "number", "format": "double", "minimum": 0}
_COUNT = {"type": "integer", "format": "int64", "minimum": 0, "maximum": LARGEST_EXACT}
_FLAG = {"type": ["integer", "null"], "format": "int32", "minimum": 0, "maximum": 1}

Label = Annotated[str, Checked(categories.spell, _NAME, depth=0)]
# A name that may be sent as a number too, but is described as text, which suits generated clients.
Name = Annotated[Label, WithJsonSchema({"type": "string"})]
LabelOrNull = Annotated[str | None, Checked(categories.spell_or_null, NAME_OR_NULL, depth=0)]
LabelColumn = Annotated[Categories, Checked(categories.to_categories, NAME_OR_NULL)]
SetColumn = Annotated[LabelSets, Checked(to_label_sets, _NAME, depth=2)]
SegmentColumn = Annotated[Categories, Checked(categories.to_names, NAME_OR_NULL)]
IdColumn = Annotated[NDArray[np.intp], Checked(categories.to_ids, _NAME)]
ScoreColumn = Annotated[NDArray[np.float64], Checked(quantities.to_scores, _SCORE)]
NumberColumn = Annotated[NDArray[np.float64], Checked(quantities.to_numbers, _SCORE)]
WeightColumn = Annotated[NDArray[np.float64], Checked(quantities.to_weights, _WEIGHT)]
CountColumn = Annotated[NDArray[np.float64], Checked(quantities.to_counts, _COUNT)]
ScoreMatrix = Annotated[NDArray[np.float64], Checked(quantities.to_score_matrix, _SCORE, depth=2)]
LabelMatrix = Annotated[NDArray[np.int8], _CheckedFlags(quantities.to_label_matrix, _FLAG, depth=2)]
