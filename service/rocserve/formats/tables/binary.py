"""The steps that Parquet and Arrow share.

pyarrow decodes both formats, because it reports damaged data as an error, where polars can abort the process.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import polars as pl
import pyarrow as pa

from rocserve.errors import RequestError, malformed
from rocserve.formats import texts
from rocserve.formats.byte_budget import ByteBudget
from rocserve.formats.tables import arrow_columns
from rocserve.formats.tables.columns import Columns, check_rows, read_in_groups
from rocserve.formats.tables.uses import OTHER, ColumnRequest
from rocserve.formats.tables.wanted import ColumnLocation, positions_of
from rocserve.schemas.categories import Categories

Source = bytes | Path
# Yields the selected columns by position, for one batch of rows after another. There is at least one batch.
BatchReader = Callable[[Mapping[ColumnRequest, ColumnLocation]], Iterator[dict[int, pa.Array]]]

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
        for end, _ in zip(_boundaries(file, magic), range(_MAX_BOUNDARIES), strict=False):
            with suppress(*_ERRORS):
                read_footer(pa.BufferReader(file.read_at(end, 0)))
                raise concatenated(name)


def _boundaries(file: pa.NativeFile, magic: bytes) -> Iterator[int]:
    for start in range(0, file.size(), _SEARCHED_BYTES):
        block, at = file.read_at(_SEARCHED_BYTES + 2 * len(magic), start), -1
        while (at := block.find(magic * 2, at + 1)) >= 0:
            yield start + at + len(magic)


def read_columns(
    name: str,
    schema: pa.Schema,
    batches: BatchReader,
    picks: Mapping[ColumnRequest, ColumnLocation],
    rows: int,
    budget: ByteBudget,
    in_utc: Collection[int] = (),
) -> Columns:
    """The selected columns. `in_utc` has the positions of those whose timestamps are UTC although they name no zone."""
    return read_in_groups(partial(_decode, name, schema, batches, budget, in_utc), picks, rows, budget)


def _decode(
    name: str,
    schema: pa.Schema,
    batches: BatchReader,
    budget: ByteBudget,
    in_utc: Collection[int],
    picks: Mapping[ColumnRequest, ColumnLocation],
) -> Columns:
    chunks: dict[ColumnRequest, list[pl.Series | Categories]] = {use: [] for use in picks}
    rows, text_bytes = 0, dict.fromkeys(picks, 0)
    with reporting_damage(name):
        for batch in batches(picks) if picks else ():
            rows += len(batch[positions_of(picks.values())[0]])
            check_rows(picks, rows, budget)
            for use, pick in picks.items():
                with use.reporting_errors():
                    array = pick.cells(batch.__getitem__)
                    if not pick.steps and (categories := arrow_columns.to_categories(use, array)) is not None:
                        chunks[use].append(categories)
                        continue
                    chunk = arrow_columns.to_series(use, array, schema[pick.position], pick.position in in_utc)
                if chunk.dtype in (pl.String, pl.Binary) and use.field == OTHER:
                    chunk = _shortened(chunk, budget.limits.max_name_bytes)
                elif chunk.dtype in (pl.String, pl.Binary):
                    # Rows can share their bytes, so the text may be far larger than the file.
                    text_bytes[use] += int(_sizes(chunk).sum())
                    budget.check_size(text_bytes[use], "as decoded columns")
                chunks[use].append(chunk)
    columns = {}
    for use, pick in picks.items():
        with use.reporting_errors():
            columns[use] = arrow_columns.to_column(use, chunks.pop(use), pick.steps)
    return columns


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
