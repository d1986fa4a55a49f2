"""Reports each finished request: to the metrics, the log and, if configured, a trace collector."""

import os

from rocserve.settings import Settings
from rocserve.web import logs
from rocserve.web.exchange import Exchange
from rocserve.web.metrics import Metrics
from rocserve.web.scheduler import Scheduler

COLLECTOR_VARIABLES = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")


class Telemetry:
    def __init__(self, settings: Settings, scheduler: Scheduler) -> None:
        self.metrics = Metrics(scheduler)
        self._log_requests = settings.log_requests
        self._tracing = None
        if any(map(os.getenv, COLLECTOR_VARIABLES)) and os.getenv("OTEL_TRACES_EXPORTER") != "none":
            from rocserve.web.tracing import Tracing

            self._tracing = Tracing()

    def report(self, exchange: Exchange, route: str) -> None:
        self.metrics.count(exchange, route)
        trace_id = self._tracing.trace(exchange, route) if self._tracing else None
        if self._log_requests:
            _log(exchange, route, trace_id)

    def flush(self) -> None:
        if self._tracing:
            self._tracing.flush()


def _log(exchange: Exchange, route: str, trace_id: str | None) -> None:
    logs.write(
        "info",
        "request",
        request_id=exchange.request_id,
        trace_id=trace_id,
        client=exchange.scope["client"] and exchange.scope["client"][0][:64],
        method=exchange.scope["method"][:16],
        route=route,
        status=exchange.status,
        code=exchange.code,
        duration_ms=round(exchange.seconds * 1000, 3),
        rows=exchange.rows,
        received_bytes=exchange.received_bytes,
        sent_bytes=exchange.sent_bytes,
    )
