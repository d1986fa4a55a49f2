"""The FastAPI application: the endpoints, health probes, Prometheus metrics, OpenAPI document and web page."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager
from functools import cache
from typing import Any, NoReturn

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
from rocserve.web import metrics, openapi, problems, tuning
from rocserve.web.evaluation import evaluate
from rocserve.web.middleware import EXCHANGE, ExchangeMiddleware
from rocserve.web.page import add_page
from rocserve.web.scheduler import Scheduler
from rocserve.web.telemetry import Telemetry

_HEALTHY = orjson.dumps(Health(status="ok"))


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
        background = [asyncio.create_task(telemetry.metrics.refresh_gauges()), asyncio.create_task(_trim(scheduler))]
        yield
        for task in background:
            task.cancel()
        telemetry.flush()
        scheduler.close()

    app = FastAPIOffline(
        title="rocserve",
        docs_url=None,  # `add_page` serves it, with a custom style sheet.
        redoc_url=None,
        redirect_slashes=False,  # A redirect would lose a gateway's prefix.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={HTTPException: _reraise},
        lifespan=lifespan,
    )
    app.openapi = cache(openapi.document)  # type: ignore[method-assign]
    for endpoint in ENDPOINTS:
        handler, name = _handler(endpoint, scheduler), endpoint.operation_id
        app.router.add_api_route(endpoint.path, handler, methods=["POST"], name=name, route_class_override=_PlainRoute)
    _add_operations(app, telemetry)
    add_page(app)
    routes = {route.path for route in app.routes if isinstance(route, Route)}
    app.add_middleware(ExchangeMiddleware, settings, scheduler, telemetry, routes)
    return app


class _PlainRoute(APIRoute):
    """A route that calls its handler directly, which skips FastAPI's resolution of parameters."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self.endpoint


def _handler(endpoint: AnyEndpoint, scheduler: Scheduler) -> Callable[[Request], Awaitable[Response]]:
    # FastAPI is not given the request's model: it would parse the body into Python lists, on the event loop.
    async def handle(request: Request) -> Response:
        return await evaluate(endpoint, request.scope[EXCHANGE], scheduler)

    return handle


def _add_operations(app: FastAPI, telemetry: Telemetry) -> None:
    async def live(request: Request) -> Response:
        return Response(_HEALTHY, media_type=JSON)

    async def ready(request: Request) -> Response:
        # ASGI reports a shutdown only after draining, so `connection.py` adds this function to the request's state.
        if (is_draining := getattr(request.state, "is_draining", None)) and is_draining():
            raise problems.shutting_down()
        return await live(request)

    async def scrape(request: Request) -> Response:
        return Response(telemetry.metrics.exposition(), media_type=metrics.MEDIA_TYPE)

    app.add_route("/health/live", live)
    app.add_route("/health/ready", ready)
    app.add_route("/metrics", scrape)


async def _trim(scheduler: Scheduler) -> None:
    """Returns unused memory to the operating system whenever no request is in flight."""
    while True:
        await asyncio.sleep(tuning.IDLE_SECONDS)
        if not scheduler.memory.reserved:
            scheduler.memory.trim()


async def _reraise(request: Request, error: Exception) -> NoReturn:
    """Leaves the error to the middleware, which writes every error response."""
    raise error
