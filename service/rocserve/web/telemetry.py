"""Reports each finished request: to the metrics, the log and, if configured, a trace collector."""

import os
from functools import cache

from fastapi import Request, Response
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, disable_created_metrics, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from rocserve.settings import Settings
from rocserve.web import logs
from rocserve.web.exchange import Exchange
from rocserve.web.scheduler import Scheduler

# The gauges are refreshed this often, for scrapes that another worker serves. Doing so on each request would be slow.
GAUGE_SECONDS = 0.25
LATENCY_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class Telemetry:
    """One worker's telemetry. No label of a metric comes from a request, so a caller cannot create new time series."""

    def __init__(self, settings: Settings, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._log_requests = settings.log_requests
        self._tracing = None
        if _wants_traces():
            from rocserve.web.tracing import Tracing

            self._tracing = Tracing()

        disable_created_metrics()  # type: ignore[no-untyped-call]
        own = self._registry = CollectorRegistry()
        # Several workers keep their metrics in files, so that any of them can report the sum.
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
            self._registry = CollectorRegistry()
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]

        def counter(name: str, description: str, *labels: str) -> Counter:
            return Counter(f"rocserve_{name}", description, labels, registry=own)

        def gauge(name: str, description: str) -> Gauge:
            return Gauge(f"rocserve_{name}", description, registry=own, multiprocess_mode="livesum")

        name, description = "request_duration_seconds", "Time from a request's headers to the end of its response."
        latency = Histogram(f"rocserve_{name}", description, ["route"], buckets=LATENCY_BUCKETS, registry=own)
        self._latency = cache(latency.labels)
        self._requests = cache(counter("requests", "Requests finished.", "route", "status").labels)
        self._rows = cache(counter("rows", "Rows evaluated, as sent.", "route").labels)
        self._errors = cache(counter("refusals", "Requests that ended in an error.", "route", "code").labels)
        self._bytes = gauge("bytes_in_flight", "Memory in use by requests in flight.")
        self._threads = gauge("busy_threads", "Requests being computed in child processes.")
        gauge("memory_budget_bytes", "Memory budget for requests in flight.").set(scheduler.memory.budget)

    def report(self, exchange: Exchange, route: str) -> None:
        self._requests(route, exchange.status).inc()
        self._latency(route).observe(exchange.seconds)
        if exchange.code:
            self._errors(route, exchange.code).inc()
        elif exchange.rows:
            self._rows(route).inc(exchange.rows)
        trace_id = self._tracing.trace(exchange, route) if self._tracing else None
        if self._log_requests:
            _log(exchange, route, trace_id)

    def refresh_gauges(self) -> None:
        running = self._scheduler.watchdog.running
        self._bytes.set(self._scheduler.memory.reserved + sum(attempt.size for attempt in running))
        self._threads.set(len(running))

    async def scrape(self, request: Request) -> Response:
        self.refresh_gauges()
        return Response(generate_latest(self._registry), media_type="text/plain; version=0.0.4; charset=utf-8")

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
