"""The middleware that gives each request an id, turns any exception into an error response, and reports the result."""

import asyncio
from collections.abc import Collection

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from rocserve.endpoints.registry import ENDPOINTS
from rocserve.errors import Fault, RequestError
from rocserve.frozen import frozen
from rocserve.settings import Settings
from rocserve.web import logs, problems
from rocserve.web.exchange import EXCHANGE, Exchange
from rocserve.web.task import error_response
from rocserve.web.telemetry import Telemetry


@frozen
class ExchangeMiddleware:
    app: ASGIApp
    settings: Settings
    telemetry: Telemetry
    routes: Collection[str]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        exchange = scope[EXCHANGE] = Exchange(scope, receive, send, self.settings)
        try:
            await self._call_app(exchange)
        except ClientDisconnect:
            exchange.abandon()
        finally:
            del scope[EXCHANGE]
        self.telemetry.report(exchange, exchange.path if exchange.path in self.routes else "other")

    async def _call_app(self, exchange: Exchange) -> None:
        """Runs the application, and responds with an error if it raises."""
        try:
            await self.app(exchange.scope, exchange.receive, exchange.send)
        except (ClientDisconnect, GeneratorExit):
            raise
        except BaseException as error:  # A panic in a Rust library is not an `Exception`.
            outcome, body = error_response(_as_request_error(error, exchange), error)
            if isinstance(error, HTTPException):
                outcome.headers.update(error.headers or {})
            await exchange.respond(outcome, body)


def _as_request_error(error: BaseException, exchange: Exchange) -> RequestError:
    match error:
        case RequestError():
            return error
        case HTTPException(status_code=404):
            return problems.not_found(exchange.path, (endpoint.path for endpoint in ENDPOINTS))
        case HTTPException(status_code=405):
            return problems.wrong_method(exchange.scope["method"], (error.headers or {}).get("Allow", "GET, HEAD"))
        case HTTPException():
            return RequestError(error.status_code, "malformed_request", [Fault((), error.detail)])
        case asyncio.CancelledError():  # uvicorn cancels a request only when the shutdown timeout expires.
            return problems.shutting_down()
    logs.write_fault(exchange.request_id, error)
    return problems.overloaded() if isinstance(error, MemoryError) else problems.failed()
