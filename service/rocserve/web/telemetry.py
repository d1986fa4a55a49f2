"""Reports each finished request: to the metrics, the log and, if configured, a trace collector."""

import os

from rocserve.settings import Settings
from rocserve.web import logs
from rocserve.web.admission import Admission
from rocserve.web.exchange import Exchange
from rocserve.web.metrics import Metrics

COLLECTOR_VARIABLES = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")


class Telemetry:
    def __init__(self, settings: Settings, admission: Admission) -> None:
        self.metrics = Metrics(settings.workers, admission)
        self._log_requests = settings.log_requests
        self._tracing = None
        if any(map(os.getenv, COLLECTOR_VARIABLES)) and os.getenv("OTEL_TRACES_EXPORTER") != "none":
            from rocserve.web.tracing import Tracing

            self._tracing = Tracing()

    def report(self, exchange: Exchange, route: str) -> None:
        self.metrics.count(exchange, route)
        trace_id = self._tracing.trace(exchange, route) if self._tracing else None
        if self._log_requests:
            logs.write_request(exchange, route, trace_id)

    def flush(self) -> None:
        if self._tracing:
            self._tracing.flush()
