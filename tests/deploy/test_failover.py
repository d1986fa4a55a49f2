import json
import secrets
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.deploy.calls import ROWS
from tests.deploy.gateway import running_gateway, running_replica
from tests.server import wait_until

pytestmark = pytest.mark.system("nginx")

# Each caller repeats the six rows so many times: from one packet to 3 MB.
REPEATS = [1, 1, 1000, 1000, 60_000, 60_000]
MOST_REQUESTS = 3000


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL], ids=lambda stop: stop.name)
def test_stopping_a_replica_under_load_loses_no_request(replicas, tmp_path, stop):
    keys = [secrets.token_hex(32) for _ in REPEATS]
    answers, done = [], threading.Event()

    def call_until_done(key, repeats):
        body = json.dumps({name: column * repeats for name, column in ROWS.items()})
        with gateway.client(key) as client:
            for _ in range(MOST_REQUESTS):
                answers.append(client.post("curves/roc", content=body, headers={"Content-Type": "application/json"}))
                if done.is_set():
                    return
                time.sleep(0.02)  # Stays under the gateway's rate limit.

    with (
        running_replica(ROCSERVE_DRAIN_SECONDS=1) as doomed,
        running_gateway(
            tmp_path, [doomed.address[1], replicas[0].address[1]], "".join(f"{key} {key[:6]};" for key in keys)
        ) as gateway,
        ThreadPoolExecutor(len(keys)) as pool,
    ):
        callers = [pool.submit(call_until_done, *caller) for caller in zip(keys, REPEATS, strict=True)]
        try:
            wait_until(lambda: len(doomed.events("request")) >= 100)
            doomed.process.send_signal(stop)
            doomed.process.wait(60)
            answered = len(answers)
            wait_until(lambda: len(answers) >= answered + 100)
        finally:
            done.set()
        for caller in callers:
            caller.result()

    assert {answer.status_code for answer in answers} == {200}
    assert {round(answer.json()["auc"]["value"] * 9, 9) for answer in answers} == {8}
    assert any("," in call["replicas"] for call in gateway.calls()), "no request was sent a second time"
