"""The one way into a request, whatever the format: pydantic's checks, with its errors put into plain words."""

from collections.abc import Collection
from difflib import get_close_matches

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from rocserve.formats.places import R
from rocserve.refusal import LONGEST_KEY, MOST_FAULTS, Fault, Refusal
from rocserve.schemas.cells import CellError, describe
from rocserve.schemas.requests import Model, Request

# What scikit-learn calls these, where spelling alone would suggest another field.
_KNOWN_ELSEWHERE = {
    "y": "labels",
    "y_true": "labels",
    "y_score": "scores",
    "y_prob": "scores",
    "y_pred": "predictions",
    "sample_weight": "weights",
}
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
        raise Refusal(422, "invalid_request", [_fault(error, request_type) for error in errors]) from None


def unknown_name(name: str, known: Collection[str]) -> str:
    name = name[:LONGEST_KEY].strip().lower()
    nearest = _KNOWN_ELSEWHERE.get(name)
    if nearest not in known:
        nearest = get_close_matches(name, known, n=1, cutoff=0)[0]
    return f"This endpoint does not know that name; the nearest that it knows is `{nearest}`. Correct it or remove it."


def _fault(error: ErrorDetails, request_type: type[Request]) -> Fault:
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
