"""Arrow's stream and file formats."""

from collections.abc import Iterator
from functools import partial

import pyarrow as pa

from rocserve.errors import malformed
from rocserve.formats.tables import binary
from rocserve.formats.tables.binary import Batch, Source
from rocserve.formats.tables.columns import Columns, read_in_groups
from rocserve.formats.tables.selection import ColumnSelection, positions_of
from rocserve.formats.tables.specs import OTHER, Specs
from rocserve.formats.upload import ARROW_FILE, ARROW_STREAM, Upload

_NAME = "Arrow data"
_END = ARROW_STREAM.signature + bytes(4)


def read(upload: Upload, selection: ColumnSelection) -> Columns:
    data, source = upload.data, upload.path or upload.data
    if not (ARROW_FILE.signs(data) or ARROW_STREAM.signs(data)):
        raise upload.not_a("Arrow data")
    if _is_stream(data) and (not data.endswith(_END) or len(data) % len(_END)):
        # A stream that is cut between two batches would otherwise look complete.
        raise malformed("The Arrow stream does not close with its end marker. Close the writer, and send all of it.")
    with binary.reporting_damage(_NAME), binary.open_source(source) as stream:
        if not _is_stream(source):
            binary.check_single_file(_NAME, source, ARROW_FILE.signature, pa.ipc.open_file)
        schema = (pa.ipc.open_stream if _is_stream(source) else pa.ipc.open_file)(stream).schema
        specs = selection.choose(schema.names)
        batches = partial(_batches, source)
        # The format does not store the number of rows, which only matters if columns are decoded in groups.
        first = [spec for spec in specs if spec.field == OTHER][:1]
        rows = sum(len(array) for batch in batches(first) for array in batch.values()) if first else 0
    decode = partial(binary.read_columns, _NAME, schema, batches, selection.budget)
    return read_in_groups(decode, specs, rows, selection.budget)


def _is_stream(source: Source) -> bool:
    return isinstance(source, bytes) and ARROW_STREAM.signs(source)


def _batches(source: Source, specs: Specs) -> Iterator[Batch]:
    positions = positions_of(specs)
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
