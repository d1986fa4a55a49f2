"""All endpoints, imported."""

from rocserve.endpoints import NAMES, endpoint_named

BY_NAME = {name: endpoint_named(name) for name in NAMES}
ENDPOINTS = tuple(BY_NAME.values())
