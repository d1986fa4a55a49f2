"""The schemas of error responses and health probes."""

from typing import Annotated, NotRequired

from typing_extensions import TypedDict

from rocserve.schemas.numbers import Whole
from rocserve.schemas.responses import doc


class ProblemFault(TypedDict):
    """One error in a request."""

    pointer: Annotated[str, doc("A JSON Pointer into the request, such as `/scores/17`; empty for all of it.")]
    message: Annotated[str, doc("The location, the cause and the remedy.")]


class Problem(TypedDict):
    """An error response, in the format of RFC 9457."""

    type: Annotated[str, doc("Always `about:blank`. Use `code` to distinguish errors.")]
    title: Annotated[str, doc("The name of the HTTP status.")]
    status: Annotated[Whole, doc("The HTTP status.")]
    detail: Annotated[str, doc("The first error's message.")]
    code: Annotated[str, doc("The kind of problem, such as `invalid_request`. More may be added.")]
    errors: Annotated[list[ProblemFault], doc("What is wrong: at least one error, and at most 20.")]
    columns: NotRequired[Annotated[list[str], doc("If a column is missing: the names found, as many as fit.")]]
    labels: NotRequired[Annotated[list[str], doc("If a label must be chosen: those found, as many as fit.")]]


class Health(TypedDict):
    """The response to a successful health probe."""

    status: Annotated[str, doc("Always `ok`.")]
