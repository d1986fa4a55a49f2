"""Interprets cells of text, from CSV or a workbook, as numbers, labels and nulls."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocserve.core.threads import shared_map
from rocserve.errors import echo, invalid
from rocserve.formats import texts
from rocserve.formats.tables import series
from rocserve.formats.tables.columns import Column, Columns
from rocserve.formats.tables.ids import expand_exponents
from rocserve.formats.tables.selection import ColumnSelection, cells_of
from rocserve.formats.tables.specs import JOIN, ColumnSpec, Specs
from rocserve.schemas.categories import Categories, recode
from rocserve.schemas.cells import CellError
from rocserve.schemas.fields import Kind
from rocserve.spelling import BOOLEANS

# Null as R, spreadsheets, pandas and databases write it. Among numbers, any letter case will do.
_NULLS = ["NA", "#N/A", "N/A", "<NA>", "NaN", "NULL", "\\N"]
_MISSING = [word.lower() for word in _NULLS]
# 1,234 and 1.234 are each a thousand to some and a fraction to others.
_AMBIGUOUS_NUMBER = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
# Thousands that cannot be taken for a fraction, and the mark between them.
_GROUPED = {
    r"^[+-]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+|,[0-9]{3})$": ",",
    r"^[+-]?[1-9][0-9]{0,2}(\.[0-9]{3})+,[0-9]+$": r"\.",
    r"^[+-]?[1-9][0-9]{0,2}([\s'\u2019][0-9]{3})+([.,][0-9]+)?$": r"[\s'\u2019]",
}
# The labels 0 and 1 from a writer of floats: 1,00 or 1.000000e+00.
_WHOLE_AS_FLOAT = r"^(-?[0-9])(?:,0{1,2}|,0{4,}|(?:[.,]0+)?[eE]\+00)$"
_NOT_AS_WRITTEN = rf"^\s|\s$|^$|{_WHOLE_AS_FLOAT}|^(?i:{'|'.join(map(pl.escape_regex, _MISSING))})$"
_LIKE_NUMBER = r"^[+\u2212-]?(?:[.,]?[0-9]|(?i:inf))"
# 007 is an identifier and not a number, and so is a number with more digits than an integer holds.
_CODE = r"^0[0-9]|^[0-9]{19,}$"
_ID_AS_FLOAT = r"^-?[0-9]{1,15}[.,]0{1,2}$"
_SAMPLED_ROWS = 100
ISO_TIME = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:[0-9]{2}[0-9:.,]*\s?(?:Z|UTC|[+-][0-9:]{2,5})?)?$"


def read_cells(table: Mapping[int, pl.Series], specs: Specs, selection: ColumnSelection) -> Columns:
    """The selected columns of a table of text. A numeric column may have been parsed as floats already."""
    nested, flat = {}, {}
    for spec in specs:
        with spec.reporting_errors():
            cells = cells_of(spec, table.__getitem__)
            must_be_nested = spec.steps or spec.kind is Kind.LABEL_SETS
            if must_be_nested or (spec.takes_lists and series.is_written_nested(_known(cells))):
                nested[spec] = series.to_column(spec, _without(cells.cast(pl.String), _NULLS))
            else:
                flat[spec] = cells
    _reject_repeated_header(flat, selection)
    columns = interpret(flat, selection) | nested
    return {spec: columns[spec] for spec in specs}


def interpret(cells: Mapping[ColumnSpec, pl.Series], selection: ColumnSelection) -> Columns:
    names = {spec for spec in cells if spec.field == "models" and series.has_class_names(_known(cells[spec]))}
    unparsed = {spec: column for spec, column in cells.items() if column.dtype == pl.String}
    numbers = {spec: column for spec, column in unparsed.items() if spec.is_numeric and spec not in names}
    has_commas = any(column.str.contains(",", literal=True).any() for column in numbers.values())

    def interpreted(spec: ColumnSpec) -> Column:
        with spec.reporting_errors():
            if spec in numbers and (has_commas or spec.field == "counts"):
                _reject_ambiguous_numbers(spec, cells[spec], list(numbers.values()))
            own = replace(spec, field="predictions") if spec in names else spec
            return _column(own, cells[spec], selection.classes)

    # Columns that are parsed already leave a second core nothing to do.
    rows = min(map(len, unparsed.values())) if len(unparsed) > 1 else 0
    return dict(zip(cells, shared_map(interpreted, list(cells), rows), strict=True))


def _reject_repeated_header(cells: Mapping[ColumnSpec, pl.Series], selection: ColumnSelection) -> None:
    """Rejects a header among the rows, as `cat` leaves it. It would become a class named like its column."""
    if not (selection.has_header and cells) or any(column.dtype != pl.String for column in cells.values()):
        return
    rows = None
    for spec, column in cells.items():
        name = spec.column.strip()
        rows = column.str.contains(name, literal=True).arg_true() if rows is None else rows
        rows = rows.filter(column.gather(rows).str.strip_chars(' "\ufeff') == name)
    if rows is not None and len(rows):
        raise invalid((), f"The header is repeated in row {rows[0] + 1}. Remove it, or send each file by itself.")


def _column(spec: ColumnSpec, cells: pl.Series, classes: Collection[str]) -> Column:
    if spec.is_categorical:
        return _categories(spec, expand_exponents(cells) if spec.field in ("clusters", "groups") else cells, classes)
    if spec.keeps_its_type:
        if spec.field != JOIN and (numbers := _plain_numbers(cells)) is not None:
            return numbers
        cells = _without(cells.str.strip_chars(), [""])
        return _ids(cells) if spec.field == JOIN else _inferred(spec, cells)
    return _numbers(spec, cells) if cells.dtype == pl.String else series.as_array(cells)


def _without(cells: pl.Series, words: list[str]) -> pl.Series:
    """The cells, with null in place of these words."""
    is_word = cells.is_in(words)
    return cells.set(is_word.fill_null(False), None) if is_word.any() else cells


def _known(cells: pl.Series) -> pl.Series:
    """The cells, with null in place of any word for a missing value."""
    return _without(cells, [*_NULLS, *_MISSING]) if cells.dtype == pl.String else cells


def _ids(cells: pl.Series) -> pl.Series:
    """The ids without a trailing `.0`. pandas writes integers as 7.0 if one of them is missing."""
    are_floats = cells.head(_SAMPLED_ROWS).str.contains(_ID_AS_FLOAT).all() and cells.str.contains(_ID_AS_FLOAT).all()
    return cells.str.replace(r"[.,]0+$", "") if are_floats else cells


def _plain_numbers(cells: pl.Series) -> pl.Series | None:
    """The column as numbers if no cell needs cleaning, which saves most of the passes that `_inferred` makes."""
    sample = cells.head(_SAMPLED_ROWS)
    if not (sample.count() and sample.str.contains(_LIKE_NUMBER).all()):
        return None
    for dtype in (pl.Int64, pl.Float64):
        if sample.cast(dtype, strict=False).count() == sample.count():
            numbers = cells.cast(dtype, strict=False)
            # These comparisons find every cell that could match `_CODE`, in a seventh of the time.
            may_be_code = ((cells >= "00") & (cells < "0:")).any() or (cells.str.len_bytes() > 18).any()
            if numbers.count() < cells.count() or (may_be_code and cells.str.contains(_CODE).any()):
                return None
            return numbers.fill_nan(None) if dtype == pl.Float64 else numbers
    return None


def _inferred(spec: ColumnSpec, cells: pl.Series) -> pl.Series:
    """The column as numbers, booleans or nested values if all its cells are of that type, and otherwise as text."""
    known = _known(cells)
    if (sample := known.drop_nulls().head(_SAMPLED_ROWS)).is_empty():
        return known
    if sample.str.contains(ISO_TIME).all():
        return known
    if sample.str.contains(_LIKE_NUMBER).all() and not known.str.contains(_CODE).any():
        whole = known.cast(pl.Int64, strict=False)
        if whole.count() == known.count():
            return whole
        with suppress(CellError):
            _numbers(spec, sample)  # Text that only begins like a number fails here, at little cost.
            if known.str.contains(",", literal=True).any():
                _reject_ambiguous_numbers(spec, known, [])
            return pl.Series(_numbers(spec, known), nan_to_null=True)
    if sample.str.to_lowercase().is_in(list(BOOLEANS)).all():
        words = known.str.to_lowercase()
        if words.is_in(list(BOOLEANS)).all():
            return words == "true"
    if spec.kind is Kind.TIMES:
        return known
    return texts.as_nested(known) if sample.str.contains(r"^\[[^a-zA-Z]|^\{[\"']").all() else cells


def _categories(spec: ColumnSpec, cells: pl.Series, classes: Collection[str]) -> Categories:
    """The column as categories. Only its distinct values, which are usually few, are cleaned."""
    raw = texts.categorize(cells)
    written = texts.names_of(raw)
    if not written.str.contains(_NOT_AS_WRITTEN).any():
        return raw
    name = pl.first().str.strip_chars()
    if spec.kind is Kind.LABELS:
        name = name.str.replace(_WHOLE_AS_FLOAT, "$1")
    word = name.str.to_lowercase()
    is_missing = word.is_in(_MISSING)
    is_value = (name.cast(pl.Float64, strict=False).is_not_null() | word.is_in(list(BOOLEANS))) & ~is_missing
    # NA is missing among numbers, but Namibia among countries.
    of_numbers = is_value.any() & (is_value | is_missing | (name == "")).all()
    is_null = is_missing & of_numbers
    if spec.kind is Kind.LABELS:
        is_null = (is_null | name.is_in(_NULLS)) & ~name.is_in(pl.Series(list(classes), dtype=pl.String).implode())
    names = written.to_frame().select(pl.when((name != "") & ~is_null).then(name)).to_series()
    return raw if names.equals(written) else recode(raw.codes, texts.categorize(names))


def _numbers(spec: ColumnSpec, cells: pl.Series) -> NDArray[np.float64]:
    """The column as floats. Each alternative notation is tried only on the cells that are still unparsed."""
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() == cells.null_count():
        return numbers.to_numpy()
    values = numbers.to_numpy(writable=True)
    rows = (numbers.is_null() & cells.is_not_null()).arg_true()
    left = cells.gather(rows).str.strip_chars()
    flags = [_flag] if spec.kind is Kind.LABEL_MATRIX else []
    for rewrite in (_with_point, _without_groups, *flags, _missing):
        numbers = rewrite(left).cast(pl.Float64, strict=False)
        values[rows.to_numpy()] = numbers.to_numpy()
        rows, left = rows.filter(numbers.is_null()), left.filter(numbers.is_null())
        if rows.is_empty():
            return values
    raise CellError((rows[0],), f"Found the text {echo(left[0])} where a number belongs. {_remedy(spec, left[0])}")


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


def _remedy(spec: ColumnSpec, text: str) -> str:
    if text.casefold() in map(str.casefold, spec.names):
        return "If the header is repeated here, remove this row."
    if text.endswith("%"):
        return "Write a plain number, such as 0.25 for 25%."
    if spec.takes_lists:
        return "Write a number or a list, such as [0.1, 0.9]; or name a column for each class."
    return "Write a plain number, or leave the cell empty if it is missing."


def _reject_ambiguous_numbers(spec: ColumnSpec, cells: pl.Series, all_numbers: list[pl.Series]) -> None:
    """Rejects a number such as 1,234, whose mark could be a decimal mark or a thousands separator.

    It is a decimal mark if the column's other cells, or else the table's, use that decimal mark and no other.
    """
    cells, are_counts = cells.str.strip_chars(), spec.field == "counts"
    ambiguous = cells.str.contains(_AMBIGUOUS_NUMBER)
    if ambiguous.any() and not are_counts:
        marks = _decimal_marks(cells) or set().union(*map(_decimal_marks, all_numbers))
        if len(marks) == 1:
            ambiguous &= ~cells.str.contains(marks.pop(), literal=True)
    if ambiguous.any():
        text = cells[row := int(ambiguous.arg_true()[0])]
        whole, fraction = text.replace(",", "").replace(".", ""), text.replace(",", ".")
        remedy = "Write counts as digits alone" if are_counts else "Use one decimal mark, and none for thousands"
        raise CellError((row,), f"{echo(text)} could mean {whole} or {float(fraction):g}. {remedy}.")


def _decimal_marks(cells: pl.Series) -> set[str]:
    cells = cells.str.strip_chars()
    clear = cells.filter(~cells.str.contains(_AMBIGUOUS_NUMBER))
    return {mark for mark in ".," if clear.str.contains(rf"^[^{mark}]*[{mark}][0-9]+([eE][+-]?[0-9]+)?$").any()}
