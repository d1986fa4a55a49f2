"""The OpenAPI document, from the endpoints and their schemas. `python -m rocserve.web.openapi [3.0]` prints it."""

import json
import sys
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from rocserve import formats
from rocserve.endpoints import ENDPOINTS, Endpoint
from rocserve.formats.upload import MULTIPART
from rocserve.render import JSON
from rocserve.schemas.statuses import Health, Problem
from rocserve.web import problems
from rocserve.web.openapi_3_0 import to_3_0

Schema = dict[str, Any]

_REFERENCE = "#/components/schemas/{model}"
_FILE = {"type": "string", "format": "binary"}
_BOUNDS = {"ge": "minimum", "le": "maximum", "gt": "exclusiveMinimum", "lt": "exclusiveMaximum"}
_NULL = {"type": "null"}
# A label as a union of its types becomes Go that does not compile. This becomes each language's "any".
_ANY_SCALAR = {"not": {"type": ["array", "object"]}}
_DESCRIPTION = """\
Evaluates classifiers: exact figures, with intervals that cover. Every call is stateless and deterministic.

A row is flagged when its score is at least the threshold. An undefined figure is null, and a warning says why.
Responses may gain members, so a client should ignore those it does not know."""
_BODY = (
    "The request as JSON; or a table, records or a document, whose columns and options the query string names. "
    "Several files go as `multipart/form-data`, in parts named `rows` and, to join the truth to them, `truth`. "
    f"Any body may have `Content-Encoding` {' or '.join(formats.ENCODINGS)}."
)
_KEY = {"type": "apiKey", "in": "header", "name": "X-API-Key", "description": "Only if a gateway asks for one."}
_REFUSALS = {
    400: "The body cannot be parsed.",
    406: "`Accept` allows none of the endpoint's formats.",
    408: "The body came too slowly.",
    413: "A limit is exceeded, and the message names it.",
    415: "`Content-Type` or `Content-Encoding` is not supported.",
    422: "The body was parsed, but the request is not valid.",
    503: "The service is overloaded or shutting down.",
}


def document() -> Schema:
    return {
        "openapi": "3.1.0",
        "info": {"title": "rocserve", "version": version("rocserve"), "description": _DESCRIPTION},
        "tags": [
            {"name": "evaluation", "description": "Labels and scores in; figures, curves or pictures out."},
            {"name": "operations", "description": "For probes and monitoring."},
        ],
        "paths": {
            **{endpoint.path: {"post": _evaluation(endpoint)} for endpoint in ENDPOINTS},
            "/health/live": _reading("healthLive", "Whether the process answers", {JSON: _of(Health)}),
            "/health/ready": _reading("healthReady", "Whether to send requests here", {JSON: _of(Health)}, 503),
            "/metrics": _reading("metrics", "Prometheus metrics", {"text/plain": {"schema": {"type": "string"}}}),
        },
        "components": {"schemas": _schemas(), "securitySchemes": {"apiKey": _KEY}},
        "security": [{}, {"apiKey": []}],
    }


def text(*, as_3_0: bool = False) -> str:
    return json.dumps(to_3_0(document()) if as_3_0 else document(), indent=2) + "\n"


def _evaluation(endpoint: Endpoint) -> Schema:
    answers = {media_type: {"schema": _FILE} for media_type in endpoint.media_types}
    # A form is only mentioned in the description: with one here, the generated TypeScript does not compile.
    tables = {each: {"schema": _FILE} for each in formats.MEDIA_TYPES if each not in (JSON, MULTIPART)}
    return {
        "tags": ["evaluation"],
        "operationId": endpoint.operation_id,
        "summary": endpoint.summary,
        "parameters": _with_bounds(formats.query_parameters(endpoint.request)),
        # Without this, Java's methods take each of the query parameters as an argument, some thirty nulls in a call.
        "x-group-parameters": True,
        "requestBody": {
            "description": _BODY,
            "required": True,
            "content": {JSON: {**_of(endpoint.request), "example": endpoint.example}, **tables},
        },
        "responses": {
            "200": {
                "description": "The result: as JSON, or in another of these formats if `Accept` does not allow JSON.",
                "content": answers | {JSON: _of(endpoint.response)},
            },
            **{str(status): _refusal(status) for status in _REFUSALS},
        },
    }


def _reading(operation_id: str, summary: str, content: Schema, *refusals: int) -> Schema:
    responses = {
        "200": {"description": "The service answers.", "content": content},
        **{str(status): _refusal(status) for status in refusals},
    }
    return {"get": {"tags": ["operations"], "operationId": operation_id, "summary": summary, "responses": responses}}


def _refusal(status: int) -> Schema:
    retry = {"Retry-After": {"description": "Seconds to wait before trying again.", "schema": {"type": "integer"}}}
    response = {"description": _REFUSALS[status], "content": {problems.MEDIA_TYPE: _of(Problem)}}
    return {**response, "headers": retry} if status == 503 else response


def _of(model: type) -> Schema:
    return {"schema": {"$ref": _REFERENCE.format(model=model.__name__)}}


def _schemas() -> Schema:
    models: list[type] = [Problem, Health, *(model for each in ENDPOINTS for model in (each.request, each.response))]
    mode: JsonSchemaMode = "validation"
    _, found = TypeAdapter.json_schemas(
        [(model, mode, TypeAdapter(model)) for model in models], ref_template=_REFERENCE, schema_generator=_ForClients
    )
    schemas: Schema = _with_bounds(found["$defs"])
    return schemas


def _with_bounds(node: Any) -> Any:
    """A bound that follows a validator is left under pydantic's own name, which JSON Schema does not know."""
    if not isinstance(node, dict):
        return [_with_bounds(item) for item in node] if isinstance(node, list) else node
    bounds = {_BOUNDS[key]: value for key, value in node.items() if key in _BOUNDS}
    return {key: _with_bounds(value) for key, value in node.items() if key not in _BOUNDS} | bounds


class _ForClients(GenerateJsonSchema):
    """Spells schemas so that generators make plain types of them."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def generate_inner(self, schema: Any) -> Schema:
        described = super().generate_inner(schema)
        if _is_label(described):
            return {**_ANY_SCALAR, **{key: described[key] for key in described.keys() - {"anyOf", "title"}}}
        return {**described, "items": dict(_ANY_SCALAR)} if _is_label(described.get("items", {})) else described

    def nullable_schema(self, schema: Any) -> Schema:
        inner = self.generate_inner(schema["schema"])
        return {**inner, "type": [inner["type"], "null"]} if "type" in inner else {"anyOf": [inner, _NULL]}

    def default_schema(self, schema: Any) -> Schema:
        if schema.get("default", ...) is not None or schema["schema"]["type"] != "nullable":
            return super().default_schema(schema)
        # Where null only means "left out", a client needs no way to say it. But Java sends every list or map that
        # cannot be null, empty if it was not set.
        inner = self.generate_inner(schema["schema"]["schema"])
        return self.nullable_schema(schema["schema"]) if inner.get("type") in ("array", "object") else inner

    def typed_dict_schema(self, schema: Any) -> Schema:
        # Said outright, since some generators otherwise refuse a response that has gained a member.
        return {**super().typed_dict_schema(schema), "additionalProperties": True}


def _is_label(schema: Schema) -> bool:
    return {"type": "boolean"} in schema.get("anyOf", ())


if __name__ == "__main__":
    print(text(as_3_0=sys.argv[1:] == ["3.0"]), end="")
