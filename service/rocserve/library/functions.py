"""A function for each endpoint, generated from its schemas. Editors read `functions.pyi`, which `stub.py` writes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rocserve.endpoints.endpoint import AnyEndpoint
from rocserve.endpoints.registry import ENDPOINTS
from rocserve.library.docstrings import docstring
from rocserve.library.errors import InputError, as_input_errors
from rocserve.library.keywords import fields_of, is_series
from rocserve.library.results import Result
from rocserve.library.running import job_for
from rocserve.library.signatures import signature


def _function(endpoint: AnyEndpoint) -> Callable[..., Result]:
    def evaluate(*table: Any, truth: Any = None, **keywords: Any) -> Result:
        if len(table) > 1 or any(is_series(one) or isinstance(one, np.ndarray) for one in table):
            raise TypeError(
                f"Pass columns by keyword: {endpoint.name}(labels=y, scores=p). Only a table is positional."
            )
        rows = table[0] if table else None
        if rows is None and not endpoint.request.model_fields:
            raise TypeError(f"Give a DataFrame or a path, as in {endpoint.name}(frame).")
        if rows is None and truth is not None:
            raise InputError("truth: This is a second table, joined to the first. For a column, use `labels`.")
        with as_input_errors():
            return Result(job_for(endpoint, rows, truth=truth, fields=fields_of(endpoint, keywords, rows)))

    evaluate.__name__ = evaluate.__qualname__ = endpoint.name
    evaluate.__module__ = "rocserve"
    evaluate.__doc__ = docstring(endpoint)
    evaluate.__signature__ = signature(endpoint)  # type: ignore[attr-defined]
    return evaluate


FUNCTIONS = {endpoint.name: _function(endpoint) for endpoint in ENDPOINTS}
globals().update(FUNCTIONS)
