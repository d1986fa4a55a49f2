"""Arrow's stream and file formats."""

import io
from contextlib import suppress
from itertools import islice
from types import SimpleNamespace
from typing import IO, cast

import numpy as np
import polars as pl

from rocserve.formats.allowance import Allowance
from rocserve.formats.tables.binary import MOST_SEAMS, goes_on, refuse_several, refusing_damage, to_columns
from rocserve.formats.tables.columns import POLARS_ERRORS, Columns, check_rows
from rocserve.formats.tables.wanted import Wanted, positions_of
from rocserve.formats.upload import Upload
from rocserve.refusal import malformed

_NAME = "Arrow data"
_FILE_MAGIC = b"ARROW1"
_MESSAGE = b"\xff\xff\xff\xff"
_END = _MESSAGE + bytes(4)


def read(upload: Upload, wanted: Wanted, allowance: Allowance) -> Columns:
    data = upload.data
    is_file = data.startswith(_FILE_MAGIC)
    if is_file:
        refuse_several(_NAME, data, _FILE_MAGIC, _file_names)
    elif not data.startswith(_MESSAGE):
        raise upload.not_a("Arrow data")
    elif not data.endswith(_END) or len(data) % len(_END):
        # polars would take a stream that is cut between two batches for a whole one.
        raise malformed("The Arrow stream does not close with its end marker. Close the writer, and send all of it.")
    with refusing_damage(_NAME):
        picks = wanted.choose(_file_names(data) if is_file else _stream_names(data))
        positions = positions_of(picks.values())
        table = pl.read_ipc(data, columns=positions) if is_file else _read_stream(data, positions)
        check_rows(picks, len(table), allowance)
        return to_columns(dict(zip(positions, table, strict=False)), picks, allowance)


def _read_stream(data: bytes, positions: list[int]) -> pl.DataFrame:
    """Of streams end to end, polars would read the first. Data may look like an end too, but no schema follows it."""
    words = np.frombuffer(data, "<u8", len(data) // len(_END))
    ends = (np.flatnonzero(words[:-1] == int.from_bytes(_END, "little")) + 1) * len(_END)
    for end in islice((end for end in ends.tolist() if data.startswith(_MESSAGE, end)), MOST_SEAMS):
        with suppress(*POLARS_ERRORS):
            _stream_names(data[end:])
            raise goes_on(_NAME)
    # polars copies bytes and a `BytesIO` first, but not what any other file hands it.
    file = io.BytesIO(data)
    return pl.read_ipc_stream(cast(IO[bytes], SimpleNamespace(read=file.read, seek=file.seek)), columns=positions)


def _file_names(data: bytes) -> list[str]:
    return pl.scan_ipc(data).collect_schema().names()


def _stream_names(data: bytes) -> list[str]:
    """From the first message alone, whose length follows its mark."""
    return pl.read_ipc_stream(data[: len(_END) + int.from_bytes(data[4:8], "little")] + _END).columns
