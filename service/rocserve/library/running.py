"""Runs an endpoint in this process, for the functions and the command."""

from collections.abc import Mapping
from typing import Any

from rocserve import formats
from rocserve.endpoints import Endpoint
from rocserve.formats.query_string import Query
from rocserve.limits import Limits
from rocserve.pipeline import Job, prepare

# The limits keep one caller from taking a shared server. Here the machine is the caller's own.
NO_LIMITS = Limits.model_construct(None, **dict.fromkeys(Limits.model_fields, 2**60))


def job_for(
    endpoint: Endpoint,
    rows: Any,
    *,
    truth: Any = None,
    query: Query = (),
    fields: Mapping[str, Any] | None = None,
    picture: bool = False,
) -> Job:
    """The checked request. Without `rows`, the `fields` hold the columns themselves."""
    if rows is None:
        parsed = formats.read_fields(endpoint.request, dict(fields or {}))
    else:
        parsed = formats.read_tables(endpoint.request, rows, truth=truth, query=query, fields=fields, limits=NO_LIMITS)
    return prepare(endpoint, parsed, NO_LIMITS, picture=picture)
