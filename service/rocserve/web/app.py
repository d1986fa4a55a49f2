"""The FastAPI application: the endpoints, the probes, the metrics, the API's description and the page."""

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

from rocserve.endpoints import ENDPOINTS, Endpoint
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
    """The service, for any ASGI server or test client. Without `settings`, they come from the environment."""
    settings = settings or Settings()
    scheduler = Scheduler(settings)
    telemetry = Telemetry(settings, scheduler)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        scheduler.launcher.prepare()
        chores = [asyncio.create_task(chore) for chore in (telemetry.metrics.keep_gauges_fresh(), _tidy(scheduler))]
        yield
        for chore in chores:
            chore.cancel()
        telemetry.flush()
        scheduler.close()

    app = FastAPIOffline(
        title="rocserve",
        docs_url=None,  # `add_page` serves it, with a style sheet of its own.
        redoc_url=None,
        redirect_slashes=False,  # A redirect would lose a gateway's prefix.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={HTTPException: _pass_on},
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
    """For a function that takes the request and gives the response, so that FastAPI has no arguments to resolve."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self.endpoint


def _handler(endpoint: Endpoint, scheduler: Scheduler) -> Callable[[Request], Awaitable[Response]]:
    # FastAPI is not given the request's model: it would read the body into Python lists, on the event loop.
    async def handle(request: Request) -> Response:
        return await evaluate(endpoint, request.scope[EXCHANGE], scheduler)

    return handle


def _add_operations(app: FastAPI, telemetry: Telemetry) -> None:
    async def live(request: Request) -> Response:
        return Response(_HEALTHY, media_type=JSON)

    async def ready(request: Request) -> Response:
        # ASGI tells of a shutdown only when it is over, so `rocserve`'s own server puts this in the state.
        if (is_draining := getattr(request.state, "is_draining", None)) and is_draining():
            raise problems.shutting_down()
        return await live(request)

    async def counts(request: Request) -> Response:
        return Response(telemetry.metrics.exposition(), media_type=metrics.MEDIA_TYPE)

    app.add_route("/health/live", live)
    app.add_route("/health/ready", ready)
    app.add_route("/metrics", counts)


async def _tidy(scheduler: Scheduler) -> None:
    """Hands back the memory of earlier bodies whenever nothing is in flight."""
    while True:
        await asyncio.sleep(tuning.IDLE_SECONDS)
        if not scheduler.memory.held:
            scheduler.memory.trim()


async def _pass_on(request: Request, error: Exception) -> NoReturn:
    """Errors become problems in one place, the middleware."""
    raise error
