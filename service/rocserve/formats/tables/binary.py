"""The steps that Parquet and Arrow share.

pyarrow decodes both formats, because it reports damaged data as an error, where polars can abort the process.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import polars as pl
import pyarrow as pa

from rocserve.errors import RequestError, malformed
from rocserve.formats import texts
from rocserve.formats.byte_budget import ByteBudget
from rocserve.formats.tables import arrow_columns
from rocserve.formats.tables.columns import Columns, check_rows
from rocserve.formats.tables.selection import cells_of
from rocserve.formats.tables.specs import OTHER, ColumnSpec, Specs, per_column
from rocserve.schemas.categories import Categories

Source = bytes | Path
# The selected columns of some consecutive rows, by position.
Batch = dict[int, pa.Array]
# Yields at least one batch.
BatchReader = Callable[[Specs], Iterator[Batch]]

# A damaged column name raises `UnicodeDecodeError`.
_ERRORS = (pa.ArrowException, OSError, UnicodeDecodeError)
_MAX_BOUNDARIES = 100
_SEARCHED_BYTES = 2**22
_MIN_KEPT_LENGTH = 256


def open_source(source: Source) -> pa.NativeFile:
    return pa.BufferReader(source) if isinstance(source, bytes) else pa.OSFile(bytes(source))


@contextmanager
def reporting_damage(name: str) -> Iterator[None]:
    """pyarrow's own messages are not passed on, because they can quote the data."""
    try:
        yield
    except pa.ArrowNotImplementedError:
        raise malformed(f"The {name} uses an unsupported type or encoding, or is damaged. Write it again.") from None
    except _ERRORS:
        raise damaged(name) from None


def damaged(name: str) -> RequestError:
    return malformed(f"The {name} is damaged or cut short. Send it again, whole.")


def concatenated(name: str) -> RequestError:
    return malformed(f"The {name} goes on after its end. If it is several files, send each as one of `rows`.")


def check_single_file(name: str, source: Source, magic: bytes, read_footer: Callable[[pa.NativeFile], object]) -> None:
    """Rejects concatenated files. Each file begins and ends with `magic`, but the data may contain it too."""
    with open_source(source) as file:
        for end in islice(_boundaries(file, magic), _MAX_BOUNDARIES):
            with suppress(*_ERRORS):
                read_footer(pa.BufferReader(file.read_at(end, 0)))
                raise concatenated(name)


def _boundaries(file: pa.NativeFile, magic: bytes) -> Iterator[int]:
    for start in range(0, file.size(), _SEARCHED_BYTES):
        block, at = file.read_at(_SEARCHED_BYTES + 2 * len(magic), start), -1
        while (at := block.find(magic * 2, at + 1)) >= 0:
            yield start + at + len(magic)


def read_columns(
    name: str, schema: pa.Schema, read: BatchReader, budget: ByteBudget, specs: Specs, in_utc: Collection[int] = ()
) -> Columns:
    """The columns of `specs`. `in_utc` has the positions of those whose timestamps are UTC but name no zone."""
    chunks: dict[ColumnSpec, list[pl.Series | Categories]] = {spec: [] for spec in specs}
    rows, text_bytes = 0, dict.fromkeys(specs, 0)
    with reporting_damage(name):
        for batch in read(specs) if specs else ():
            rows += len(batch[specs[0].positions[0]])
            check_rows(specs, rows, budget)
            for spec in specs:
                with spec.reporting_errors():
                    array, position = cells_of(spec, batch.__getitem__), spec.positions[0]
                    if (categories := arrow_columns.to_categories(spec, array)) is not None:
                        chunks[spec].append(categories)
                        continue
                    chunk = arrow_columns.to_series(spec, array, schema[position], position in in_utc)
                if chunk.dtype in (pl.String, pl.Binary) and spec.field == OTHER:
                    chunk = _shortened(chunk, budget.limits.max_name_bytes)
                elif chunk.dtype in (pl.String, pl.Binary):
                    # Rows can share their bytes, so the text may be far larger than the file.
                    text_bytes[spec] += int(_sizes(chunk).sum())
                    budget.check_size(text_bytes[spec], "as decoded columns")
                chunks[spec].append(chunk)
    return per_column(specs, lambda spec: arrow_columns.to_column(spec, chunks.pop(spec)))


def _sizes(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.Binary).bin.size().cast(pl.UInt64)


def _shortened(cells: pl.Series, max_length: int) -> pl.Series:
    """Replaces the end of each value that is too long to be a name by a hash, so that distinct values stay distinct."""
    length = max(max_length, _MIN_KEPT_LENGTH)
    is_long = _sizes(cells) > 4 * length  # A character has at most 4 bytes.
    if not is_long.any():
        return cells
    text = texts.as_text(cells)
    digests = text.hash().cast(pl.String).set(~is_long.fill_null(False), "")
    # Concatenation copies the short values too, which frees the buffer that holds the long ones.
    return text.str.slice(0, length).zip_with(is_long, text) + digests
