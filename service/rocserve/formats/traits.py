"""What reading needs to know of a request, until the schemas say it themselves."""

from typing import Any

from rocserve.schemas.fields import Kind

TIMES: Any = Kind.__members__.get("TIMES", object())


def endpoint(request_type: type) -> str:
    return str(getattr(request_type, "endpoint", "/compare" * (request_type.__name__ == "CompareRequest")))
