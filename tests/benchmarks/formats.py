"""A cell as the bytes that a caller would send."""

import io
import json
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlencode

import orjson
import polars as pl

from tests.benchmarks.cells import PATHS, rows_of

TABLES = {
    "csv": ("text/csv", pl.DataFrame.write_csv),
    "tsv": ("text/tab-separated-values", lambda table, file: table.write_csv(file, separator="\t")),
    "ndjson": ("application/x-ndjson", pl.DataFrame.write_ndjson),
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
    (content_type, write), file = TABLES[cell.format], io.BytesIO()
    write(pl.DataFrame(columns), file)
    return Upload(PATHS[cell.endpoint], query, content_type, file.getvalue())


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
