"""A table's selected columns, read from each of its parts and concatenated."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
import polars as pl

from rocserve.errors import Fault, Path, echo_all, invalid, malformed
from rocserve.formats.parts import Part
from rocserve.formats.places import Place, placing
from rocserve.formats.tables import columns, frames, written
from rocserve.formats.tables.columns import Columns, count_rows
from rocserve.formats.tables.origins import Origin, place_in
from rocserve.formats.tables.selection import ColumnSelection
from rocserve.formats.tables.specs import OTHER, ColumnSpec
from rocserve.formats.upload import Upload
from rocserve.schemas.provenance import NO_PROVENANCE, Provenance
from rocserve.spelling import folded


@dataclass
class SourceTable:
    """The selected columns of an input table, each with its origin."""

    columns: Columns
    origins: dict[ColumnSpec, Origin]
    absent: list[ColumnSpec]
    """The optional columns that the table lacks."""
    names: Sequence[str]
    notes: dict[str, Any] = field(default_factory=dict)
    """The fields that reading the table adds to the response."""
    provenance: Provenance = NO_PROVENANCE

    def __len__(self) -> int:
        return count_rows(self.columns)

    @property
    def place(self) -> Place:
        """The wording of a path in terms of this table. It holds no reference to the columns."""
        return partial(place_in, self.origins)

    def pop_others(self) -> Iterator[tuple[str, pl.Series]]:
        """Removes each column that the request does not name, and yields its name and its decoded values."""
        for spec in [spec for spec in self.columns if spec.field == OTHER]:
            with placing(self.place, self.origins[spec].place()):
                cells = columns.loaded(self.columns.pop(spec))
            yield self.origins.pop(spec).column, cells


def read_table(parts: Sequence[Part], selection: ColumnSelection) -> SourceTable:
    """The selected columns of all the parts."""
    sizes: list[tuple[str, int]] = []
    pieces: list[Columns] = []
    origins: dict[ColumnSpec, Origin] = {}
    first = selection
    for at, unopened in enumerate(parts):
        part = unopened.opened(selection.budget)
        # Spark writes an empty file for an empty partition.
        if isinstance(part.source, Upload) and not part.source.data and (pieces or at < len(parts) - 1):
            continue
        own = replace(selection, constants=part.partitions)
        with placing(partial(_place_in_part, own, part.title), part.title):
            pieces.append(_read_part(part.source, own))
            if sizes:
                _check_alike(own, first, sizes[0][0])
            else:
                first = own
        sizes.append((part.title, count_rows(pieces[-1])))
        origins |= {spec: Origin(spec.title, sizes) for spec in own.chosen if spec not in origins}

    table = SourceTable({}, origins, first.absent, first.names)
    for spec in origins:
        # Only an unrequested or optional column can be missing from a part.
        found = [piece[spec] if spec in piece else pl.Series().clear(sizes[at][1]) for at, piece in enumerate(pieces)]
        with placing(table.place), spec.reporting_errors():
            table.columns[spec] = column = columns.concatenate(found)
            if spec.steps and spec.kind and len(column) and columns.is_null(column).all():
                raise first.error([Fault(spec.path, "This pointer finds no value in any row. Check its steps.")])
    return table


def _read_part(source: object, selection: ColumnSelection) -> Columns:
    if not isinstance(source, Upload):
        found = frames.read(source, selection)
    elif source.data:
        found = import_module(f"rocserve.formats.tables.{source.format.reader}").read(source, selection)
    else:
        remedy = " Send the table; with curl, as `--data-binary @FILE`." if source.is_body else ""
        raise malformed(f"{source.subject} is empty.{remedy}")
    columns.count_decoded(found, selection.budget)
    rows = count_rows(found)
    for spec in selection.chosen:
        if spec not in found:
            cell = pl.Series([selection.constants.get(spec.title)], dtype=pl.String)
            found[spec] = columns.take(written.interpret({spec: cell}, selection)[spec], np.zeros(rows, np.intp))
    return found


def _place_in_part(selection: ColumnSelection, title: str, path: Path) -> str:
    return place_in({spec: Origin(spec.title, [(title, 0)]) for spec in selection.chosen}, path, title)


def _check_alike(selection: ColumnSelection, first: ColumnSelection, first_title: str) -> None:
    own, others = ({folded(name): name for name in one.names if name.strip()} for one in (selection, first))
    differing = [(own | others)[name] for name in sorted(own.keys() ^ others.keys())]
    are_alike = {spec for spec in selection.chosen if spec.kind} == {spec for spec in first.chosen if spec.kind}
    if not are_alike or (differing and selection.names_are_complete and first.names_are_complete):
        raise invalid(
            (),
            f"Its columns differ from those of {first_title[:1].lower()}{first_title[1:]} in {echo_all(differing)}. "
            "The parts of one table have the same columns; labels for its rows go in `truth`.",
        )
