"""The request and the response of `/columns`."""

from typing import Annotated, ClassVar, Literal, NotRequired

from pydantic import ConfigDict
from typing_extensions import TypedDict

from rocserve.schemas.numbers import Number, Whole
from rocserve.schemas.requests import Fields
from rocserve.schemas.responses import doc

ColumnType = Literal["number", "text", "boolean", "time", "nested"]


class ColumnsRequest(Fields):
    """Any table. In JSON, that is an object whose arrays are the columns, or an array of records."""

    endpoint: ClassVar[str] = "/columns"

    model_config = ConfigDict(extra="allow")


class ColumnDescription(TypedDict):
    """A description of one column."""

    name: Annotated[str, doc("The column's name, as used in a query.")]
    type: Annotated[ColumnType, doc("The type of its values. A JSON Pointer can reach into a `nested` column.")]
    missing: Annotated[Whole, doc("The number of nulls.")]
    distinct: Annotated[Whole, doc("The number of distinct values, excluding null.")]
    min: NotRequired[Annotated[Number, doc("For numbers: the smallest finite value.")]]
    max: NotRequired[Annotated[Number, doc("For numbers: the largest finite value.")]]
    earliest: NotRequired[
        Annotated[str, doc("For times: the first, in ISO 8601. A time without an offset counts as UTC.")]
    ]
    latest: NotRequired[Annotated[str, doc("For times: the last.")]]
    values: NotRequired[
        Annotated[list[str], doc("The distinct values, most frequent first, if there are at most 100.")]
    ]
    counts: NotRequired[Annotated[list[Whole], doc("The frequency of each of `values`.")]]


class ColumnsResponse(TypedDict):
    """A description of a table."""

    rows: Annotated[Whole, doc("The number of rows, excluding the header and empty rows.")]
    columns: Annotated[list[ColumnDescription], doc("The columns that have a name, in the table's order.")]
    sheet: NotRequired[Annotated[str, doc("For a workbook: the sheet that is described.")]]
    sheets: NotRequired[Annotated[list[str], doc("For a workbook: its visible sheets.")]]
