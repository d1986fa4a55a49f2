"""Tables whose columns together are larger than the limit, on the endpoints that read every column."""

import numpy as np
import pyarrow as pa
import pytest

import rocserve
from rocserve.endpoints.slices.schema import SlicesRequest
from rocserve.formats.tables import columns
from rocserve.schemas.description import ColumnsRequest
from tests.formats.binary_tables import WRITERS, parquet
from tests.formats.helpers import CSV, PARQUET, parse

ROWS, LIMIT = 1000, 500_000
NUMBERS = np.arange(ROWS)
WIDE = pa.table({"label": NUMBERS % 2, "score": NUMBERS % 7} | {f"x{at}": (NUMBERS + at) % 9 for at in range(100)})
BODIES = {name: (WRITERS[name][0], WRITERS[name][1](WIDE, compression="zstd")) for name in ("parquet", "stream")}
BODIES["csv"] = CSV, WIDE.to_pandas().to_csv(index=False)


@pytest.mark.parametrize(("content_type", "body"), BODIES.values(), ids=BODIES)
def test_columns_are_decoded_a_few_at_a_time(content_type, body, monkeypatch):
    expected = rocserve.columns(WIDE).to_dict()
    monkeypatch.setattr(columns, "_GROUP_BYTES", LIMIT // 8)
    assert WIDE.nbytes > LIMIT
    assert parse(body, content_type, "", ColumnsRequest, max_body_bytes=LIMIT).notes == expected
    unused = parse(body, content_type, "", SlicesRequest, max_body_bytes=LIMIT).provenance.unused
    segments = {name: [column.names[code] for code in column.codes] for name, column in unused.segments.items()}
    assert segments == {name: list(map(str, WIDE[name].to_pylist())) for name in WIDE.column_names[2:]}


def test_late_columns_follow_their_rows_through_parts_and_joins(monkeypatch):
    table = WIDE.select(range(1, 12)).append_column("id", [NUMBERS])
    parts, truth = [parquet(table[:300]), parquet(table[300:])], pa.table({"id": NUMBERS, "label": NUMBERS % 2})
    expected = rocserve.columns(table).to_dict(), rocserve.slices(parts, truth=truth, join="id").to_dict()
    monkeypatch.setattr(columns, "_GROUP_BYTES", 1)
    assert (rocserve.columns(parts).to_dict(), rocserve.slices(parts, truth=truth, join="id").to_dict()) == expected


def test_long_texts_are_counted_exactly_but_not_kept():
    texts = [None, "short", *("é" * 1500 + str(row % 50) for row in range(ROWS - 2))]
    body = parquet(WIDE.select(range(3)).append_column("text", [texts]), compression="zstd")
    text = parse(body, PARQUET, "", ColumnsRequest, max_body_bytes=LIMIT).notes["columns"][3]
    assert (text["distinct"], text["missing"], set(text["values"])) == (51, 1, {"short", "é" * 256})
    skipped = parse(body, PARQUET, "", SlicesRequest, max_body_bytes=LIMIT).provenance.unused.skipped
    assert skipped == {"text": "Its values are too long to be names."}
