"""Parts of a response as flat polars frames."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from rocserve.errors import InputError
from rocserve.render import long_table

_CURVE = object()


def long_frame(rows: Sequence[long_table.LongRow]) -> pl.DataFrame:
    columns = long_table.columns(rows)
    types = {name: pl.Float64 if name in (*long_table.NUMBERS, "expected") else pl.String for name in columns}
    return pl.DataFrame(columns, types, strict=False)


def frame_of(members: Mapping[str, Any], name: str) -> pl.DataFrame:
    """A row for each item of a list, or for each point of a curve."""
    member = members.get(name)
    if isinstance(member, list):
        return _of_objects([item if isinstance(item, dict) else {str(name): item} for item in member])
    if name == "matrix" and member:
        actual, predicted = np.meshgrid(member["classes"], member["classes"], indexing="ij")
        return pl.DataFrame({"actual": actual.ravel(), "predicted": predicted.ravel(), "count": member["rows"].ravel()})
    if arrays := _arrays(member):
        return pl.DataFrame(arrays, nan_to_null=True)
    tables = [known for known, value in members.items() if isinstance(value, list) or _arrays(value)]
    raise InputError(f"This result has no list or curve named {name!r}. It has: {', '.join(tables) or 'none'}.")


def _arrays(member: object) -> dict[str, Any]:
    return {name: a for name, a in member.items() if isinstance(a, np.ndarray)} if isinstance(member, dict) else {}


def _of_objects(objects: list[dict[str, Any]]) -> pl.DataFrame:
    rows = [dict(_cells(each, "")) for each in objects]
    names = dict.fromkeys(name for row in rows for name in row)
    # An object that is null in one row is spread over columns, or is a curve, in the others.
    parents = {name[:at] for name in names for at, letter in enumerate(name) if letter == "."}
    parents |= {name for row in rows for name, cell in row.items() if cell is _CURVE}
    columns = {name: [row.get(name) for row in rows] for name in names if name not in parents}
    return pl.DataFrame(columns, strict=False).cast({pl.Null: pl.Float64})


def _cells(members: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    """Every single value, under its path. Curves are only marked, and the items of a list go by their names."""
    for name, member in members.items():
        if isinstance(member, dict):
            yield from [(prefix + name, _CURVE)] if _arrays(member) else _cells(member, f"{prefix}{name}.")
        elif isinstance(member, list) and member and isinstance(member[0], dict):
            for at, item in enumerate(member):
                yield from _cells(item, f"{prefix}{name}.{_key(item, at)}.")
        elif isinstance(member, list):
            yield prefix + name, ", ".join(map(str, member)) if member else None
        elif not isinstance(member, np.ndarray):
            yield prefix + name, member.item() if isinstance(member, np.generic) else member


def _key(item: Mapping[str, Any], position: int) -> object:
    if "model" in item and "baseline" in item:
        return f"{item['model']}-{item['baseline']}"
    return item.get("name", item.get("label", position))
