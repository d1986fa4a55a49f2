"""Arrow's stream and file formats."""

import polars as pl

from rocserve.bodies.allowance import Allowance
from rocserve.bodies.tables.series import refusing_damage, to_column
from rocserve.bodies.tables.upload import Upload
from rocserve.bodies.tables.wanted import Columns, Wanted


def read(upload: Upload, wanted: Wanted, allowance: Allowance) -> Columns:
    with refusing_damage("Arrow data"):
        table = (pl.read_ipc if upload.data.startswith(b"ARROW1") else pl.read_ipc_stream)(upload.data)
        return {use: to_column(use, table[:, at], allowance) for use, at in wanted.choose(table.columns).items()}
