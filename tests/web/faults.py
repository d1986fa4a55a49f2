"""A real server whose work misbehaves on request, in ways that do not depend on what any endpoint happens to cost.

The request's id says how: `hold:60:1.5` takes 60 MiB for 1.5 seconds once the body has been read, and `early-hold:60:1`
before that. Every process of the server loads this file as its `sitecustomize`.
"""

import importlib
import logging
import os
import shutil
import signal
import time
import warnings
from contextlib import contextmanager
from pathlib import Path


class Panic(BaseException):
    """As those of the Rust libraries, which are no `Exception`."""


def spin(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass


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
        case ["spin", seconds]:
            spin(float(seconds))
        case ["import", seconds]:
            Path(__file__).with_name("slow.py").write_text(f"import sitecustomize; sitecustomize.spin({seconds})")
            importlib.invalidate_caches()
            import slow  # noqa: F401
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

    run_task = task.run_task

    def run_badly(order, body, limits, on_parsed=bool):
        if order.request_id.startswith("early-"):
            misbehave(order.request_id.removeprefix("early-"), body)
        return run_task(order, body, limits, lambda: (on_parsed(), misbehave(order.request_id, body)))

    task.run_task = run_badly


@contextmanager
def faulty_server(folder, *arguments, **settings):
    from tests.server import running_server

    shutil.copy(__file__, folder / "sitecustomize.py")
    env = {f"ROCSERVE_{name.upper()}": value for name, value in settings.items()}
    with running_server(*arguments, env=env | {"PYTHONPATH": folder, "OPENBLAS_NUM_THREADS": 1}) as server:
        yield server


if __name__ == "sitecustomize":
    install()
