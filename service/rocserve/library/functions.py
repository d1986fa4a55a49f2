"""A function for each endpoint, generated from its schemas. Editors read `functions.pyi`, which `stub.py` writes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rocserve.endpoints.registry import ENDPOINTS
from rocserve.errors import InputError
from rocserve.library.docstrings import docstring
from rocserve.library.keywords import is_series, request_fields
from rocserve.library.results import Result
from rocserve.library.running import as_input_errors, job_for
from rocserve.library.signatures import signature


def function_named(name: str) -> Callable[..., Result]:
    """An endpoint's function. It is made on first use, because its signature and docstring take a while."""
    endpoint = next(each for each in ENDPOINTS if each.name == name)

    def evaluate(*table: Any, truth: Any = None, **keywords: Any) -> Result:
        if len(table) > 1 or any(is_series(one) or isinstance(one, np.ndarray) for one in table):
            raise TypeError(f"Pass columns by keyword: {name}(labels=y, scores=p). Only a table is positional.")
        rows = table[0] if table else None
        if rows is None and not endpoint.request.model_fields:
            raise TypeError(f"Give a DataFrame or a path, as in {name}(frame).")
        if rows is None and truth is not None:
            raise InputError("truth: This is a second table, joined to the first. For a column, use `labels`.")
        with as_input_errors():
            job = job_for(endpoint, rows, truth=truth, fields=request_fields(endpoint, keywords, rows))
            return Result(endpoint, job.request, job.plan, job.response)

    evaluate.__name__ = evaluate.__qualname__ = name
    evaluate.__module__ = "rocserve"
    evaluate.__doc__ = docstring(endpoint)
    evaluate.__signature__ = signature(endpoint)  # type: ignore[attr-defined]
    return evaluate
