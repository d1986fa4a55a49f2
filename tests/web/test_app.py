"""`create_app` gives an ordinary FastAPI application."""

import sys

import pytest
from fastapi import FastAPI
from fastapi.routing import APIRoute
from fastapi.testclient import TestClient

from rocserve.endpoints.registry import ENDPOINTS
from rocserve.settings import Settings
from rocserve.web import children
from rocserve.web.app import create_app
from rocserve.web.evaluation import is_cheap
from rocserve.web.task import Task
from tests.server import running_server
from tests.web.wire import JSON, SMALL, SMALL_AREA, area, assert_problem, get, post

TABLE = {"content": "label,score\n1,.9\n0,.6\n1,.4\n0,.1\n", "headers": {"content-type": "text/csv"}}


def check(client, prefix=""):
    assert area(client.post(f"{prefix}/curves/roc", content=SMALL, headers=JSON)) == SMALL_AREA
    assert area(client.post(f"{prefix}/curves/roc", **TABLE)) == SMALL_AREA
    assert area(client.post(f"{prefix}/curves/roc", content=iter([SMALL, b" " * 10**6]), headers=JSON)) == SMALL_AREA
    assert_problem(client.post(f"{prefix}/curves/roc?labels=y", **TABLE), 422, "invalid_request")
    assert_problem(client.get(f"{prefix}/nowhere"), 404, "not_found")
    assert client.get(f"{prefix}/health/ready").status_code == 200
    assert 'route="/curves/roc",status="200"} 3' in client.get(f"{prefix}/metrics").text


def test_its_routes_are_the_endpoints():
    app = create_app()
    assert isinstance(app, FastAPI)
    posts = {route.path for route in app.routes if isinstance(route, APIRoute) and route.methods == {"POST"}}
    assert posts == {endpoint.path for endpoint in ENDPOINTS}


@pytest.mark.parametrize("can_fork", {children.CAN_FORK, False})
def test_under_a_test_client(monkeypatch, can_fork):
    monkeypatch.setattr(children, "CAN_FORK", can_fork)
    with TestClient(create_app()) as client:
        check(client)


def test_mounted_in_another_application_with_no_lifespan_and_a_new_loop_for_each_request():
    outer = FastAPI()
    outer.mount("/evaluate", create_app(Settings(log_requests=False)))
    check(TestClient(outer), "/evaluate")


@pytest.mark.parametrize("options", [["--http", "h11", "--loop", "asyncio"], []], ids=["h11", "default"])
def test_on_plain_uvicorn(options):
    command = (sys.executable, "-m", "uvicorn", "--factory", "rocserve.web.app:create_app", "--port", "0", *options)
    with running_server(command=command) as server:
        assert area(post(server)) == area(post(server, SMALL.ljust(10**6))) == SMALL_AREA
        assert get(server, "/health/ready").status_code == 200


@pytest.mark.parametrize(
    ("body", "head", "cheap"),
    [
        (SMALL, {}, True),
        (b' {"labels":["a","b"],"scores":[1,2],"positive_label":"a","max_points":0}', {}, True),
        (SMALL[:-1] + b', "bootstrap": 1000000}', {}, False),
        (SMALL[:-1] + b', "bootstra\\u0070": 1000000}', {}, False),
        (SMALL[:-1] + b', "an_option_of_the_future": 1}', {}, False),
        (SMALL[:-1] + b', "min_weights": 1}', {}, False),
        (b'[{"labels": 1, "scores": 1}]', {}, False),
        (SMALL.decode().encode("utf-16-le"), {}, False),
        (SMALL, {"path": "/an/endpoint/of/the/future"}, False),
        (SMALL, {"query_string": b"bootstrap=1000000"}, False),
        (SMALL, {"content_type": "text/csv"}, False),
        (SMALL, {"content_encoding": "gzip"}, False),
        (SMALL, {"media_type": "image/png"}, False),
    ],
)
def test_only_what_is_known_to_be_cheap_stays_on_the_event_loop(body, head, cheap):
    task = Task("id", "/curves/roc", b"", "application/json", "", "application/json", "")
    assert is_cheap(task._replace(**head), body) == cheap
