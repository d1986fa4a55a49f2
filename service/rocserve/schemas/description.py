"""What `/columns` takes and returns."""

from typing import Annotated, Literal, NotRequired

from pydantic import ConfigDict
from typing_extensions import TypedDict

from rocserve.schemas.numbers import Number, Whole
from rocserve.schemas.requests import Fields
from rocserve.schemas.responses import doc

ColumnType = Literal["number", "text", "boolean", "time", "nested"]


class ColumnsRequest(Fields):
    """Any table. In JSON, that is an object whose arrays are the columns, or an array of records."""

    model_config = ConfigDict(extra="allow")


class ColumnDescription(TypedDict):
    """What one column holds."""

    name: Annotated[str, doc("The name by which a query asks for it.")]
    type: Annotated[ColumnType, doc("What all its values are. A pointer reaches into a `nested` one.")]
    missing: Annotated[Whole, doc("The rows in which it is null.")]
    distinct: Annotated[Whole, doc("How many different values it has, without null.")]
    min: NotRequired[Annotated[Number, doc("For numbers: the least that is finite.")]]
    max: NotRequired[Annotated[Number, doc("For numbers: the greatest that is finite.")]]
    values: NotRequired[Annotated[list[str], doc("Those values, the most frequent first, if there are at most 100.")]]
    counts: NotRequired[Annotated[list[Whole], doc("The rows that have each of `values`.")]]


class ColumnsResponse(TypedDict):
    """What a table holds."""

    rows: Annotated[Whole, doc("The rows, without the header and empty ones.")]
    columns: Annotated[list[ColumnDescription], doc("In the table's order. A column without a name is left out.")]
    sheet: NotRequired[Annotated[str, doc("For a workbook: the sheet that is described.")]]
    sheets: NotRequired[Annotated[list[str], doc("For a workbook: its visible sheets.")]]
