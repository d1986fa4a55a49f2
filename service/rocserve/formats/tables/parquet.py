"""Parquet."""

import polars as pl

from rocserve.formats.allowance import Allowance
from rocserve.formats.tables.binary import refuse_several, refusing_damage, to_columns
from rocserve.formats.tables.columns import Columns, check_rows
from rocserve.formats.tables.wanted import Wanted, positions_of
from rocserve.formats.upload import Upload

_NAME = "Parquet file"
_MAGIC = b"PAR1"


def read(upload: Upload, wanted: Wanted, allowance: Allowance) -> Columns:
    data = upload.data
    if not data.startswith(_MAGIC):
        raise upload.not_a("a Parquet file")
    refuse_several(_NAME, data, _MAGIC, pl.read_parquet_schema)
    with refusing_damage(_NAME):
        table = pl.scan_parquet(data)
        picks = wanted.choose(table.collect_schema().names())
        check_rows(picks, table.select(pl.len()).collect().item(), allowance)
        positions = positions_of(picks.values())
        chosen = table.select(pl.nth(positions)).collect()
        return to_columns(dict(zip(positions, chosen, strict=True)), picks, allowance)
