"""The endpoints and their schemas, as the published OpenAPI document describes them."""

import json
from dataclasses import dataclass
from pathlib import Path

DOCUMENT = json.loads((Path(__file__).parents[1] / "openapi/openapi.json").read_text("utf-8"))
SCHEMAS = DOCUMENT["components"]["schemas"]


@dataclass(frozen=True)
class Endpoint:
    name: str
    path: str
    fields: dict
    """The schema of each field of a JSON request."""
    example: dict
    media_types: tuple


def _endpoint(path, operation):
    request = operation["requestBody"]["content"]["application/json"]
    fields = SCHEMAS[request["schema"]["$ref"].rpartition("/")[2]].get("properties", {})
    media_types = tuple(operation["responses"]["200"]["content"])
    return Endpoint(path.rpartition("/")[2], path, fields, request["example"], media_types)


ENDPOINTS = [_endpoint(path, methods["post"]) for path, methods in DOCUMENT["paths"].items() if "post" in methods]
PATHS = {endpoint.name: endpoint.path for endpoint in ENDPOINTS}
FIELDS = {endpoint.name: endpoint.fields for endpoint in ENDPOINTS}
