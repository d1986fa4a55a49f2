import http.client
import json
import subprocess
from contextlib import ExitStack, closing

import httpx
import pytest
from pydantic import TypeAdapter

from rocserve.schemas.statuses import Problem
from tests.deploy.calls import ROOT, ROWS, check_installation, free_port
from tests.deploy.gateway import KEY, OTHER_KEY, nginx_command, running_gateway
from tests.docs.sections import code_blocks
from tests.server import wait_until
from tests.web.wire import chunk

pytestmark = pytest.mark.system("nginx")

JSON = {"Content-Type": "application/json"}
BODY_LIMIT = 64 * 2**20


def problem_in(response):
    assert response.headers["Content-Type"] == "application/problem+json"
    assert response.headers["X-Request-ID"]
    problem = TypeAdapter(Problem).validate_json(response.content)
    assert problem["status"] == response.status_code
    assert problem["detail"] == problem["errors"][0]["message"] != ""
    return problem["status"], problem["code"]


def requests_seen(replicas, request_id):
    return [line for replica in replicas for line in replica.events("request") if line["request_id"] == request_id]


def test_the_api_the_docs_and_the_page_work_under_the_prefix(gateway):
    with gateway.client() as client:
        check_installation(client)
        assert client.get("openapi.json").json()["servers"] == [{"url": "/rocserve"}]
        assert client.get(f"{gateway.origin}/rocserve").headers["Location"] == "/rocserve/"


def test_both_replicas_get_requests(gateway, ports):
    with gateway.client() as client:
        for _ in range(4):
            client.post("curves/roc", json=ROWS).raise_for_status()
    wait_until(lambda: len(gateway.calls()) == 4)
    assert {call["replicas"] for call in gateway.calls()} == {f"127.0.0.1:{port}" for port in ports}


def test_the_services_own_refusal_comes_through(gateway):
    with gateway.client() as client:
        refused = client.post("curves/roc", json=ROWS | {"scores": [1]})
    assert problem_in(refused) == (422, "invalid_request")


@pytest.mark.parametrize(
    "credentials",
    [{}, {"headers": {"X-API-Key": KEY[:-1]}}, {"headers": {"X-API-Key": "default"}}, {"auth": ("tests", "")}],
    ids=["none", "wrong", "a word of nginx's", "the holder's name"],
)
def test_nothing_reaches_a_replica_without_a_key(gateway, credentials):
    for method, path in [("POST", "curves/roc"), ("GET", ""), ("GET", "docs"), ("GET", "health/live")]:
        refused = httpx.request(method, gateway.url + path, json=ROWS, **credentials)
        assert problem_in(refused) == (401, "unauthorized")
        assert refused.headers["WWW-Authenticate"].startswith("Basic ")
    wait_until(lambda: len(gateway.calls()) == 4)
    assert {call["replicas"] for call in gateway.calls()} == {""}


def test_letter_case_in_a_key_is_ignored(gateway):
    with gateway.client(KEY.upper()) as client:
        assert client.get("health/live").status_code == 200


def test_the_key_may_be_the_user_name(gateway):
    assert httpx.post(gateway.url + "curves/roc", json=ROWS, auth=(KEY, "")).status_code == 200


@pytest.mark.parametrize(("keys", "offered"), [("", KEY), ('"" anyone;', ""), ("changeme anyone;", "changeme")])
def test_an_empty_file_or_an_empty_or_short_key_opens_nothing(ports, tmp_path, keys, offered):
    with running_gateway(tmp_path, ports, keys) as gateway, gateway.client(offered) as client:
        assert client.get("health/live").status_code == 401


def test_the_manuals_command_makes_a_key_that_opens(ports, tmp_path):
    (script,) = code_blocks(ROOT / "docs/deployment.md", "Keys")
    (tmp_path / "deploy/nginx").mkdir(parents=True)
    key = subprocess.check_output(["sh", "-ec", script + 'printf %s "$KEY"'], cwd=tmp_path, text=True)
    keys = (tmp_path / "deploy/nginx/api-keys.conf").read_text()
    with running_gateway(tmp_path, ports, keys) as gateway, gateway.client(key) as client:
        assert client.get("health/ready").status_code == 200


def test_no_key_is_shipped_and_nginx_does_not_start_without_one(tmp_path):
    assert subprocess.check_output(["git", "ls-files", "*api-keys*"], cwd=ROOT) == b""
    command = nginx_command(tmp_path, free_port(), [free_port(), free_port()], keys=None)
    ended = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert ended.returncode == 1
    assert "api-keys.conf" in ended.stderr


def test_the_gateways_own_errors_are_problems(gateway):
    with gateway.client() as client:
        for path in (f"{gateway.origin}/curves/roc", f"{gateway.origin}/problem/401", "metrics"):
            assert problem_in(client.get(path)) == (404, "not_found")
        assert problem_in(client.get("docs", headers={"Cookie": "x" * 20_000})) == (400, "bad_request")
        assert problem_in(client.get("docs?" + "x" * 20_000)) == (400, "bad_request")
        assert problem_in(client.request("TRACE", "docs")) == (400, "bad_request")


