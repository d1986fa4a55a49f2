"""Arrow's stream and file formats."""

from collections.abc import Iterator, Mapping
from functools import partial

import pyarrow as pa

from rocserve.errors import malformed
from rocserve.formats.byte_budget import ByteBudget
from rocserve.formats.tables import binary
from rocserve.formats.tables.binary import Source
from rocserve.formats.tables.columns import Columns
from rocserve.formats.tables.uses import OTHER, ColumnRequest
from rocserve.formats.tables.wanted import ColumnLocation, ColumnSelection, positions_of
from rocserve.formats.upload import Upload

_NAME = "Arrow data"
_FILE_MAGIC = b"ARROW1"
_MESSAGE = b"\xff\xff\xff\xff"
_END = _MESSAGE + bytes(4)


def read(upload: Upload, wanted: ColumnSelection, budget: ByteBudget) -> Columns:
    data = upload.data
    if not data.startswith((_FILE_MAGIC, _MESSAGE)):
        raise upload.not_a("Arrow data")
    if _is_stream(data) and (not data.endswith(_END) or len(data) % len(_END)):
        # A stream that is cut between two batches would otherwise look complete.
        raise malformed("The Arrow stream does not close with its end marker. Close the writer, and send all of it.")
    return read_source(data, wanted, budget)


def read_source(source: Source, wanted: ColumnSelection, budget: ByteBudget) -> Columns:
    """The wanted columns. A path must be that of an Arrow file, of which no other column is loaded into memory."""
    with binary.reporting_damage(_NAME), binary.open_source(source) as stream:
        if not _is_stream(source):
            binary.check_single_file(_NAME, source, _FILE_MAGIC, pa.ipc.open_file)
        schema = (pa.ipc.open_stream if _is_stream(source) else pa.ipc.open_file)(stream).schema
        picks = wanted.choose(schema.names)
        batches = partial(_batches, source)
        # The format does not store the number of rows, which only matters if columns are decoded in groups.
        first = dict([(use, pick) for use, pick in picks.items() if use.field == OTHER][:1])
        rows = sum(len(array) for batch in batches(first) for array in batch.values()) if first else 0
    return binary.read_columns(_NAME, schema, batches, picks, rows, budget)


def _is_stream(source: Source) -> bool:
    return isinstance(source, bytes) and source.startswith(_MESSAGE)


def _batches(source: Source, picks: Mapping[ColumnRequest, ColumnLocation]) -> Iterator[dict[int, pa.Array]]:
    positions = positions_of(picks.values())
    options = pa.ipc.IpcReadOptions(included_fields=positions)
    with binary.open_source(source) as stream:
        if _is_stream(source):
            batches = reader = pa.ipc.open_stream(stream, options=options)
        else:
            reader = pa.ipc.open_file(stream, options=options)
            batches = map(reader.get_batch, range(reader.num_record_batches))
        batch = None
        for batch in batches:
            batch.validate(full=True)
            yield dict(zip(positions, batch.columns, strict=True))
        if _is_stream(source) and stream.tell() < stream.size():
            raise binary.concatenated(_NAME)
    if batch is None:
        yield {at: pa.nulls(0, dtype) for at, dtype in zip(positions, reader.schema.types, strict=True)}
