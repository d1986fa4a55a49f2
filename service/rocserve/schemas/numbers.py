"""Single numbers, with the formats that make generated clients use 64 bits."""

from typing import Annotated

from pydantic import BeforeValidator, Field


def _whole_as_int(value: object) -> object:
    # JSON has one kind of number, and some encoders write 1000 as 1000.0.
    return int(value) if isinstance(value, float) and value.is_integer() else value


Number = Annotated[float, Field(allow_inf_nan=False, json_schema_extra={"format": "double"})]
Whole = Annotated[int, Field(le=2**63 - 1, json_schema_extra={"format": "int64"}), BeforeValidator(_whole_as_int)]
