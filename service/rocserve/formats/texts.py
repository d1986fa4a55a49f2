"""Between polars' columns of text and categories, without a Python string per row."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from rocserve.schemas.categories import Categories, Codes, DistinctNames, factorize, recode, with_nulls

# Labels are usually few, and all among the first rows. Comparing with each is then quicker than hashing.
_FIRST_ROWS = 4096
_FEW_NAMES = 4


def distinct_texts(texts: pl.Series) -> tuple[Codes, pl.Series]:
    """A code per row, and the text of each code. There must be no nulls."""
    names = texts.head(_FIRST_ROWS).unique(maintain_order=True)
    if 0 < len(names) <= _FEW_NAMES and (codes := _find(texts, names)).min() >= 0:
        return codes, names
    # Several times as quick as polars' categoricals when there are many values.
    codes, examples = factorize(texts.hash().to_numpy())
    names = texts.gather(examples)
    if len(names) == len(texts) or (names.gather(codes) == texts).all():
        return codes, names
    # Two texts share a hash.
    return (texts.rank("dense").cast(pl.Int32) - 1).to_numpy(), texts.unique().sort()


def categorize(texts: pl.Series) -> Categories:
    codes, names = distinct_texts(texts.drop_nulls())
    present = Categories(codes, DistinctNames(names))
    return with_nulls(present, texts.is_null().to_numpy()) if texts.has_nulls() else present


def join(parts: Sequence[Categories]) -> Categories:
    """One column from its consecutive parts."""
    names = [_as_series(part.names) for part in parts]
    merged = categorize(pl.concat(names))
    tables = np.split(merged.codes, np.cumsum([len(some) for some in names[:-1]]))
    codes = [recode(part.codes, Categories(table, ())).codes for part, table in zip(parts, tables, strict=True)]
    return Categories(np.concatenate(codes), merged.names)


def _find(texts: pl.Series, names: pl.Series) -> Codes:
    """Each text's position among `names`, or -1."""
    codes = np.full(len(texts), -1, np.int8)
    for code, name in enumerate(names):
        codes += (texts == name).to_numpy().view(np.int8) * np.int8(code + 1)
    return codes


def _as_series(names: Sequence[str]) -> pl.Series:
    return pl.Series(values=names.values if isinstance(names, DistinctNames) else names).cast(pl.String)
