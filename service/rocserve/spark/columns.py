"""The caller's columns, cast to the types that the service accepts. NaN becomes null."""

from pyspark.sql import Column, DataFrame, functions, types

from rocserve.errors import echo


def number_column(frame: DataFrame, name: str, what: str) -> Column:
    column, kind = find(frame, name)
    if not isinstance(kind, types.NumericType):
        raise ValueError(
            f"The column {echo(name)} holds {kind.simpleString()}, but {what} are numbers. Cast it, or take one "
            "element of an ML vector with pyspark.ml.functions.vector_to_array."
        )
    return _as_double(column)


def key_column(frame: DataFrame, name: str) -> Column:
    """A label, segment or arm, as a type that JSON has. Dates and the like become text."""
    column, kind = find(frame, name)
    if isinstance(kind, types.FloatType | types.DoubleType):
        return _as_double(column)
    return column if isinstance(kind, types.BooleanType | types.IntegralType) else column.cast("string")


def find(frame: DataFrame, name: str) -> tuple[Column, types.DataType]:
    # The name is quoted, so that a dot or a backtick in it has no special meaning.
    column = frame["`" + name.replace("`", "``") + "`"]
    return column, frame.select(column).schema[0].dataType


def _as_double(column: Column) -> Column:
    return functions.nanvl(column.cast("double"), functions.lit(None))
