import json
import re
from pathlib import Path

import jsonschema_rs
import pytest

from rocserve.web import openapi
from tests.server import running_server
from tests.web.wire import SMALL_AREA, area, client, get, post

COMMITTED = Path(__file__).parents[2] / "openapi" / "openapi.json"
DOCUMENT = json.loads(COMMITTED.read_text())
SCHEMAS = DOCUMENT["components"]["schemas"]
OPERATIONS = [(path, method, each) for path, item in DOCUMENT["paths"].items() for method, each in item.items()]
NOT_A_LABEL = {"type": ["array", "object"]}


def nodes(node):
    if isinstance(node, dict):
        yield node
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from nodes(child)


def assert_as_documented(reply, operation):
    """Stricter than the document, which is open: a member that it does not describe fails too."""
    media_type = reply.headers["content-type"].partition(";")[0]
    schema = operation["responses"][str(reply.status_code)]["content"][media_type]["schema"]
    closed = {name: {**each, "additionalProperties": False} for name, each in SCHEMAS.items()}
    jsonschema_rs.validate(
        {**schema, "components": {"schemas": closed}}, reply.json() if "json" in media_type else reply.text
    )


def test_the_committed_document_is_current(server):
    assert COMMITTED.read_text() == openapi.text(), "run `make openapi`"
    assert get(server, "/openapi.json").json() == DOCUMENT


@pytest.mark.parametrize(("path", "method", "operation"), OPERATIONS, ids=[path for path, _, _ in OPERATIONS])
def test_every_operation_works_as_its_example_shows(server, path, method, operation):
    example = operation["requestBody"]["content"]["application/json"]["example"] if method == "post" else None
    reply = client.request(method, server.url + path, json=example)
    assert reply.status_code == 200
    assert_as_documented(reply, operation)


@pytest.mark.system("Schemathesis")
def test_the_document_is_valid_in_3_0_too():
    import schemathesis

    schemathesis.openapi.from_dict(json.loads(openapi.text(as_3_0=True))).validate()


def test_the_document_in_3_0_keeps_every_field_and_null():
    old = json.loads(openapi.text(as_3_0=True))
    assert old["openapi"].startswith("3.0.")
    schemas = old["components"]["schemas"]
    assert {name: list(each["properties"]) for name, each in schemas.items()} == {
        name: list(each["properties"]) for name, each in SCHEMAS.items()
    }
    assert schemas["Estimate"]["properties"]["value"].items() >= {"type": "number", "nullable": True}.items()


def test_bounds_have_the_names_of_json_schema():
    assert SCHEMAS["CalibrationRequest"]["properties"]["bins"].items() >= {"minimum": 1, "maximum": 1000}.items()


def test_a_key_may_be_sent_but_need_not_be():
    assert DOCUMENT["security"] == [{}, {"apiKey": []}]
    assert DOCUMENT["components"]["securitySchemes"]["apiKey"]["name"] == "X-API-Key"


def test_everything_is_described():
    fields = {f"{name}.{field}": each for name in SCHEMAS for field, each in SCHEMAS[name]["properties"].items()}
    parameters = {f"{path}?{each['name']}": each for path, _, item in OPERATIONS for each in item.get("parameters", [])}
    assert fields
    assert parameters
    assert [name for name, each in (fields | parameters).items() if not each.get("description")] == []
    assert len({operation["operationId"] for _, _, operation in OPERATIONS}) == len(OPERATIONS)


def test_there_are_no_tuples_and_no_unions_but_null():
    for node in nodes(SCHEMAS):
        assert not node.keys() & {"prefixItems", "oneOf", "allOf"}
        types = [each.get("type") for each in node["anyOf"]] if "anyOf" in node else node.get("type")
        if isinstance(types, list) and node != NOT_A_LABEL:
            assert len([each for each in types if each != "null"]) == 1, node


def test_numbers_have_64_bits():
    for node in nodes([SCHEMAS, [operation.get("parameters") for _, _, operation in OPERATIONS]]):
        if node.get("type") in ("number", ["number", "null"]):
            assert node.get("format") == "double", node
        if node.get("type") == "integer":
            assert node.get("format") == "int64", node


def test_requests_are_closed_and_responses_are_open():
    closed = {name for name, schema in SCHEMAS.items() if not schema.get("additionalProperties", True)}
    # /columns takes any table, so its members are the caller's own.
    assert closed == {name for name in SCHEMAS if name.endswith("Request")} - {"ColumnsRequest"} | {"Model"}


def test_the_docs_need_nothing_from_outside_and_work_under_a_prefix():
    with running_server(env={"ROCSERVE_ROOT_PATH": "/tools/roc/"}) as server:
        page = get(server, "/docs").text
        links = re.findall(r"""(?:src=|href=|url: )["']([^"']+)""", page)
        assert len(links) == 4
        assert "://" not in page
        for link in links:
            assert link.startswith("/tools/roc/")
            assert get(server, link.removeprefix("/tools/roc")).status_code == 200
        assert get(server, "/openapi.json").json()["servers"] == [{"url": "/tools/roc"}]
        assert get(server, "/").headers["content-type"].startswith("text/html")
        assert area(post(server)) == SMALL_AREA
