"""What every request passes through: it gets an id, any error becomes a problem, and the outcome is reported."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass

from fastapi import Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from rocserve.endpoints import ENDPOINTS
from rocserve.refusal import Fault, Refusal
from rocserve.settings import Settings
from rocserve.web import logs, problems
from rocserve.web.evaluation import respond
from rocserve.web.exchange import Exchange
from rocserve.web.scheduler import Scheduler
from rocserve.web.task import refused, release_frames
from rocserve.web.telemetry import Telemetry

EXCHANGE = "rocserve.exchange"


@dataclass(frozen=True)
class ExchangeMiddleware:
    app: ASGIApp
    settings: Settings
    scheduler: Scheduler
    telemetry: Telemetry
    routes: Collection[str]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        exchange = scope[EXCHANGE] = Exchange(scope, receive, send, self.settings)
        try:
            if refusal := await self._attempt(exchange):
                await refusal(scope, exchange.receive, exchange.send)
        except ClientDisconnect:
            exchange.abandon()
        finally:
            del scope[EXCHANGE]
            self._release(exchange)
        self.telemetry.report(exchange, exchange.path if exchange.path in self.routes else "other")

    async def _attempt(self, exchange: Exchange) -> Response | None:
        """Lets the routes answer, or gives the response that refuses."""
        try:
            await self.app(exchange.scope, exchange.receive, exchange.send)
        except (ClientDisconnect, GeneratorExit):
            raise
        except BaseException as error:  # A panic in one of the Rust libraries is no `Exception`.
            response = respond(exchange, *refused(_as_refusal(error, exchange)))
            if isinstance(error, HTTPException):
                response.headers.update(error.headers or {})
            release_frames(error)
            self._release(exchange)
            return None if exchange.status else response
        return None

    def _release(self, exchange: Exchange) -> None:
        while exchange.holdings:
            exchange.holdings.pop().release()
        self.scheduler.notify()


def _as_refusal(error: BaseException, exchange: Exchange) -> Refusal:
    match error:
        case Refusal():
            return error
        case HTTPException(status_code=404):
            return problems.not_found(exchange.path, (endpoint.path for endpoint in ENDPOINTS))
        case HTTPException(status_code=405):
            return problems.wrong_method(exchange.scope["method"], (error.headers or {}).get("Allow", "GET, HEAD"))
        case HTTPException():
            return Refusal(error.status_code, "malformed_request", [Fault((), error.detail)])
        case asyncio.CancelledError():  # uvicorn cancels a request only when the time to shut down is up.
            return problems.shutting_down()
    logs.write_fault(exchange.request_id, error)
    return problems.overloaded() if isinstance(error, MemoryError) else problems.failed()
