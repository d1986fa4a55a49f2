"""The responses that are not results: problems and health."""

from typing import Annotated, NotRequired

from typing_extensions import TypedDict

from rocserve.schemas.numbers import Whole
from rocserve.schemas.responses import doc


class ProblemFault(TypedDict):
    """One thing wrong with a request."""

    pointer: Annotated[str, doc("A JSON Pointer into the request, such as `/scores/17`. Empty for the whole of it.")]
    message: Annotated[str, doc("The place, the cause and the remedy.")]


class Problem(TypedDict):
    """Why a request was refused, as in RFC 9457."""

    type: Annotated[str, doc("Always `about:blank`: `code` tells the kinds apart.")]
    title: Annotated[str, doc("The name of the HTTP status.")]
    status: Annotated[Whole, doc("The HTTP status.")]
    detail: Annotated[str, doc("The first error's message.")]
    code: Annotated[str, doc("The kind of problem, such as `invalid_request`. More may be added.")]
    errors: Annotated[list[ProblemFault], doc("What is wrong: at least one error, and at most 20.")]
    columns: NotRequired[Annotated[list[str], doc("If a column is missing: the names found, as many as fit.")]]
    labels: NotRequired[Annotated[list[str], doc("If a label must be chosen: those found, as many as fit.")]]


class Health(TypedDict):
    """The answer to a probe that passes."""

    status: Annotated[str, doc("Always `ok`.")]
