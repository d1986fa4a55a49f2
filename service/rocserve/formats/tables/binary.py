"""What Parquet and Arrow share: polars reads them, and what it cannot read is put into plain words."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

import polars as pl

from rocserve.formats.allowance import Allowance
from rocserve.formats.tables import series
from rocserve.formats.tables.columns import POLARS_ERRORS, Columns
from rocserve.formats.tables.uses import Use
from rocserve.formats.tables.wanted import Pick
from rocserve.refusal import Refusal, malformed

# Without these, polars panics at a time with a fixed offset, or at an interval, even in a column that nobody wants.
os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
os.environ.setdefault("POLARS_IMPORT_INTERVAL_AS_STRUCT", "1")

# What polars says of valid files that it cannot read. Its own messages are never passed on: they quote data.
_UNSUPPORTED = {
    r'Decoding \w+(?:\(\d+\))? "(\w+)"-encoded': (
        "has a wanted column in the encoding {}, which cannot be read for its type. Cast the column to double or "
        "text, or write it in the default encoding"
    ),
    "delta dictionary": "has dictionary deltas, which cannot be read. Write it with whole dictionaries",
    "more than one occurrence|left == right": "has two columns of one name, or is damaged. Give each its own name",
    "Int256": "has decimals of 256 bits, which cannot be read. Cast them to double, or leave them out",
    "Union": "has a column of unions, which cannot be read. Leave it out",
    "(?i)not yet (?:implemented|supported)": (
        "has a type that cannot be read, such as a run-end encoding or a list view. Cast that column or leave it out"
    ),
}
MOST_SEAMS = 100


@contextmanager
def refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except POLARS_ERRORS as error:
        for pattern, cause in _UNSUPPORTED.items():
            if found := re.search(pattern, str(error)):
                raise malformed(f"The {name} {cause.format(*found.groups())}.") from None
        raise malformed(f"The {name} is damaged or cut short. Send it again, whole.") from None


def refuse_several(name: str, data: bytes, magic: bytes, read_schema: Callable[[bytes], object]) -> None:
    """Of files end to end, polars would read one. Each begins and ends with `magic`, which data may hold too."""
    end = 0
    for _ in range(MOST_SEAMS):
        if (seam := data.find(magic * 2, end)) < 0:
            return
        end = seam + len(magic)
        with suppress(*POLARS_ERRORS):
            read_schema(data[:end])
            raise goes_on(name)


def goes_on(name: str) -> Refusal:
    return malformed(f"The {name} goes on after its end. If it is several files, send each as one of `rows`.")


def to_columns(table: Mapping[int, pl.Series], picks: Mapping[Use, Pick], allowance: Allowance) -> Columns:
    columns = {}
    for use, pick in picks.items():
        cells = table[pick.position]
        if cells.dtype in (pl.String, pl.Binary):
            # Rows can share their bytes, so there may be far more text to go through than there was body.
            allowance.check_size(int(cells.cast(pl.Binary).bin.size().cast(pl.UInt64).sum()), "as decoded columns")
        with use.refusing():
            columns[use] = series.to_column(use, cells, pick.steps)
    return columns
