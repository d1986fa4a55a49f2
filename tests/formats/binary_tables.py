"""Tables as pyarrow and polars write them."""

import io
from datetime import date
from decimal import Decimal
from functools import partial

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from tests.formats.helpers import ARROW_FILE, ARROW_STREAM, PARQUET


def parquet(table, rows=None, **options):
    file = io.BytesIO()
    pq.write_table(table, file, row_group_size=rows, **options)
    return file.getvalue()


def arrow(table, rows=None, new=pa.ipc.new_stream, **options):
    file = io.BytesIO()
    with new(file, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, rows)
    return file.getvalue()


def by_polars(write, table, **options):
    file = io.BytesIO()
    write(pl.from_arrow(table), file, **options)
    return file.getvalue()


def delta_parquet(table, **options):
    """In the encodings of Parquet's second version."""
    chosen = {pa.string(): "DELTA_BYTE_ARRAY", pa.large_string(): "DELTA_LENGTH_BYTE_ARRAY"}
    chosen |= {pa.int64(): "DELTA_BINARY_PACKED", pa.float64(): "BYTE_STREAM_SPLIT"}
    encodings = {field.name: chosen[field.type] for field in table.schema if field.type in chosen}
    return parquet(table, use_dictionary=False, column_encoding=encodings, data_page_version="2.0", **options)


WRITERS = {
    "parquet": (PARQUET, parquet),
    "parquet in groups": (PARQUET, partial(parquet, rows=3, compression="none")),
    "parquet with deltas": (PARQUET, partial(delta_parquet, compression="none")),
    "parquet by polars": (PARQUET, partial(by_polars, pl.DataFrame.write_parquet)),
    "stream": (ARROW_STREAM, arrow),
    "stream in zstd batches": (ARROW_STREAM, partial(arrow, rows=3, compression="zstd")),
    "stream by polars": (ARROW_STREAM, partial(by_polars, pl.DataFrame.write_ipc_stream)),
    "file in batches": (ARROW_FILE, partial(arrow, rows=3, new=pa.ipc.new_file)),
    "file in lz4": (ARROW_FILE, partial(arrow, new=pa.ipc.new_file, compression="lz4")),
    "file by polars": (ARROW_FILE, partial(by_polars, pl.DataFrame.write_ipc, compression="zstd")),
}

# A column of each type that is read, and a query that wants them all.
EVERY_TYPE = pa.table(
    {
        "label": [1, 0, None, 1, 0],
        "score": [0.9, 0.1, 0.4, 0.3, 0.5],
        "weight": pa.array(np.float32([1, 2, 0.5, 1, 1])),
        "count": [Decimal("1.00"), Decimal("2.00"), Decimal("3.00"), Decimal("1.00"), Decimal("9.00")],
        "list": [[0.1, 0.9], [0.8, 0.2], None, [0.5, None], [0.3, 0.7]],
        "array": pa.array([[True, False]] * 5, pa.list_(pa.bool_(), 2)),
        "text": ["a text of more than twelve bytes", "a text of more than that", None, "é", ""],
        "large": pa.array(["x", "y", "x", "a text of more than twelve bytes", None], pa.large_string()),
        "view": pa.array(["x", "a text of more than twelve bytes", "x", None, "z"], pa.string_view()),
        "dictionary": pa.array(["EU", "NA", "EU", None, "NA"]).dictionary_encode(),
        "flag": [True, None, False, True, True],
        "day": [date(2024, 1, day) for day in (1, 1, 2, 2, 3)],
        "id": pa.array([b"\xff\x01", b"\xff\x02"] * 2 + [b"\xff\x01"], pa.binary(2)),
    }
)
EVERY_COLUMN = (
    "scores=score&weights=weight&counts=count&score_matrix=list&label_matrix=array&labels=label&clusters=id&"
    + "&".join(f"segments={name}" for name in ("text", "large", "view", "dictionary", "flag", "day"))
)
