"""Lists of numbers that come wrapped in an object: the Open Inference Protocol's tensors, and Spark's vectors."""

import math
from contextlib import suppress
from itertools import chain
from typing import Any

from rocserve.errors import echo
from rocserve.schemas.cells import CellError

SPARK_VECTOR = frozenset({"type", "size", "indices", "values"})

_LONGEST_VECTOR = 2**16


def is_vector(value: object) -> bool:
    return isinstance(value, dict) and {"type", "values"} <= value.keys() <= SPARK_VECTOR


def is_tensor(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("shape"), list) and isinstance(value.get("data"), list)


def tensor_entries(tensor: dict[str, Any], path: tuple[int, ...] = ()) -> list[Any]:
    """The tensor's entries in row-major order. The Open Inference Protocol allows them to be flat or nested."""
    entries, shape = tensor["data"], tensor["shape"]
    while entries and set(map(type, entries)) == {list}:
        entries = list(chain.from_iterable(entries))
    if not all(type(size) is int and size >= 0 for size in shape) or math.prod(shape[:32]) != len(entries):
        raise CellError(path, f"The tensor has {len(entries):,} entries, which do not fit its shape {echo(shape[:8])}.")
    return list(entries)


def dense_vector(vector: Any, row: int) -> Any:
    """A Spark vector as a list. Type 1 is dense, and type 0 lists only the nonzero entries."""
    if vector["type"] != 0:
        return vector["values"]
    with suppress(KeyError, TypeError, ValueError):
        entries = dict(zip(vector["indices"], vector["values"], strict=True))
        dense = [entries.pop(at, 0.0) for at in range(min(vector["size"], _LONGEST_VECTOR))]
        if not entries and len(dense) == vector["size"]:
            return dense
    raise CellError((row,), "This sparse vector's `indices` do not fit its `size` and its `values`.")
