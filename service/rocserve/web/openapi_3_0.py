"""The OpenAPI document in version 3.0, for gateways that import nothing newer."""

from typing import Any


def to_3_0(document: dict[str, Any]) -> dict[str, Any]:
    """Translates the keywords that the service's schemas use into OpenAPI 3.0's older dialect of JSON Schema."""
    schemas = {name: _schema(schema) for name, schema in document["components"]["schemas"].items()}
    components = {**document["components"], "schemas": schemas}
    return {**document, "openapi": "3.0.3", "paths": _with_schemas(document["paths"]), "components": components}


def _with_schemas(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _schema(value) if key == "schema" else _with_schemas(value) for key, value in node.items()}
    return [_with_schemas(item) for item in node] if isinstance(node, list) else node


def _schema(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    old: dict[str, Any] = {}
    for key, value in schema.items():
        match key, value:
            case "type", [kind, "null"]:
                old |= {"type": kind, "nullable": True}
            case "anyOf", [inner, {"type": "null"}]:
                old |= {"allOf": [_schema(inner)], "nullable": True}
            case "$ref", _ if len(schema) > 1:
                old["allOf"] = [{key: value}]
            case "not", _:  # The nearest to "any scalar" is the empty schema.
                old["nullable"] = True
            case "const", _:
                old["enum"] = [value]
            case "exclusiveMinimum" | "exclusiveMaximum", _:
                old |= {key.removeprefix("exclusive").lower(): value, key: True}
            case "properties", _:
                old[key] = {name: _schema(inner) for name, inner in value.items()}
            case "items" | "additionalProperties", _:
                old[key] = _schema(value)
            case "propertyNames" | "examples", _:
                pass
            case _:
                old[key] = value
    return old
