"""A second thread for work on long arrays, during which numpy releases the GIL."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar

from numpy.typing import NDArray

Item = TypeVar("Item")
Returned = TypeVar("Returned")

# Starting a thread takes about as long as sorting this many numbers would save.
FEWEST_NUMBERS = 2**17
# One pass over an array is about this many times as quick as sorting it.
_PASSES_PER_SORT = 16
_HAS_SECOND_CORE = (os.cpu_count() or 1) > 1


def is_worth_a_thread(numbers: int) -> bool:
    return numbers >= FEWEST_NUMBERS and _HAS_SECOND_CORE


def on_two_cores(work: Callable[[Item], Returned], items: Sequence[Item]) -> list[Returned]:
    """`map`, with half of the items on a second thread. The thread ends with the call, so forking stays safe.

    >>> on_two_cores(abs, [-1, -2, -3])
    [1, 2, 3]
    """
    half = len(items) // 2
    with ThreadPoolExecutor(1) as thread:
        # numpy keeps its floating-point error state in the context.
        later = thread.submit(copy_context().run, lambda: list(map(work, items[half:])))
        return [*map(work, items[:half]), *later.result()]


def shared_map(work: Callable[[Item], Returned], items: Sequence[Item], numbers: int) -> list[Returned]:
    """`map`, on two cores if several items each have enough `numbers`. The first item to fail raises its error."""
    return on_two_cores(work, items) if len(items) > 1 and is_worth_a_thread(numbers) else list(map(work, items))


def scan(work: Callable[[NDArray[Any]], Returned], rows: NDArray[Any]) -> list[Returned]:
    """The results of one pass over consecutive parts of `rows`: over two halves in parallel, if they are large."""
    if len(rows) < 2 or not is_worth_a_thread(rows.size // _PASSES_PER_SORT):
        return [work(rows)]
    return on_two_cores(work, [rows[: len(rows) // 2], rows[len(rows) // 2 :]])