def test_with_no_replica_up_the_answer_is_503_and_the_log_says_so_without_the_query(tmp_path):
    with running_gateway(tmp_path, [free_port(), free_port()]) as gateway, gateway.client() as client:
        refused = client.post("curves/roc?positive_label=secret-label", json=ROWS)
        (call,) = wait_until(gateway.calls)
    assert call["replica_statuses"] == "502, 502"
    assert "secret-label" not in gateway.log()
    assert problem_in(refused) == (503, "unavailable")
    assert int(refused.headers["Retry-After"]) > 0


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_at_the_limit_passes_without_touching_a_file_and_one_over_it_is_refused(gateway, chunked):
    def post(size):
        body = json.dumps(ROWS).encode().ljust(size)
        pieces = (body[start : start + 4096] for start in range(0, size, 4096))
        return client.post("curves/roc", content=pieces if chunked else body, headers=JSON)

    # nginx unlinks a spool file as soon as it makes it, but the folder's time shows that.
    spool = gateway.folder / "body"
    changed = spool.stat().st_mtime_ns
    with gateway.client() as client:
        assert post(BODY_LIMIT).json()["auc"]["value"] == pytest.approx(8 / 9)
        assert problem_in(post(BODY_LIMIT + 1)) == (413, "limit_exceeded")
    assert spool.stat().st_mtime_ns == changed


def test_a_finely_chunked_body_touches_no_file(gateway):
    # Each space takes six bytes, so together they are more than any buffer that the limit of 64 MiB would suggest.
    spaces, rows = b"1\r\n \r\n" * 15_000_000, json.dumps(ROWS).encode()
    spool = gateway.folder / "body"
    changed = spool.stat().st_mtime_ns
    with closing(http.client.HTTPConnection(gateway.origin.removeprefix("http://"))) as connection:
        headers = JSON | {"X-API-Key": KEY, "Transfer-Encoding": "chunked"}
        connection.request("POST", "/rocserve/curves/roc", [spaces, chunk(rows), chunk(b"")], headers)
        assert json.load(connection.getresponse())["auc"]["value"] == pytest.approx(8 / 9)
    assert spool.stat().st_mtime_ns == changed


def test_a_chunked_body_needs_the_key_too_and_keeps_its_query(gateway):
    table = {"content": [b"y,score\n1,2\n0,1\n"], "headers": {"Content-Type": "text/csv"}}
    with gateway.client() as client, gateway.client(None) as stranger:
        assert client.post("curves/roc?labels=y", **table).json()["auc"]["value"] == 1
        assert stranger.post("curves/roc?labels=y", **table).status_code == 401
        assert stranger.post("chunked/curves/roc?labels=y", **table).status_code == 404
        assert client.request("GET", "metrics", **table).status_code == 404


def test_a_large_answer_to_a_slow_reader_touches_no_file(gateway):
    rows = 300_000
    request = {"labels": [0, 1] * (rows // 2), "scores": [row / 7 for row in range(rows)], "max_points": rows + 1}
    spool = gateway.folder / "proxy"
    changed = spool.stat().st_mtime_ns
    with gateway.client() as client:
        answer = client.post("curves/roc", json=request, headers={"Accept-Encoding": "identity"})
    assert len(answer.json()["curve"]["fpr"]) == rows + 1
    assert spool.stat().st_mtime_ns == changed


def test_a_caller_past_its_rate_is_refused_and_another_is_not(gateway):
    with gateway.client() as client, gateway.client(OTHER_KEY) as other:
        answers = (client.get("health/live") for _ in range(5000))
        served, refused = next((count, answer) for count, answer in enumerate(answers) if answer.is_error)
        assert other.get("health/live").status_code == 200
    assert served >= 100
    assert problem_in(refused) == (429, "rate_limited")
    assert refused.headers["Retry-After"] == "1"


@pytest.mark.parametrize(("size", "most"), [(1_000_000, 16), (999_999, 32)])
def test_only_so_many_bodies_are_held_at_once_and_anothers_small_one_still_passes(gateway, size, most):
    def begin_upload():
        connection = uploads.enter_context(closing(http.client.HTTPConnection(gateway.origin.removeprefix("http://"))))
        headers = JSON | {"X-API-Key": KEY, "Content-Length": str(size), "Expect": "100-continue"}
        connection.request("POST", "/rocserve/curves/roc", headers=headers)
        return int(connection.sock.recv(4096).split()[1])

    with ExitStack() as uploads, gateway.client(OTHER_KEY) as client:
        assert [begin_upload() for _ in range(most + 1)] == [100] * most + [429]
        assert client.post("curves/roc", json=ROWS).status_code == 200


@pytest.mark.parametrize(("sent", "kept"), [("job-17", True), ("", False), ('a "b"', False)])
def test_one_request_id_is_in_the_answer_and_in_both_logs(gateway, replicas, sent, kept):
    with gateway.client() as client:
        answer = client.post("curves/roc", json=ROWS, headers={"X-Request-ID": sent})
    (request_id,) = answer.headers.get_list("X-Request-ID")
    assert (request_id == sent) == kept
    (call,) = wait_until(gateway.calls)
    assert (call["request_id"], call["caller"], call["status"]) == (request_id, "tests", 200)
    assert wait_until(lambda: requests_seen(replicas, request_id))


def test_no_log_holds_a_key_or_a_payload(gateway, replicas):
    table = "label,score\nsecret-label,0.987654321\nother,0.1\n"
    query = "curves/roc?positive_label=secret-label"
    with gateway.client() as client, gateway.client(None) as browser:
        statuses = [
            client.post(query, content=table, headers={"Content-Type": "text/csv"}).status_code,
            client.post("curves/roc", json={"labels": ["secret-label"], "scores": [0.987654321]}).status_code,
            browser.get("docs", auth=(KEY, "")).status_code,
            browser.get("docs", auth=(KEY[:-1], "")).status_code,
        ]
    assert statuses == [200, 422, 200, 401]
    wait_until(lambda: len(gateway.calls()) == 4)
    for log in (gateway.log(), *(replica.log() for replica in replicas)):
        assert [secret for secret in (KEY[:-1], "secret-label", "987654321") if secret in log] == []
