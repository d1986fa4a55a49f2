"""Parquet."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from rocserve.formats.tables import binary
from rocserve.formats.tables.binary import Batch, Source
from rocserve.formats.tables.columns import Columns, read_in_groups
from rocserve.formats.tables.selection import ColumnSelection, positions_of
from rocserve.formats.tables.specs import OTHER, Specs
from rocserve.formats.upload import PARQUET, Upload
from rocserve.schemas.fields import Kind

_NAME = "Parquet file"
_BATCH_ROWS = 2**17
# A column that the request does not name may hold long texts, which are shortened one batch at a time.
_TEXT_BATCH_ROWS = 2**13
_BUFFER_BYTES = 2**20

# Nanoseconds would overflow at dates such as 9999-12-31, which Spark tables use for "no end".
_open = partial(pq.ParquetFile, coerce_int96_timestamp_unit="us", page_checksum_verification=True, pre_buffer=False)


def read(upload: Upload, selection: ColumnSelection) -> Columns:
    if not PARQUET.signs(upload.data):
        raise upload.not_a("a Parquet file")
    source = upload.path or upload.data
    with binary.reporting_damage(_NAME), binary.open_source(source) as stream:
        binary.check_single_file(_NAME, source, PARQUET.signature, _open)
        file = _open(stream)
        schema, metadata = file.schema_arrow, file.metadata
        specs = selection.choose(schema.names)
        # Spark, Hive and Impala write instants as INT96, which has no flag for UTC.
        int96 = [f"{column.path}." for column in file.schema if column.physical_type == "INT96"]
        in_utc = [at for at, name in enumerate(schema.names) if any(path.startswith(f"{name}.") for path in int96)]
    batches = partial(_batches, source, metadata, schema)
    decode = partial(binary.read_columns, _NAME, schema, batches, selection.budget, in_utc=in_utc)
    return read_in_groups(decode, specs, metadata.num_rows, selection.budget)


def _batches(source: Source, metadata: pq.FileMetaData, schema: pa.Schema, specs: Specs) -> Iterator[Batch]:
    names = {at: schema[at].name for at in positions_of(specs)}
    # Labels and segments have few values, and keeping them as a dictionary is several times faster than expanding it.
    few_values = {spec.column for spec in specs if spec.kind is Kind.LABELS or spec.is_named}
    few_values -= {field.name for field in schema if pa.types.is_dictionary(field.type)}  # These may be ordered.
    others = positions_of(spec for spec in specs if spec.field == OTHER)
    may_be_long = not all(pa.types.is_primitive(schema[at].type) for at in others)
    batch_rows, rows = _TEXT_BATCH_ROWS if may_be_long else _BATCH_ROWS, 0
    for batch in _record_batches(source, metadata, list(dict.fromkeys(names.values())), few_values, batch_rows):
        batch.validate(full=True)
        rows += len(batch)
        # A name selects every column that has it.
        yield {
            at: batch[batch.schema.get_all_field_indices(name)[schema.get_all_field_indices(name).index(at)]]
            for at, name in names.items()
        }
    if rows != metadata.num_rows:
        raise binary.damaged(_NAME)
    if not rows:
        yield {at: pa.nulls(0, schema[at].type) for at in names}


def _record_batches(
    source: Source, metadata: pq.FileMetaData, names: list[str], few_values: set[str], batch_rows: int
) -> Iterator[pa.RecordBatch]:
    """The named columns. Those in `few_values` are dictionaries, unless their encoding turns out not to allow that.

    The encodings are not looked up first, because pyarrow can abort when asked about a damaged column chunk.
    """
    texts = [at for at, leaf in enumerate(metadata.schema) if leaf.physical_type == "BYTE_ARRAY"]
    dictionaries, done = [at for at in texts if metadata.schema.column(at).path in few_values], 0
    with binary.open_source(source) as stream:
        read = partial(_open, stream, metadata=metadata, buffer_size=_BUFFER_BYTES)
        if dictionaries:
            with suppress(OSError, pa.ArrowException):
                for batch in read(read_dictionary=dictionaries).iter_batches(batch_rows, columns=names):
                    done += len(batch)
                    yield batch
                return
        for batch in read().iter_batches(batch_rows, columns=names):
            if done < len(batch):
                yield batch.slice(done)
            done = max(0, done - len(batch))
