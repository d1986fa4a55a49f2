"""Prometheus metrics. Every label's values are the service's own, so a caller cannot add series."""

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
    """One worker's counts. With several workers they live in files, which any of them can add up."""

    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        disable_created_metrics()  # type: ignore[no-untyped-call]
        own = self._registry = CollectorRegistry()
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
            self._registry = CollectorRegistry()
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"rocserve_{name}", meaning, labels, registry=own)

        def gauge(name: str, meaning: str) -> Gauge:
            return Gauge(f"rocserve_{name}", meaning, registry=own, multiprocess_mode="livesum")

        latency = Histogram(
            "rocserve_request_duration_seconds",
            "From a request's head to the end of its response.",
            ["route"],
            buckets=LATENCY_BUCKETS,
            registry=own,
        )
        self._latency = cache(latency.labels)
        self._requests = cache(counter("requests", "Requests finished.", "route", "status").labels)
        self._rows = cache(counter("rows", "Rows evaluated, as sent.", "route").labels)
        self._refusals = cache(counter("refusals", "Requests that got no result.", "route", "code").labels)
        self._bytes = gauge("bytes_in_flight", "Memory that the requests in flight hold.")
        self._threads = gauge("busy_threads", "Requests being computed in child processes.")
        gauge("memory_budget_bytes", "Memory that the requests in flight may hold.").set(scheduler.memory.budget)

    def count(self, exchange: Exchange, route: str) -> None:
        self._requests(route, exchange.status).inc()
        self._latency(route).observe(exchange.seconds)
        if exchange.code:
            self._refusals(route, exchange.code).inc()
        elif exchange.rows:
            self._rows(route).inc(exchange.rows)

    async def keep_gauges_fresh(self) -> None:
        """For the scrapes that another worker answers. Setting them at each change would slow small requests."""
        while True:
            self._set_gauges()
            await asyncio.sleep(GAUGE_SECONDS)

    def _set_gauges(self) -> None:
        self._bytes.set(self._scheduler.bytes_in_flight)
        self._threads.set(len(self._scheduler.watch.running))

    def exposition(self) -> bytes:
        self._set_gauges()
        return generate_latest(self._registry)
