"""The HTTP service: connections, admission, routes, problems and telemetry."""
