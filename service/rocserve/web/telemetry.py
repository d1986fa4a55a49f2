"""Reports each finished request: to the metrics, the log and, if configured, a trace collector."""

import os

from rocserve.settings import Settings
from rocserve.web import logs
from rocserve.web.exchange import Exchange
from rocserve.web.metrics import Metrics
from rocserve.web.scheduler import Scheduler


class Telemetry:
    def __init__(self, settings: Settings, scheduler: Scheduler) -> None:
        self.metrics = Metrics(scheduler)
        self._log_requests = settings.log_requests
        self._tracing = None
        if _wants_traces():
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


def _wants_traces() -> bool:
    if not _exporter_variable("ENDPOINT") or os.getenv("OTEL_TRACES_EXPORTER") == "none":
        return False
    if _exporter_variable("PROTOCOL") not in (None, "http/protobuf"):
        # The server still starts, because a Kubernetes operator may set these variables for every pod.
        message = "Tracing is off: OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf, which is usually on port 4318."
        logs.write("error", "tracing", message=message)
        return False
    return True


def _exporter_variable(name: str) -> str | None:
    return os.getenv(f"OTEL_EXPORTER_OTLP_TRACES_{name}") or os.getenv(f"OTEL_EXPORTER_OTLP_{name}") or None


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
