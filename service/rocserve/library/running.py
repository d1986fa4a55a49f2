"""Runs an endpoint in this process, for the functions and the command."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rocserve import formats
from rocserve.endpoints.endpoint import AnyEndpoint
from rocserve.errors import InputError, RequestError
from rocserve.formats.query_string import Query
from rocserve.limits import Limits
from rocserve.pipeline import Job, prepare
from rocserve.render.wording import printable

# The limits protect a shared server from one caller. They are not needed on the caller's own machine.
NO_LIMITS = Limits.model_construct(None, **dict.fromkeys(Limits.model_fields, 2**60))


@contextmanager
def as_input_errors() -> Iterator[None]:
    try:
        yield
    except RequestError as error:
        raise InputError("\n".join(printable(fault.message) for fault in error.faults)) from None


def job_for(
    endpoint: AnyEndpoint,
    rows: Any,
    *,
    truth: Any = None,
    query: Query = (),
    fields: Mapping[str, Any] | None = None,
    for_plot: bool = False,
) -> Job:
    """The validated request. Without `rows`, `fields` holds the data itself instead of column names."""
    if rows is None:
        parsed = formats.read_fields(endpoint.request, fields or {})
    else:
        parsed = formats.read_tables(endpoint.request, rows, truth=truth, query=query, fields=fields, limits=NO_LIMITS)
    return prepare(endpoint, parsed, NO_LIMITS, for_plot=for_plot)
