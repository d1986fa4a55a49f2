"""Tables as people and their systems write them, against the usual service on the same rows as plain JSON."""

from functools import partial

import numpy as np
import polars as pl

from rocserve import formats
from rocserve.endpoints.roc.schema import RocRequest
from rocserve.formats.byte_budget import ByteBudget
from rocserve.formats.parts import Part
from rocserve.formats.tables.selection import ColumnSelection
from rocserve.formats.tables.specs import JOIN, ColumnSpec
from rocserve.formats.tables.table import read_table
from rocserve.limits import Limits
from tests.benchmarks.cells import rows_of
from tests.benchmarks.formats import TABLES, written
from tests.benchmarks.goals import Goal
from tests.benchmarks.groups.rivals import usual
from tests.benchmarks.timing import in_process


def against_two_reads(id_format, _, cell):
    """In process, and up to the validated request. The labels are in another order than the rows."""
    rows = rows_of(cell.shape)
    table = pl.DataFrame({"label": rows.labels, "score": rows.outputs[0]}).with_row_index("id")
    table = table.with_columns(id=pl.format(id_format, "id") if id_format else pl.col("id").cast(pl.Int64))
    write = partial(written, TABLES[cell.format][1])
    log, truth = write(table.drop("label")), write(table.drop("score").sample(fraction=1, shuffle=True, seed=0))

    def join():
        return formats.read_tables(RocRequest, log, truth=truth, query=[("join", "id")], limits=Limits()).request

    def check_join(request):
        assert np.array_equal(np.array(list(request.labels.names), int)[request.labels.codes], rows.labels)

    def read(file, field, name):
        specs = [ColumnSpec(JOIN, ("id",), (JOIN,)), ColumnSpec(field, (name,), (field,))]
        return read_table([Part(file)], ColumnSelection(specs, ByteBudget(Limits())))

    def check_reads(tables):
        assert list(map(len, tables)) == [len(table)] * 2

    reads = in_process(lambda: (read(log, "scores", "score"), read(truth, "labels", "label")), check_reads)
    return in_process(join, check_join), reads


GOALS = (
    usual("roc 1M csv-quoted-header", times_faster=8),
    usual("roc 1M csv-of-r", times_faster=5),
    usual("roc 1M log-lines", times_faster=2.5),
    usual("roc 1M log-records", times_faster=1.5),
    Goal("roc 1M csv", "joined on numbers: its two reads", partial(against_two_reads, None), times_as_long=3),
    Goal("roc 1M csv", "joined on text: its two reads", partial(against_two_reads, "request-{}-eu"), times_as_long=3),
    Goal("roc 1M ndjson", "joined on text: its two reads", partial(against_two_reads, "req-{}-eu"), times_as_long=3),
    Goal("roc 1M parquet", "joined on numbers: its two reads", partial(against_two_reads, None), times_as_long=3),
)
