"""All endpoints, imported and ready to validate requests."""

from rocserve.endpoints import NAMES, endpoint_named

ENDPOINTS = tuple(map(endpoint_named, NAMES))

# Validators are otherwise built on first use, which every forked child would repeat and threads would race for.
for endpoint in ENDPOINTS:
    endpoint.request.model_rebuild()
