"""A real server whose work misbehaves on request, in ways that do not depend on what any endpoint happens to cost.

The request's id says how: `hold:60:1.5` takes 60 MiB for 1.5 seconds once the body has been read, and `early-hold:60:1`
before that. Every process of the server loads this file as its `sitecustomize`.
"""

import logging
import os
import shutil
import signal
import time
import warnings
from contextlib import contextmanager


class Panic(BaseException):
    """As those of the Rust libraries, which are no `Exception`."""


def misbehave(order, body):
    match order.split(":"):
        case ["hold", mebibytes, seconds]:
            held = [b"x" * 2**20 + bytes(1) for _ in range(int(mebibytes))]
            time.sleep(float(seconds))
            del held
        case ["leak", mebibytes]:
            LEAKED.append(b"x" * (int(mebibytes) * 2**20))
        case ["spin"]:
            while True:
                pass
        case ["crash"]:
            os.write(2, body)
            os.kill(os.getpid(), signal.SIGSEGV)
        case ["raise", name]:
            warnings.warn(repr(body), stacklevel=1)
            logging.getLogger("library").warning("odd: %s", body)
            raise {"ValueError": ValueError, "Panic": Panic, "MemoryError": MemoryError}[name](body)


LEAKED = []


def install():
    from rocserve.web import task

    perform = task.perform

    def perform_badly(order, body, limits, on_read=bool):
        if order.request_id.startswith("early-"):
            misbehave(order.request_id.removeprefix("early-"), body)
        return perform(order, body, limits, lambda: (on_read(), misbehave(order.request_id, body)))

    task.perform = perform_badly


@contextmanager
def faulty_server(folder, *arguments, **settings):
    from tests.server import running_server

    shutil.copy(__file__, folder / "sitecustomize.py")
    env = {f"ROCSERVE_{name.upper()}": value for name, value in settings.items()}
    with running_server(*arguments, env=env | {"PYTHONPATH": folder, "OPENBLAS_NUM_THREADS": 1}) as server:
        yield server


if __name__ == "sitecustomize":
    install()
