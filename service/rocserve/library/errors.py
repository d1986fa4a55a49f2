"""The error that the functions raise."""

from collections.abc import Iterator
from contextlib import contextmanager

from rocserve.errors import RequestError
from rocserve.render.wording import printable


class InputError(ValueError):
    """Raised for input that cannot be evaluated. The message has a line for each problem: where it is, and the remedy.

    >>> rocserve.roc(labels=[0, 1], scores=[0.2, 0.9], confidence=95)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    rocserve.InputError: confidence: Found ...
    """

    __module__ = "rocserve"


@contextmanager
def as_input_errors() -> Iterator[None]:
    try:
        yield
    except RequestError as error:
        raise InputError("\n".join(printable(fault.message) for fault in error.faults)) from None
