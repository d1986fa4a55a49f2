"""Detection of duplicate keys within JSON lines, of which polars would silently keep the first value."""

from collections.abc import Mapping

import numpy as np
import orjson
import polars as pl

from rocserve.formats.byte_scans import blocks_of

_TEXT = r'"(?:[^"\\]|\\.)*"'
# Strings are matched too, and put back, so that braces within them are ignored.
_INNER_OBJECT = rf'({_TEXT})|\{{(?:[^{{}}"]|{_TEXT})*\}}'
_LEVELS = 2


def may_repeat(text: bytes, values: Mapping[str, int]) -> bool:
    """Whether a line may repeat a key. `values` has each key's number of values read, which usually rules it out."""
    quoted = {orjson.dumps(key): count for key, count in values.items()}
    counts = _count_at_most(text, list(quoted))
    suspects = [pl.escape_regex(key.decode()) + r"\s*:" for key in quoted if counts[key] > quoted[key]]
    twice = "|".join(f"{key}.*{key}" for key in suspects)
    if not suspects:
        return False
    lines = pl.read_lines(text).to_series().str.strip_chars_start().str.strip_prefix("{")
    # The key may belong to a nested object, as `label` often does. Those are removed, one level at a time.
    for _ in range(_LEVELS):
        lines = lines.filter(lines.str.contains(twice)).str.replace_all(_INNER_OBJECT, "$1")
    return bool(lines.str.contains(twice).any())


def _count_at_most(text: bytes, keys: list[bytes]) -> dict[bytes, int]:
    """An upper bound on each key's occurrences, from its quotes and last letter. Much faster than `bytes.count`."""
    longest = max(map(len, keys))
    counts = {key: text[-longest + 1 :].count(key) for key in keys}
    for block in blocks_of(text, 0, overlap=longest - 1):
        quotes, size = block == ord('"'), len(block) - longest + 1
        for key in keys:
            end = len(key) - 1
            found = block[end - 1 : end - 1 + size] == key[-2]
            found &= quotes[:size]
            found &= quotes[end : end + size]
            counts[key] += int(np.count_nonzero(found))
    return counts
