"""Parquet.

polars takes whatever memory a file's metadata asks for, and ends the process if there is none. So the wanted columns'
pages are measured first, and polars gets a file of those pages alone.
"""

from collections.abc import Iterator

import polars as pl

from rocserve.formats.allowance import Allowance
from rocserve.formats.tables import parquet_layout as parquet
from rocserve.formats.tables.parquet_layout import Chunk, Field, Layout, RowGroup, write_file
from rocserve.formats.tables.series import allow_cells, refusing_damage, to_column, unfit_type
from rocserve.formats.tables.upload import Upload
from rocserve.formats.tables.wanted import Columns, Use, Wanted
from rocserve.refusal import invalid, over_limit

_MOST_PAGES = 100_000
# The usual list is a group, a repeated group and a leaf.
_MOST_ELEMENTS = 3


def read(upload: Upload, wanted: Wanted, allowance: Allowance) -> Columns:
    if not upload.data.startswith(parquet.MAGIC):
        raise upload.not_a("a Parquet file")
    with refusing_damage("Parquet file"):
        layout = Layout(upload.data)
        positions = wanted.choose([field.name for field in layout.fields])
        for use, at in positions.items():
            _check_type(use, layout.fields[at])
        order = {at: rank for rank, at in enumerate(dict.fromkeys(positions.values()))}
        fields = [layout.fields[at] for at in order]
        groups = list(_measured_groups(layout, fields, allowance))
        for use, at in positions.items():
            chunks = [group.chunks[order[at]] for group in groups]
            allow_cells(use, sum(chunk.values for chunk in chunks), allowance)
            _allow_bytes(use, layout.fields[at], chunks, allowance)
        table = pl.read_parquet(write_file(fields, groups))
        if table.shape != (sum(group.rows for group in groups), len(fields)):
            raise ValueError("its columns do not have the rows that it claims")
        return {use: to_column(use, table.to_series(order[at]), allowance) for use, at in positions.items()}


def _check_type(use: Use, field: Field) -> None:
    is_flat = len(field.elements) == 1 and not field.list_depth
    if len(field.leaves) != 1 or len(field.elements) > _MOST_ELEMENTS or not (is_flat or field.list_depth == 1):
        raise unfit_type(use, "nested values")
    if not is_flat and (not use.takes_lists or field.type == parquet.BYTE_ARRAY):
        raise unfit_type(use, "lists of text" if use.takes_lists else "lists")


def _measured_groups(layout: Layout, fields: list[Field], allowance: Allowance) -> Iterator[RowGroup]:
    pages = size = 0
    for rows, described in layout.groups:
        if not rows:
            continue
        group = RowGroup(rows, [])
        for field in fields:
            chunk = Chunk(layout.codec(described[field.leaves[0]]), [])
            for page in layout.pages(described[field.leaves[0]]):
                # Chunks can overlap, so what is stored counts too. A dictionary's entry takes a byte at least.
                taken = max(page.size, len(page.stored), page.values if page.is_dictionary else 0)
                pages, size = pages + 1, size + taken
                if pages > _MOST_PAGES:
                    raise over_limit((), f"The columns have over {_MOST_PAGES:,} pages. Write larger row groups.")
                allowance.check_size(size, "once decompressed")
                chunk.pages.append(page)
            if chunk.values < rows or (chunk.values > rows and not field.list_depth):
                raise ValueError("a column does not have the rows that it claims")
            group.chunks.append(chunk)
        yield group
    allowance.reserve(2 * size)


def _allow_bytes(use: Use, field: Field, chunks: list[Chunk], allowance: Allowance) -> None:
    """Account for values of many bytes that polars would spell out, though the pages hold them once."""
    size = field.fixed_bytes * sum(chunk.values for chunk in chunks)
    # In this encoding a value repeats the start of the one before. A page begins with the lengths of those starts,
    # packed just like a page of integers.
    starts = []
    for chunk in chunks:
        pages = [page for page in chunk.pages if page.encoding == parquet.DELTA_BYTE_ARRAY]
        if pages:
            lengths = Chunk(chunk.codec, [page.read_as(parquet.DELTA_BINARY_PACKED) for page in pages])
            starts.append(RowGroup(lengths.values, [lengths]))
    if starts:
        if field.type != parquet.BYTE_ARRAY:
            message = "Wide decimals and UUIDs cannot be read in the encoding DELTA_BYTE_ARRAY."
            raise invalid(use.path, f"{message} Cast the column to double or text, or write Parquet's version 1.")
        table = pl.read_parquet(write_file([field.retyped(parquet.INT32)], starts))
        size = max(size, int(table.to_series().cast(pl.Int64).abs().sum()))
    allowance.check_size(size, "as decoded columns")
    allowance.reserve(size)
