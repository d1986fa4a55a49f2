"""The FastAPI application: the endpoints, health probes, Prometheus metrics, OpenAPI document and web page."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import cache, partial
from typing import NoReturn

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.routing import APIRoute
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.routing import Route

from rocserve.endpoints.endpoint import AnyEndpoint
from rocserve.endpoints.registry import ENDPOINTS
from rocserve.render import JSON
from rocserve.schemas.statuses import Health
from rocserve.settings import Settings
from rocserve.web import openapi, page, problems, tuning
from rocserve.web.evaluation import evaluate
from rocserve.web.middleware import ExchangeMiddleware
from rocserve.web.scheduler import Scheduler
from rocserve.web.telemetry import GAUGE_SECONDS, Telemetry

_HEALTHY = Response(orjson.dumps(Health(status="ok")), media_type=JSON)


def create_app(settings: Settings | None = None) -> FastAPI:
    """Create the service as an application for any ASGI server or test client.

    Read more in the manual: docs/operations.md.

    Parameters
    ----------
    settings
        The configuration. By default it is read from the `ROCSERVE_*` environment variables.

    Returns
    -------
    FastAPI
        The application, with its own memory budget and child processes.
    """
    settings = settings or Settings()
    scheduler = Scheduler(settings)
    telemetry = Telemetry(settings, scheduler)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        scheduler.launcher.prepare()
        background = [
            asyncio.create_task(_repeat(telemetry.refresh_gauges, GAUGE_SECONDS)),
            asyncio.create_task(_repeat(scheduler.memory.trim_if_idle, tuning.IDLE_SECONDS)),
        ]
        yield
        for task in background:
            task.cancel()
        telemetry.flush()
        scheduler.close()

    app = FastAPIOffline(
        title="rocserve",
        docs_url=None,  # `page.py` serves it, with a custom style sheet.
        redoc_url=None,
        redirect_slashes=False,  # A redirect would lose a gateway's prefix.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={HTTPException: _reraise},
        lifespan=lifespan,
    )
    app.openapi = cache(openapi.document)  # type: ignore[method-assign]
    # Routes are tried in order, so the endpoints go before FastAPI's own.
    app.routes[:0] = [
        *(_endpoint_route(endpoint, scheduler) for endpoint in ENDPOINTS),
        Route("/health/live", _HEALTHY, methods=["GET"]),
        Route("/health/ready", _ready),
        Route("/metrics", telemetry.scrape),
        *page.routes(),
    ]
    paths = {route.path for route in app.routes if isinstance(route, Route)}
    app.add_middleware(ExchangeMiddleware, settings, telemetry, paths)
    return app


def _endpoint_route(endpoint: AnyEndpoint, scheduler: Scheduler) -> APIRoute:
    """A route that FastAPI only matches. Its own handler would parse the body into Python lists, on the event loop."""
    route = APIRoute(endpoint.path, lambda: None, methods=["POST"], name=endpoint.operation_id)
    route.app = partial(evaluate, endpoint, scheduler)
    return route


async def _ready(request: Request) -> Response:
    # ASGI reports a shutdown only after draining, so `connection.py` adds this function to the request's state.
    if (is_draining := getattr(request.state, "is_draining", None)) and is_draining():
        raise problems.shutting_down()
    return _HEALTHY


async def _repeat(action: Callable[[], None], seconds: float) -> None:
    while True:
        action()
        await asyncio.sleep(seconds)


async def _reraise(request: Request, error: Exception) -> NoReturn:
    """Leaves the error to the middleware, which writes every error response."""
    raise error
