"""The OpenAPI document, from the endpoints and their schemas. `python -m rocserve.web.openapi [3.0]` prints it."""

import json
import sys
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from rocserve import formats
from rocserve.endpoints.endpoint import AnyEndpoint
from rocserve.endpoints.registry import ENDPOINTS
from rocserve.formats.upload import MULTIPART
from rocserve.render import JSON
from rocserve.schemas.statuses import Health, Problem
from rocserve.version import __version__
from rocserve.web import problems
from rocserve.web.openapi_3_0 import to_3_0

Schema = dict[str, Any]

_REFERENCE = "#/components/schemas/{model}"
_FILE = {"type": "string", "format": "binary"}
_BOUNDS = {"ge": "minimum", "le": "maximum", "gt": "exclusiveMinimum", "lt": "exclusiveMaximum"}
_NULL = {"type": "null"}
# A union of a label's types generates Go that does not compile. This schema generates each language's "any" type.
_ANY_SCALAR = {"not": {"type": ["array", "object"]}}
_DESCRIPTION = """\
Evaluates classifiers: exact metrics, with confidence intervals. Every call is stateless and deterministic.

A row is predicted positive (flagged) when its score is at least the threshold. An undefined metric is null, and a
warning says why. Responses may gain fields, so a client should ignore those it does not know."""
_BODY = (
    "The request as JSON; or a table, records or a document, whose columns and options the query string names. "
    "Several files go as `multipart/form-data`, in parts named `rows` and, to join labels to them, `truth`. "
    f"Any body may have `Content-Encoding` {' or '.join(formats.ENCODINGS)}."
)
_KEY = {"type": "apiKey", "in": "header", "name": "X-API-Key", "description": "Only if a gateway asks for one."}
_ERRORS = {
    400: "The body cannot be parsed.",
    406: "`Accept` allows none of the endpoint's formats.",
    408: "The body arrived too slowly.",
    413: "A limit is exceeded, and the message names it.",
    415: "`Content-Type` or `Content-Encoding` is not supported.",
    422: "The body was parsed, but the request is not valid.",
    503: "The service is overloaded or shutting down.",
}


def document() -> Schema:
    return {
        "openapi": "3.1.0",
        "info": {"title": "rocserve", "version": __version__, "description": _DESCRIPTION},
        "tags": [
            {"name": "evaluation", "description": "Compute metrics, curves and plots from labels and scores."},
            {"name": "operations", "description": "For probes and monitoring."},
        ],
        "paths": {
            **{endpoint.path: {"post": _post_operation(endpoint)} for endpoint in ENDPOINTS},
            "/health/live": _get_operation("healthLive", "Liveness probe", {JSON: _reference(Health)}),
            "/health/ready": _get_operation("healthReady", "Readiness probe", {JSON: _reference(Health)}, 503),
            "/metrics": _get_operation("metrics", "Prometheus metrics", {"text/plain": {"schema": {"type": "string"}}}),
        },
        "components": {"schemas": _schemas(), "securitySchemes": {"apiKey": _KEY}},
        "security": [{}, {"apiKey": []}],
    }


def text(*, as_3_0: bool = False) -> str:
    return json.dumps(to_3_0(document()) if as_3_0 else document(), indent=2) + "\n"


def _post_operation(endpoint: AnyEndpoint) -> Schema:
    offered = {media_type: {"schema": _FILE} for media_type in endpoint.media_types}
    # Multipart is only mentioned in the description: if it is listed here, the generated TypeScript does not compile.
    tables = {each: {"schema": _FILE} for each in formats.MEDIA_TYPES if each not in (JSON, MULTIPART)}
    return {
        "tags": ["evaluation"],
        "operationId": endpoint.operation_id,
        "summary": endpoint.description,
        "parameters": _with_bounds(formats.query_parameters(endpoint.request)),
        # Without this, a generated Java method has an argument for each of some thirty query parameters.
        "x-group-parameters": True,
        "requestBody": {
            "description": _BODY,
            "required": True,
            "content": {JSON: {**_reference(endpoint.request), "example": endpoint.example}, **tables},
        },
        "responses": {
            "200": {
                "description": "The result: as JSON, or in another of these formats if `Accept` does not allow JSON.",
                "content": offered | {JSON: _reference(endpoint.response)},
            },
            **{str(status): _error_response(status) for status in _ERRORS},
        },
    }


def _get_operation(operation_id: str, summary: str, content: Schema, *errors: int) -> Schema:
    responses = {
        "200": {"description": "The service is up.", "content": content},
        **{str(status): _error_response(status) for status in errors},
    }
    return {"get": {"tags": ["operations"], "operationId": operation_id, "summary": summary, "responses": responses}}


def _error_response(status: int) -> Schema:
    retry = {"Retry-After": {"description": "Seconds to wait before trying again.", "schema": {"type": "integer"}}}
    response = {"description": _ERRORS[status], "content": {problems.MEDIA_TYPE: _reference(Problem)}}
    return {**response, "headers": retry} if status == 503 else response


def _reference(model: type) -> Schema:
    return {"schema": {"$ref": _REFERENCE.format(model=model.__name__)}}


def _schemas() -> Schema:
    models: list[type] = [Problem, Health, *(model for each in ENDPOINTS for model in (each.request, each.response))]
    mode: JsonSchemaMode = "validation"
    _, found = TypeAdapter.json_schemas(
        [(model, mode, TypeAdapter(model)) for model in models],
        ref_template=_REFERENCE,
        schema_generator=_ForClients,
    )
    schemas: Schema = _with_bounds(found["$defs"])
    return schemas


def _with_bounds(node: Any) -> Any:
    """Renames bounds such as `ge` to JSON Schema's keywords, which pydantic does not do after a validator."""
    if not isinstance(node, dict):
        return [_with_bounds(item) for item in node] if isinstance(node, list) else node
    bounds = {_BOUNDS[key]: value for key, value in node.items() if key in _BOUNDS}
    return {key: _with_bounds(value) for key, value in node.items() if key not in _BOUNDS} | bounds


class _ForClients(GenerateJsonSchema):
    """Writes schemas in a form that client generators turn into simple types."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def generate_inner(self, schema: Any) -> Schema:
        return _with_plain_labels(super().generate_inner(schema))

    def nullable_schema(self, schema: Any) -> Schema:
        inner = self.generate_inner(schema["schema"])
        return {**inner, "type": [inner["type"], "null"]} if "type" in inner else {"anyOf": [inner, _NULL]}

    def default_schema(self, schema: Any) -> Schema:
        if schema.get("default", ...) is not None or schema["schema"]["type"] != "nullable":
            return super().default_schema(schema)
        # Where null only means "omitted", the type need not be nullable. Lists and maps must be, because the Java
        # client would send an unset one as empty.
        inner = self.generate_inner(schema["schema"]["schema"])
        return self.nullable_schema(schema["schema"]) if inner.get("type") in ("array", "object") else inner

    def typed_dict_schema(self, schema: Any) -> Schema:
        # Without this, some generated clients reject a response that has gained a field.
        return {**super().typed_dict_schema(schema), "additionalProperties": True}


def _with_plain_labels(schema: Schema) -> Schema:
    """The schema, with any scalar in place of the union of a label's types, at any depth of arrays."""
    if {"type": "boolean"} in schema.get("anyOf", ()):
        return {**_ANY_SCALAR, **{key: schema[key] for key in schema.keys() - {"anyOf", "title"}}}
    return {**schema, "items": _with_plain_labels(schema["items"])} if "items" in schema else schema


if __name__ == "__main__":
    print(text(as_3_0=sys.argv[1:] == ["3.0"]), end="")
