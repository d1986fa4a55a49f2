"""The HTTP service: connections, admission control, routes, error responses and telemetry."""
