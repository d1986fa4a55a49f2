"""One column of a large body, parsed piece by piece and then concatenated."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocserve.errors import Path, invalid, over_limit
from rocserve.formats import json_text
from rocserve.formats.byte_budget import ByteBudget
from rocserve.formats.large_json import numbers, pieces
from rocserve.formats.large_json.digits import read_digits
from rocserve.formats.large_json.pieces import SPACE, LongEntry, Piece
from rocserve.schemas import quantities
from rocserve.schemas.categories import Categories, to_categories, to_names
from rocserve.schemas.cells import CellError
from rocserve.schemas.fields import ColumnField, Kind
from rocserve.schemas.label_sets import LabelSets, to_label_sets

Chunk = NDArray[Any] | Categories | LabelSets

# For a shorter column of text, orjson finishes before polars has recovered its start-up time.
QUICK_BYTES = 2**19


def _small_flags(rows: object) -> NDArray[Any]:
    """A piece of a label matrix, as int8 if that is lossless."""
    cells = quantities.to_label_cells(rows)
    with np.errstate(invalid="ignore"):
        small = cells.astype(np.int8, copy=False)
    return small if small is cells or np.array_equal(small, cells) else cells


def _times(entries: Any) -> Chunk:
    return to_names(entries) if str in map(type, entries) else quantities.to_floats(entries)


_CHECKS: dict[Kind, Callable[[object], Chunk]] = {
    Kind.SCORES: quantities.to_scores,
    Kind.NUMBERS: quantities.to_floats,
    Kind.LABELS: to_categories,
    Kind.NAMES: to_categories,
    Kind.TIMES: _times,
    Kind.SCORE_MATRIX: quantities.to_score_matrix,
    Kind.LABEL_MATRIX: _small_flags,
    Kind.LABEL_SETS: to_label_sets,
}


def read_column(body: bytes, bracket: int, field: ColumnField, path: Path, budget: ByteBudget) -> tuple[object, int]:
    """The column whose array opens at `bracket`, and the position after it."""
    chunks: list[Chunk] = []
    kind, rows = field.kind, 0
    try:
        for chunk, end in _chunks(body, bracket, field):  # noqa: B007
            budget.decode(_size(chunk, kind))
            chunks.append(chunk)
            rows += len(chunk)
    except CellError as error:
        row, *rest = error.path
        raise invalid((*path, rows + int(row), *rest), str(error)) from None
    except LongEntry as entry:
        if not kind.is_matrix and body.startswith(b"[", entry.at):
            raise invalid((*path, rows), "Found a long array within the array. Remove the outer brackets.") from None
        raise over_limit(
            (*path, rows),
            f"This one entry is longer than {pieces.PIECE_BYTES:,} bytes, or is not valid JSON. Send an entry per "
            "row; in a matrix, that is an array with a number per class.",
        ) from None
    return _concatenate(chunks, kind), end + 1


def _chunks(body: bytes, bracket: int, field: ColumnField) -> Iterator[tuple[Chunk, int]]:
    """Each parsed piece, with the position of the comma or the bracket after it."""
    first, is_nested = None, body.startswith(b"[", pieces.skip_space(body, bracket + 1))
    for piece in pieces.cut(body, bracket):
        if field.kind is Kind.LABEL_SETS:
            yield (first := _read_with_orjson(body, field, piece, first)), piece.end
            continue
        chunk = _read_fast(body, bracket, field.kind, piece)
        if chunk is None or (first is not None and _width(chunk) != _width(first)):
            chunk = _read_with_orjson(body, field, piece, first)
        if not field.kind.is_matrix and len(chunk) and body.startswith(b"[", piece.start) != is_nested:
            raise CellError((0,), "Some entries are arrays and others are not. Send one value for each row.")
        first = chunk if first is None else first
        yield chunk, piece.end


def _read_fast(body: bytes, bracket: int, kind: Kind, piece: Piece) -> Chunk | None:
    tail = body[max(piece.start, piece.end - 256) : piece.end]
    text = memoryview(body)[piece.start : piece.end - len(tail) + len(tail.rstrip(SPACE))]
    if not text:
        return None
    chunk: Chunk | None = read_digits(text, kind.is_matrix)
    is_text = kind.is_categorical or (kind is Kind.TIMES and text[0] == ord('"'))
    if chunk is None and numbers.HAS_SIMDJSON and (not is_text or text[0] in b"-0123456789"):
        array = b"".join((b"[", text, b"]"))
        if kind.is_matrix:
            chunk = numbers.read_rows(array, booleans=kind is Kind.LABEL_MATRIX)
        else:
            chunk = numbers.read_integers(array) if is_text else numbers.read_floats(array)
    if chunk is None and is_text and piece.end - bracket >= QUICK_BYTES:
        # Imported late, because small requests never need polars.
        from rocserve.formats.large_json import names

        chunk = names.read_times(text) if kind is Kind.TIMES else names.read_names(text)
    return _small_flags(chunk) if chunk is not None and kind is Kind.LABEL_MATRIX else chunk


def _read_with_orjson(body: bytes, field: ColumnField, piece: Piece, first: Chunk | None) -> Chunk:
    entries = json_text.parse(b"[%b]" % body[piece.start : piece.end], body, piece.start - 1)
    if not entries and (first is not None or body[piece.end] == ord(",")):
        cause = "a value is missing" if body[piece.end] == ord(",") else "trailing comma"
        raise json_text.syntax_error(body, piece.end, cause)
    if field.kind.is_matrix and isinstance(first, np.ndarray):
        quantities.check_rows(entries, first.shape[1])
    # A segment, unlike an id, may be a fraction.
    return to_names(entries) if field.named and field.kind is Kind.NAMES else _CHECKS[field.kind](entries)


def _width(chunk: Chunk) -> tuple[int, ...]:
    return chunk.shape[1:] if isinstance(chunk, np.ndarray) else ()


def _size(chunk: Chunk, kind: Kind) -> int:
    if isinstance(chunk, LabelSets):
        return chunk.lengths.nbytes + _size(chunk.entries, kind)
    if isinstance(chunk, Categories):
        # A name has a 16-byte handle in polars, and its text is no longer than it was in the body.
        return chunk.codes.nbytes + 16 * len(chunk.names)
    return chunk.nbytes if kind.is_categorical or kind is Kind.LABEL_MATRIX else 8 * chunk.size


def _concatenate(chunks: list[Chunk], kind: Kind) -> object:
    arrays = [chunk for chunk in chunks if isinstance(chunk, np.ndarray)]
    if len(arrays) == len(chunks):
        return np.concatenate(arrays) if len(arrays) > 1 else np.ascontiguousarray(arrays[0])
    if len(chunks) == 1 and kind is not Kind.TIMES:
        return chunks[0]
    import polars as pl

    from rocserve.formats import texts

    if kind is Kind.LABEL_SETS:
        return texts.concatenate_sets(list(map(to_label_sets, chunks)))
    named = [to_names(chunk) for chunk in chunks]
    return pl.concat(map(texts.as_series, named)) if kind is Kind.TIMES else texts.concatenate(named)
