"""The ASGI application: routes each request, turns any error into a problem, and reports the outcome."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from rocserve.endpoints import ENDPOINTS
from rocserve.refusal import Fault, Refusal
from rocserve.settings import Settings
from rocserve.web import logs, problems, tuning
from rocserve.web.admission import Admission
from rocserve.web.evaluation import evaluate
from rocserve.web.exchange import Exchange, Header
from rocserve.web.site import create_site
from rocserve.web.telemetry import Telemetry

_ENDPOINTS = {endpoint.path: endpoint for endpoint in ENDPOINTS}


def create_app(settings: Settings) -> ASGIApp:
    return Service(settings)


class Service:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._admission = Admission(settings)
        self._telemetry = Telemetry(settings, self._admission)
        self._site = create_site(self._telemetry.metrics.exposition, self._lifespan)
        self._routes = {*_ENDPOINTS, *(route.path for route in self._site.routes if isinstance(route, Route))}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._site(scope, receive, send)
            return
        exchange = Exchange(scope, receive, send, self._settings)
        try:
            if refused := await self._attempt(exchange):
                await exchange.refuse(*refused)
        except ClientDisconnect:
            exchange.abandon()
        route = exchange.path if exchange.path in self._routes else "other"
        # On the loop's next turn, by when the response has left.
        asyncio.get_running_loop().call_soon(self._telemetry.report, exchange, route)

    async def _attempt(self, exchange: Exchange) -> tuple[Refusal, list[Header]] | None:
        try:
            # Evaluations go around FastAPI's middleware and router, which would add much to a small one.
            if endpoint := _ENDPOINTS.get(exchange.path):
                await evaluate(endpoint, exchange, self._admission)
            else:
                await self._site(exchange.scope, exchange.receive, exchange.send)
        except ClientDisconnect:
            raise
        except BaseException as error:  # A panic in one of the Rust libraries is no `Exception`.
            refused = _as_refusal(error, exchange)
            _release_frames(error)
            return None if exchange.status else refused
        return None

    @asynccontextmanager
    async def _lifespan(self, _: FastAPI) -> AsyncIterator[None]:
        chores = [
            asyncio.create_task(self._telemetry.metrics.keep_gauges_fresh()),
            asyncio.create_task(tuning.return_memory_when_idle(lambda: self._admission.jobs_run)),
        ]
        yield
        for chore in chores:
            chore.cancel()
        self._telemetry.flush()


def _as_refusal(error: BaseException, exchange: Exchange) -> tuple[Refusal, list[Header]]:
    match error:
        case Refusal():
            return error, []
        case HTTPException(status_code=404):
            return problems.not_found(exchange.path, _ENDPOINTS), []
        case HTTPException(status_code=405):
            allowed = (error.headers or {}).get("Allow", "GET, HEAD")
            return problems.wrong_method(exchange.scope["method"], allowed), [(b"allow", allowed.encode())]
        case HTTPException():
            return Refusal(error.status_code, "malformed_request", [Fault((), error.detail)]), []
        case asyncio.CancelledError():  # uvicorn cancels a request only when the time to shut down is up.
            return problems.shutting_down(), []
    logs.write("error", "fault", request_id=exchange.request_id.decode(), **logs.describe(error))
    return problems.overloaded() if isinstance(error, MemoryError) else problems.failed(), []


def _release_frames(error: BaseException | None) -> None:
    """A traceback holds the body and its columns, often in a cycle, long after admission has counted them as free."""
    while error is not None:
        error.__traceback__ = None
        error = error.__context__
