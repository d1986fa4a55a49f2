"""Cells of text as the numbers, labels and nulls that people mean by them."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocserve.formats import texts
from rocserve.formats.fields import Kind
from rocserve.formats.tables.wanted import Column, Columns, Use
from rocserve.refusal import echo
from rocserve.schemas.categories import Categories, recode
from rocserve.schemas.cells import CellError
from rocserve.spelling import BOOLEANS

_MISSING = ["na", "#n/a", "n/a", "<na>", "nan", "null", "\\n"]
# 1,234 and 1.234 are each a thousand to some and a fraction to others.
_EITHER_WAY = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
# Thousands that cannot be taken for a fraction, and the mark between them.
_GROUPED = {
    r"^[+-]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+|,[0-9]{3})$": ",",
    r"^[+-]?[1-9][0-9]{0,2}(\.[0-9]{3})+,[0-9]+$": r"\.",
    r"^[+-]?[1-9][0-9]{0,2}([\s'\u2019][0-9]{3})+([.,][0-9]+)?$": r"[\s'\u2019]",
}
# The labels 0 and 1 from a writer of floats: 1,00 or 1.000000e+00.
_WHOLE_AS_FLOAT = r"^(-?[0-9])(?:,0{1,2}|,0{4,}|(?:[.,]0+)?[eE]\+00)$"
_NOT_AS_WRITTEN = rf"^\s|\s$|^$|{_WHOLE_AS_FLOAT}|^(?i:{'|'.join(map(pl.escape_regex, _MISSING))})$"


def interpret(cells: dict[Use, pl.Series]) -> Columns:
    """A column of numbers may be floats already."""
    numbers = {
        use: column for use, column in cells.items() if column.dtype == pl.String and not use.kind.is_categorical
    }
    has_commas = any(column.str.contains(",", literal=True).any() for column in numbers.values())
    columns: Columns = {}
    for use, column in cells.items():
        with use.refusing():
            if use in numbers and (has_commas or use.field == "counts"):
                _refuse_either_way(use, column, list(numbers.values()))
            columns[use] = _column(use, column)
    return columns


def _column(use: Use, cells: pl.Series) -> Column:
    if use.kind.is_categorical:
        return _categories(use, cells)
    return _numbers(use, cells) if cells.dtype == pl.String else cells.to_numpy()


def _categories(use: Use, cells: pl.Series) -> Categories:
    """The work is done on the distinct texts, which are usually few."""
    raw = texts.categorize(cells)
    written: pl.Series = raw.names.values  # type: ignore[attr-defined]
    if not written.str.contains(_NOT_AS_WRITTEN).any():
        return raw
    name = pl.first().str.strip_chars()
    if use.kind is Kind.LABELS:
        name = name.str.replace(_WHOLE_AS_FLOAT, "$1")
    word = name.str.to_lowercase()
    is_missing = word.is_in(_MISSING)
    is_value = (name.cast(pl.Float64, strict=False).is_not_null() | word.is_in(list(BOOLEANS))) & ~is_missing
    # NA is missing among numbers, but Namibia among countries.
    of_numbers = is_value.any() & (is_value | is_missing | (name == "")).all()
    names = written.to_frame().select(pl.when((name != "") & ~(is_missing & of_numbers)).then(name)).to_series()
    return raw if names.equals(written) else recode(raw.codes, texts.categorize(names))


def _numbers(use: Use, cells: pl.Series) -> NDArray[np.float64]:
    """Each rewriting is tried only on the cells that are still no numbers."""
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() == cells.null_count():
        return numbers.to_numpy()
    values = numbers.to_numpy(writable=True)
    rows = (numbers.is_null() & cells.is_not_null()).arg_true()
    left = cells.gather(rows).str.strip_chars()
    flags = [_flag] if use.kind is Kind.LABEL_MATRIX else []
    for rewrite in (_with_point, _without_groups, *flags, _missing):
        numbers = rewrite(left).cast(pl.Float64, strict=False)
        values[rows.to_numpy()] = numbers.to_numpy()
        rows, left = rows.filter(numbers.is_null()), left.filter(numbers.is_null())
        if rows.is_empty():
            return values
    raise CellError((rows[0],), f"Found the text {echo(left[0])} where a number belongs. {_remedy(use, left[0])}")


def _with_point(cells: pl.Series) -> pl.Series:
    return cells.str.replace(",", ".", literal=True)


def _without_groups(cells: pl.Series) -> pl.Series:
    cells = cells.str.replace("\N{MINUS SIGN}", "-", literal=True)
    for pattern, mark in _GROUPED.items():
        cells = cells.str.replace_all(mark, "").zip_with(cells.str.contains(pattern), cells)
    return _with_point(cells)


def _flag(cells: pl.Series) -> pl.Series:
    return cells.str.to_lowercase().replace(BOOLEANS)


def _missing(cells: pl.Series) -> pl.Series:
    return cells.str.to_lowercase().replace(["", *_MISSING], "nan")


def _remedy(use: Use, text: str) -> str:
    if text.casefold() in map(str.casefold, use.names):
        return "If the header is repeated here, remove this row."
    if text.endswith("%"):
        return "Write a plain number, such as 0.25 for 25%."
    if use.takes_lists:
        return "In a text table, a matrix has a column per class: repeat the parameter for each."
    return "Write a plain number, or leave the cell empty if it is missing."


def _refuse_either_way(use: Use, cells: pl.Series, all_numbers: list[pl.Series]) -> None:
    """Such a cell is a fraction if the column's other cells, or else the table's, have that decimal mark alone."""
    cells = cells.str.strip_chars()
    unsure = cells.str.contains(_EITHER_WAY)
    if unsure.any() and use.field != "counts":
        marks = _decimal_marks(cells) or set().union(*map(_decimal_marks, all_numbers))
        if len(marks) == 1:
            unsure &= ~cells.str.contains(marks.pop(), literal=True)
    if unsure.any():
        text = cells[row := int(unsure.arg_true()[0])]
        whole, fraction = text.replace(",", "").replace(".", ""), text.replace(",", ".")
        remedy = (
            "Write counts as digits alone" if use.field == "counts" else "Use one decimal mark, and none for thousands"
        )
        raise CellError((row,), f"{echo(text)} could mean {whole} or {float(fraction):g}. {remedy}.")


def _decimal_marks(cells: pl.Series) -> set[str]:
    cells = cells.str.strip_chars()
    sure = cells.filter(~cells.str.contains(_EITHER_WAY))
    return {mark for mark in ".," if sure.str.contains(rf"^[^{mark}]*[{mark}][0-9]+([eE][+-]?[0-9]+)?$").any()}
