"""A cell as the bytes that a caller would send."""

import io
import json
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlencode

import orjson
import polars as pl

from tests.benchmarks.cells import rows_of
from tests.contract import PATHS


def with_ids(table):
    """With what else a log has: an id and a region."""
    number = pl.int_range(len(table))
    region = pl.lit(pl.Series(["north", "south", "east", "west"])).gather(number % 4)
    return table.select(pl.format("r{}", number).alias("id"), pl.all(), region.alias("region"))


def write_under_quoted_header(table, file):
    file.write(",".join(f'"{name}"' for name in table.columns).encode() + b"\n")
    table.write_csv(file, include_header=False)


def write_as_r(table, file):
    """As `write.csv` does: the names and all text in quotes, and first the rows' numbers."""
    numbers = pl.int_range(1, len(table) + 1).cast(pl.String).alias("")
    with_ids(table).select(numbers, pl.all()).write_csv(file, quote_style="non_numeric")


def written(write, table):
    write(table, file := io.BytesIO())
    return file.getvalue()


TABLES = {
    "csv": ("text/csv", pl.DataFrame.write_csv),
    "tsv": ("text/tab-separated-values", lambda table, file: table.write_csv(file, separator="\t")),
    "ndjson": ("application/x-ndjson", pl.DataFrame.write_ndjson),
    "csv-quoted-header": ("text/csv", write_under_quoted_header),
    "csv-of-r": ("text/csv", write_as_r),
    "log-lines": ("application/x-ndjson", lambda table, file: with_ids(table).write_ndjson(file)),
    "log-records": ("application/json", lambda table, file: with_ids(table).write_json(file)),
    "parquet": ("application/vnd.apache.parquet", pl.DataFrame.write_parquet),
    "arrow": ("application/vnd.apache.arrow.stream", pl.DataFrame.write_ipc_stream),
    "arrow-file": ("application/vnd.apache.arrow.file", pl.DataFrame.write_ipc),
}
JSON_WRITERS = {
    "json": lambda fields: orjson.dumps(fields, option=orjson.OPT_SERIALIZE_NUMPY),
    "json-indented": lambda fields: orjson.dumps(fields, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_INDENT_2),
    # With a space after each comma, as Python's own json and `requests` write it.
    "json-spaced": lambda fields: json.dumps(fields, default=lambda array: array.tolist()).encode(),
}
FORMATS = (*JSON_WRITERS, *TABLES)


@dataclass(frozen=True)
class Upload:
    path: str
    query: list[tuple[str, str]]
    content_type: str
    body: bytes

    @property
    def target(self):
        return f"{self.path}?{urlencode(self.query)}" if self.query else self.path


@lru_cache(maxsize=1)
def upload_of(cell):
    if cell.format in JSON_WRITERS:
        return Upload(PATHS[cell.endpoint], [], "application/json", JSON_WRITERS[cell.format](fields_of(cell)))
    rows = rows_of(cell.shape)
    columns = {"labels": rows.labels, **rows.others}
    query = [(name, name) for name in columns] + [(name, str(value)) for name, value in cell.options.items()]
    field = "models" if cell.endpoint == "compare" else "score_matrix" if cell.shape.classes else "scores"
    for index, scores in enumerate(rows.outputs[0].T if cell.shape.classes else rows.outputs):
        columns[str(index)] = pl.Series(scores, nan_to_null=True)
        query.append((field, str(index)))
    content_type, write = TABLES[cell.format]
    return Upload(PATHS[cell.endpoint], query, content_type, written(write, pl.DataFrame(columns)))


def fields_of(cell):
    rows, field = rows_of(cell.shape), "score_matrix" if cell.shape.classes else "scores"
    fields = {"labels": rows.labels.tolist() if cell.shape.labels == "text" else rows.labels}
    if cell.endpoint == "compare":
        fields["models"] = [{"name": str(index), field: output} for index, output in enumerate(rows.outputs)]
    else:
        fields[field] = rows.outputs[0]
    for name, column in rows.others.items():
        fields[name] = {name: column} if name == "segments" else column
    return fields | cell.options
