"""Parquet."""

import polars as pl

from rocserve.bodies.allowance import Allowance
from rocserve.bodies.tables.series import refusing_damage, to_column
from rocserve.bodies.tables.upload import Upload
from rocserve.bodies.tables.wanted import Columns, Wanted


def read(upload: Upload, wanted: Wanted, allowance: Allowance) -> Columns:
    if not upload.data.startswith(b"PAR1"):
        raise upload.not_a("a Parquet file")
    with refusing_damage("Parquet file"):
        names = list(pl.read_parquet_schema(upload.data))
        positions = wanted.choose(names)
        table = pl.read_parquet(upload.data, columns=sorted(set(positions.values())))
        return {use: to_column(use, table[names[at]], allowance) for use, at in positions.items()}
