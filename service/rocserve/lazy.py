"""An attribute that is computed when first read."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class lazy(Generic[Value]):  # noqa: N801 (a decorator, like `property`)
    """`functools.cached_property` without its lock.

    In Python 3.11 all instances share that lock, so an evaluation in one thread would wait for another thread's sort.
    """

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self.compute = compute
        self.name = compute.__name__

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        object.__setattr__(instance, self.name, value := self.compute(instance))
        return value
