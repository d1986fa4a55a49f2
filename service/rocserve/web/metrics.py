"""Prometheus metrics. No label value comes from a request, so a caller cannot create new time series."""

import asyncio
import os
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, disable_created_metrics, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from rocserve.web.exchange import Exchange
from rocserve.web.scheduler import Scheduler

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"
GAUGE_SECONDS = 0.25
LATENCY_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class Metrics:
    """One worker's metrics. Several workers keep theirs in files, so that any of them can report the sum."""

    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        disable_created_metrics()  # type: ignore[no-untyped-call]
        own = self._registry = CollectorRegistry()
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
            self._registry = CollectorRegistry()
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]

        def counter(name: str, description: str, *labels: str) -> Counter:
            return Counter(f"rocserve_{name}", description, labels, registry=own)

        def gauge(name: str, description: str) -> Gauge:
            return Gauge(f"rocserve_{name}", description, registry=own, multiprocess_mode="livesum")

        latency = Histogram(
            "rocserve_request_duration_seconds",
            "Time from a request's headers to the end of its response.",
            ["route"],
            buckets=LATENCY_BUCKETS,
            registry=own,
        )
        self._latency = cache(latency.labels)
        self._requests = cache(counter("requests", "Requests finished.", "route", "status").labels)
        self._rows = cache(counter("rows", "Rows evaluated, as sent.", "route").labels)
        self._errors = cache(counter("refusals", "Requests that ended in an error.", "route", "code").labels)
        self._bytes = gauge("bytes_in_flight", "Memory in use by requests in flight.")
        self._threads = gauge("busy_threads", "Requests being computed in child processes.")
        gauge("memory_budget_bytes", "Memory budget for requests in flight.").set(scheduler.memory.budget)

    def count(self, exchange: Exchange, route: str) -> None:
        self._requests(route, exchange.status).inc()
        self._latency(route).observe(exchange.seconds)
        if exchange.code:
            self._errors(route, exchange.code).inc()
        elif exchange.rows:
            self._rows(route).inc(exchange.rows)

    async def refresh_gauges(self) -> None:
        """Keeps the gauges current for scrapes that another worker serves. Doing so on each request would be slow."""
        while True:
            self._set_gauges()
            await asyncio.sleep(GAUGE_SECONDS)

    def _set_gauges(self) -> None:
        self._bytes.set(self._scheduler.bytes_in_flight)
        self._threads.set(len(self._scheduler.watchdog.running))

    def exposition(self) -> bytes:
        self._set_gauges()
        return generate_latest(self._registry)
