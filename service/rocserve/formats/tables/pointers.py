"""JSON pointers (RFC 6901), with `*` for every entry of an array or an object."""

from typing import Any

from rocserve.formats.tables.tensors import dense_vector, is_vector

Steps = tuple[str, ...]
EVERY = "*"
MOST_STEPS = 32


def split(name: str) -> Steps:
    """A pointer's steps, or an empty tuple if the name is not a pointer."""
    steps = name.split("/")[1:] if name.startswith("/") else []
    return tuple(step.replace("~1", "/").replace("~0", "~") for step in steps)


def as_index(step: str) -> int | None:
    return int(step) if step.isascii() and step.isdecimal() and len(step) < 10 else None


def follow(values: list[Any], steps: Steps) -> list[Any]:
    """The target of the steps within each value, or None where there is none. Raises `CellError`."""
    for taken, step in enumerate(steps, 1):
        if step == EVERY:
            return [None if (found := _entries(value)) is None else follow(found, steps[taken:]) for value in values]
        if (index := as_index(step)) is not None and dict in map(type, values):
            values = [dense_vector(value, row) if is_vector(value) else value for row, value in enumerate(values)]
        values = [value.get(step) if type(value) is dict else _entry(value, step, index) for value in values]
    return values


def _entries(value: object) -> list[Any] | None:
    return list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else None


def _entry(value: object, step: str, index: int | None) -> object:
    if not isinstance(value, list):
        return None
    if index is not None:
        return value[index] if index < len(value) else None
    for entry in value:
        # The Open Inference Protocol gives each tensor a name, and Hugging Face gives each class's score a label.
        if isinstance(entry, dict) and step in (entry.get("name"), entry.get("label")):
            return entry
        # TensorFlow Serving writes a pair of the label and the score.
        if isinstance(entry, list) and entry[:1] == [step]:
            return entry
    return None
