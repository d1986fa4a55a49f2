"""What the service offers besides evaluations: probes, metrics, the API's description and the page."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from functools import cache
from typing import NoReturn

import orjson
from fastapi import FastAPI, Request, Response
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from rocserve.schemas.statuses import Health
from rocserve.web import metrics, openapi, problems
from rocserve.web.negotiation import JSON
from rocserve.web.page import add_page

_HEALTHY = orjson.dumps(Health(status="ok"))


def create_site(
    exposition: Callable[[], bytes], lifespan: Callable[[FastAPI], AbstractAsyncContextManager[None]]
) -> FastAPI:
    site = FastAPIOffline(
        title="rocserve",
        redoc_url=None,
        redirect_slashes=False,  # A redirect would lose a gateway's prefix.
        swagger_ui_parameters={"validatorUrl": None},  # Or the page would call swagger.io.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={HTTPException: _pass_on, Exception: _pass_on},
        lifespan=lifespan,
    )
    site.openapi = cache(openapi.document)  # type: ignore[method-assign]

    async def live(request: Request) -> Response:
        return Response(_HEALTHY, media_type=JSON)

    async def ready(request: Request) -> Response:
        if request.state.connection.draining:
            raise problems.shutting_down()
        return await live(request)

    async def counts(request: Request) -> Response:
        return Response(exposition(), media_type=metrics.MEDIA_TYPE)

    site.add_route("/health/live", live)
    site.add_route("/health/ready", ready)
    site.add_route("/metrics", counts)
    add_page(site)
    return site


async def _pass_on(request: Request, error: Exception) -> NoReturn:
    """Errors become problems in one place, `app.Service`."""
    raise error
