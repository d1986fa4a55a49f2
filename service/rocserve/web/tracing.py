"""OpenTelemetry traces: a span per request. This module is loaded only where a collector is configured.

FastAPI's own spans are not used, because they record the query string, which can hold labels.
"""

import os
import threading
import time

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import SpanKind, StatusCode, format_trace_id
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from rocserve.web.exchange import Exchange

_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})
_W3C = TraceContextTextMapPropagator()
FLUSH_SECONDS = 2


class Tracing:
    def __init__(self) -> None:
        named = Resource.create({"service.name": "rocserve", "process.pid": os.getpid()})
        self._provider = TracerProvider(resource=named.merge(OTELResourceDetector().detect()), shutdown_on_exit=False)
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        self._tracer = self._provider.get_tracer("rocserve")

    def trace(self, exchange: Exchange, route: str) -> str | None:
        """Records a finished exchange as a child of the caller's span, and returns the trace id."""
        method = exchange.scope["method"] if exchange.scope["method"] in _METHODS else "_OTHER"
        start = time.time_ns() - int((time.perf_counter() - exchange.started) * 1e9)
        span = self._tracer.start_span(
            f"{method} {route}",
            _W3C.extract({name: exchange.header(name.encode()) for name in ("traceparent", "tracestate")}),
            SpanKind.SERVER,
            {
                "http.request.method": method,
                "http.route": route,
                "http.response.status_code": exchange.status,
                "http.request.body.size": exchange.received_bytes,
                "http.response.body.size": exchange.sent_bytes,
                "rocserve.request_id": exchange.request_id,
                "rocserve.rows": exchange.rows,
                **({"rocserve.code": exchange.code} if exchange.code else {}),
            },
            start_time=start,
        )
        if exchange.status >= 500:
            span.set_status(StatusCode.ERROR)
        span.end(start + int(exchange.seconds * 1e9))
        context = span.get_span_context()
        return format_trace_id(context.trace_id) if context.is_valid else None

    def flush(self) -> None:
        """Sends the last spans, but does not let an unresponsive collector delay the shutdown."""
        sending = threading.Thread(target=self._provider.shutdown, daemon=True)
        sending.start()
        sending.join(FLUSH_SECONDS)
