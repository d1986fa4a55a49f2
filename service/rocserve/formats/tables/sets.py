"""Reads a table's column of label sets: real lists, or lists as Python, JSON, numpy or SQL writes them in a cell."""

import ast
import re
from contextlib import suppress

import numpy as np
import orjson
import polars as pl

from rocserve.core.arrays import Ints
from rocserve.errors import echo
from rocserve.formats import texts
from rocserve.schemas.categories import recode, to_categories
from rocserve.schemas.cells import CellError, are_class_names, first_true
from rocserve.schemas.label_sets import LabelSets

_LIST = r"(?s)^(?:\[.*\]|\{.*\}|\(.*\))$"
_EMPTY_SETS = ["set()", "frozenset()"]
_QUOTED = r""" "(?:[^"\\]|\\.)*" | '(?:[^'\\]|\\.|'')*' """
# A name without quotes runs to the next comma, as in PostgreSQL and DuckDB. numpy separates numbers by spaces.
_ENTRY = rf"(?sx) np\.\w+\((?:{_QUOTED}|[^()]*)\) | {_QUOTED} | [^,\s](?:[^,]*[^,\s])?"
_SPACED_NUMBERS = r"^\[[-0-9.\s]*\]$"
_NUMPY_SCALAR = re.compile(r"np\.\w+\((.*)\)", re.DOTALL)
_NULLS = ("null", "None", "NULL", "nan")
_SAMPLED_ROWS = 100


def lists_names(cells: pl.Series) -> bool:
    """Whether the cells are lists of text, as opposed to lists of numbers or of objects."""
    sample = cells.drop_nulls().head(_SAMPLED_ROWS)
    if isinstance(cells.dtype, pl.List):
        is_text = cells.dtype.inner in (pl.String, pl.Categorical, pl.Enum)
        return is_text and are_class_names(sample.explode(empty_as_null=False))
    return cells.dtype == pl.String and bool(sample.str.contains(r"""^\s*[\[({]\s*["'][^:]*[^\W\deE][^:]*$""").any())


def of_text(cells: pl.Series) -> LabelSets:
    """Only the distinct cells are split, and only their distinct entries are parsed."""
    column = texts.categorize(cells.str.strip_chars().replace("", None))
    written = texts.names_of(column)
    lists = written.replace(_EMPTY_SETS, "[]")
    try:
        if not (is_list := lists.str.contains(_LIST)).all():
            at = first_true(~is_list.to_numpy())
            remedy = 'Write a list of labels in each cell, such as ["a", "b"], and [] for none.'
            raise CellError(at, f"Found the text {echo(written[at[0]])}. {remedy}")
        return _split(lists).take(column.codes)
    except CellError as error:
        raise CellError(first_true(column.codes == error.path[0]), str(error)) from None


def _split(lists: pl.Series) -> LabelSets:
    if (is_spaced := lists.str.contains(_SPACED_NUMBERS)).any():
        lists = lists.str.replace_all(r"\s+", ",").zip_with(is_spaced, lists)
    entries = lists.str.slice(1).str.head(-1).str.extract_all(_ENTRY)
    lengths = entries.list.len().to_numpy().astype(np.intp)
    raw = LabelSets(lengths, texts.categorize(entries.explode(empty_as_null=False)))
    names = []
    for code, entry in enumerate(raw.entries.names):
        try:
            names.append(_name(entry))
        except (ValueError, SyntaxError):
            row = int(raw.row_of_entry[first_true(raw.entries.codes == code)])
            raise CellError((row,), f"Found {echo(entry)} in this list, which is no label. List only names.") from None
    return LabelSets.of_entries(lengths, recode(raw.entries.codes, to_categories(names)))


def _name(entry: str) -> str | None:
    """The label that an entry spells. Raises `ValueError` for part of something nested, and for numpy's ellipsis."""
    entry = found[1] if (found := _NUMPY_SCALAR.fullmatch(entry)) else entry
    if len(entry) < 2 or entry[0] not in "\"'" or entry[-1] != entry[0]:
        if not entry or entry[0] in "[{(:\"'" or entry == "..." or re.fullmatch(r"-?[0-9]*\.0*[1-9][0-9]*", entry):
            raise ValueError(entry)
        return None if entry in _NULLS else entry
    if "\\" not in entry:
        return entry[1:-1].replace("''", "'") if entry[0] == "'" else entry[1:-1]
    with suppress(orjson.JSONDecodeError):
        return str(orjson.loads(entry))
    if not re.fullmatch(f"(?sx){_QUOTED}", entry):  # Any other expression could fail in any way.
        raise ValueError(entry)
    return str(ast.literal_eval(entry)).encode().decode()


def fingerprints(sets: LabelSets) -> Ints:
    """A number for each row, which is the same for equal sets and almost surely differs for others."""
    hashes = texts.as_series(sets.entries).hash()
    distinct = pl.DataFrame({"row": sets.row_of_entry, "hash": hashes}).unique()
    sums = np.zeros(len(sets), np.uint64)
    np.add.at(sums, distinct["row"].to_numpy(), distinct["hash"].to_numpy())
    return sums.view(np.int64)
