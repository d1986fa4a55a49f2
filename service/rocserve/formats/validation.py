"""Validation of a request in any format, by pydantic, with its errors reworded."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from rocserve.errors import LONGEST_KEY, MOST_FAULTS, Fault, RequestError
from rocserve.formats.places import R
from rocserve.schemas.cells import CellError, describe
from rocserve.schemas.requests import Fields, Model, Request

# scikit-learn's names for these fields, for which edit distance would suggest the wrong one.
_KNOWN_ELSEWHERE = {
    "y": "labels",
    "y_true": "labels",
    "y_score": "scores",
    "y_prob": "scores",
    "y_pred": "predictions",
    "sample_weight": "weights",
}
# The similarity of two four-letter names that differ by one typo.
_CLOSE = 0.75
_WANTED = {
    "bool_type": "true or false",
    "dict_type": "an object",
    "float_type": "a number",
    "int_type": "a whole number",
    "list_type": "an array",
    "model_type": "an object",
    "string_type": "text",
}


def validate(request_type: type[R], fields: object) -> R:
    try:
        return request_type.model_validate(fields)
    except ValidationError as failure:
        errors = failure.errors(include_url=False)[:MOST_FAULTS]
        raise RequestError(422, "invalid_request", [_fault(error, request_type) for error in errors]) from None


def unknown_name(name: str, known: Collection[str]) -> str:
    """The error message for an unknown field. Only a close name is suggested, as a distant one would mislead."""
    name = name[:LONGEST_KEY].strip().lower()
    takers = sorted({other.endpoint for other in _requests(Request) if other.endpoint and name in other.model_fields})
    if takers and name not in known:
        return f"This field is not taken here. It belongs to a request for {', '.join(takers)}. Remove it."
    close = [_KNOWN_ELSEWHERE.get(name), *get_close_matches(name, known, n=1, cutoff=_CLOSE)]
    if nearest := next((other for other in close if other in known), None):
        return f"This endpoint does not know that name; the nearest that it knows is `{nearest}`. Correct or remove it."
    return "This endpoint does not know that name. Remove it."


def _requests(base: type[Request]) -> Iterator[type[Request]]:
    for request_type in base.__subclasses__():
        yield request_type
        yield from _requests(request_type)


def _fault(error: ErrorDetails, request_type: type[Fields]) -> Fault:
    path, found, context = error["loc"], error["input"], error.get("ctx", {})
    if isinstance(cell := context.get("error"), CellError):
        return Fault((*path, *cell.path), str(cell))
    match error["type"]:
        case "extra_forbidden":
            message = unknown_name(str(path[-1]), (request_type if len(path) == 1 else Model).model_fields)
        case "missing":
            message = "This field is required. Add it."
        case "model_type" if not path:
            message = f'The body is {describe(found)}. Send an object: {{"labels": [0, 1], "scores": [0.2, 0.9]}}.'
        case "too_short":
            message = f"Found an array of length {len(found)}. Send at least {context['min_length']}."
        case "too_long":
            message = f"Found an array of length {len(found)}. Send at most {context['max_length']}."
        case kind if kind in _WANTED:
            message = f"Found {describe(found)}. Send {_WANTED[kind]}."
        case _:
            message = f"Found {describe(found)}. It {error['msg'].partition(' ')[2]}."
    return Fault(path, message)
