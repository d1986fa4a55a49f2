"""Reads the parts of a table, such as its files, and concatenates their rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import polars as pl

from rocserve.errors import Fault, echo_all, invalid, malformed
from rocserve.formats import compression, files
from rocserve.formats.byte_budget import ByteBudget
from rocserve.formats.places import placing
from rocserve.formats.tables import columns, written
from rocserve.formats.tables.columns import Columns
from rocserve.formats.tables.origins import Origin, RowRange, place_in
from rocserve.formats.tables.uses import ColumnRequest
from rocserve.formats.tables.wanted import ColumnSelection
from rocserve.formats.upload import Upload
from rocserve.spelling import folded


@dataclass(frozen=True)
class Part:
    """A body, a file or a DataFrame. Files are opened one at a time, so that only one is in memory."""

    title: str
    """The part's name in messages; empty for a single part without a name."""
    upload: Upload | None = None
    open: Callable[[ByteBudget], Upload] | None = None
    frame: Callable[[ColumnSelection, ByteBudget], Columns] | None = None
    constants: Mapping[str, str | None] = field(default_factory=dict)
    file_name: str = ""
    """Without its folder."""

    def loaded(self, budget: ByteBudget) -> "Part":
        with placing(str, self.title):
            return replace(self, upload=self.open(budget), open=None) if self.open else self


@dataclass(frozen=True)
class SourceTable:
    """The selected columns of an input table, each with its origin."""

    columns: Columns
    origins: dict[ColumnRequest, Origin]
    absent: list[ColumnRequest]
    """The optional columns that the table lacks."""
    names: Sequence[str]

    def __len__(self) -> int:
        return max(map(len, self.columns.values()), default=0)


def of_upload(upload: Upload) -> Part:
    return Part("", upload)


def of_bytes(data: bytes, title: str, name: str = "", content_type: str = "") -> Part:
    path, open_ = Path(name), partial(_unpack, data, name, content_type)
    return Part(title, open=open_, constants=files.partitions(path, Path()), file_name=path.name)


def of_path(path: Path, constants: Mapping[str, str | None]) -> Part:
    def open_(budget: ByteBudget) -> Upload:
        return _unpack(files.read_file(path), path.name, "", budget)

    return Part(files.title(path), open=open_, constants=constants, file_name=path.name)


def read_parts(parts: Sequence[Part], wanted: ColumnSelection, budget: ByteBudget) -> SourceTable:
    """The selected columns of all the parts. An error raised here already names its place."""
    read: list[tuple[RowRange, ColumnSelection, Columns]] = []
    for at, listed in enumerate(parts):
        part = listed.loaded(budget)
        # Spark writes an empty file for an empty partition.
        if part.upload and not part.upload.data and (read or at < len(parts) - 1):
            continue
        own = replace(wanted, constants=part.constants)
        with placing(partial(_place_in_part, own, part.title), part.title):
            found = _read_part(part, own, budget)
            if read:
                _check_alike(own, read[0][1], read[0][0].title)
        read.append((RowRange(part.title, max(map(len, found.values()), default=0)), own, found))

    spans, first = [span for span, _, _ in read], read[0][1]
    origins = {use: Origin(name, spans) for use, name in first.chosen.items()}
    table = SourceTable({}, origins, first.absent, first.names)
    with placing(partial(place_in, origins)):
        for use in dict.fromkeys(use for _, own, _ in read for use in own.chosen):
            origins.setdefault(use, Origin(use.names[0], spans))
            # Only an unrequested or optional column can be missing from a part.
            pieces = [found[use] if use in found else pl.Series().clear(span.rows) for span, _, found in read]
            with use.reporting_errors():
                table.columns[use] = column = columns.concatenate(pieces)
            if origins[use].column not in first.names and use.kind and len(column) and columns.is_null(column).all():
                raise first.error([Fault(use.path, "This pointer finds no value in any row. Check its steps.")])
    return table


def _unpack(data: bytes, name: str, content_type: str, budget: ByteBudget) -> Upload:
    if encoding := compression.encoding_of(data):
        data = compression.decompress(data, encoding, budget)
    return Upload.of_file(data, name, content_type)


def _read_part(part: Part, wanted: ColumnSelection, budget: ByteBudget) -> Columns:
    if part.frame:
        found = part.frame(wanted, budget)
    elif part.upload and part.upload.data:
        reader = import_module(f"rocserve.formats.tables.{part.upload.format.reader}")
        found = reader.read(part.upload, wanted, budget)
    elif part.upload and part.upload.is_body:
        raise malformed("The body is empty. Send the table; with curl, as `--data-binary @FILE`.")
    else:
        raise malformed("The file is empty.")
    columns.count_decoded(found, budget)
    rows = max(map(len, found.values()), default=0)
    for use, name in wanted.chosen.items():
        if use not in found:
            cell = pl.Series([part.constants.get(name)], dtype=pl.String)
            found[use] = columns.take(written.interpret({use: cell}, wanted)[use], np.zeros(rows, np.intp))
    return found


def _place_in_part(wanted: ColumnSelection, title: str, path: tuple[str | int, ...]) -> str:
    origins = {use: Origin(name, [RowRange(title, 0)]) for use, name in wanted.chosen.items()}
    return place_in(origins, path, title)


def _check_alike(wanted: ColumnSelection, first: ColumnSelection, first_title: str) -> None:
    own, others = ({folded(name): name for name in one.names if name.strip()} for one in (wanted, first))
    differing = [(own | others)[name] for name in sorted(own.keys() ^ others.keys())]
    are_alike = {use for use in wanted.chosen if use.kind} == {use for use in first.chosen if use.kind}
    if not are_alike or (differing and wanted.names_are_complete and first.names_are_complete):
        raise invalid(
            (),
            f"Its columns differ from those of {first_title[:1].lower()}{first_title[1:]} in {echo_all(differing)}. "
            "The parts of one table have the same columns; labels for its rows go in `truth`.",
        )
