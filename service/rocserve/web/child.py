"""The code that runs in a child process, and in the fork server that creates the children.

A child and its parent share a socket. Each message on it is `HEADER`, a pickled value and a body, which may be empty.
The child sends its process id, and the parent the limits. Then the parent sends one `Task` at a time with its request
body. The child reports its `Progress`, and then sends an `Outcome` with the response body.
"""

import builtins
import gc
import logging.config
import multiprocessing
import os
import pickle
import select
import signal
import socket
import struct
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from rocserve.errors import RequestError
from rocserve.limits import Limits
from rocserve.web import logs, problems, tuning
from rocserve.web.task import Outcome, Progress, error_response, run_task

HEADER = struct.Struct("QQ")
# This much of a response is written together with its header, so that a small one wakes the parent only once.
FIRST_WRITE = 2**17


def pack(value: object, length: int = 0) -> bytes:
    """The header and value of a message whose body has `length` bytes."""
    pickled = pickle.dumps(value)
    return HEADER.pack(len(pickled), length) + pickled


def serve(channel: socket.socket) -> None:
    """Runs tasks until the parent closes the socket."""
    _set_up()
    incoming = channel.makefile("rb")
    with suppress(OSError, EOFError, struct.error):
        channel.sendall(pack(os.getpid()))
        limits, _ = _receive(incoming)
        _report_imports(lambda progress: channel.sendall(pack(progress)))
        while True:
            outcome, content = _run_next(incoming, limits, lambda: channel.sendall(pack(Progress.BODY_PARSED)))
            channel.sendall(pack(outcome, len(content)) + content[:FIRST_WRITE])
            if len(content) > FIRST_WRITE:
                channel.sendall(memoryview(content)[FIRST_WRITE:])
            del content
            if not select.select([channel], [], [], tuning.IDLE_SECONDS)[0]:
                gc.collect()
                tuning.return_memory()


def _receive(incoming: BinaryIO) -> tuple[Any, int]:
    pickled, length = HEADER.unpack(incoming.read(HEADER.size))
    return pickle.loads(incoming.read(pickled)), length


def _run_next(incoming: BinaryIO, limits: Limits, on_parsed: Callable[[], None]) -> tuple[Outcome, bytes]:
    task, length = _receive(incoming)
    try:
        # Nothing here keeps the body, so it is freed as soon as it has been parsed.
        return run_task(task, incoming.read(length), limits, on_parsed)
    except RequestError as error:
        return error_response(error)
    except MemoryError as error:
        return error_response(problems.too_much_memory(), error)
    except BaseException as error:  # A panic in a Rust library is not an `Exception`.
        logs.write_fault(task.request_id, error)
        return error_response(problems.failed(), error)


def _report_imports(report: Callable[[Progress], None]) -> None:
    """Reports the start and end of each new import, so that its CPU time is not charged to the request."""
    original = builtins.__import__

    def reporting_import(name: str, *arguments: Any, **keywords: Any) -> Any:
        if name in sys.modules or threading.current_thread() is not threading.main_thread():
            return original(name, *arguments, **keywords)
        builtins.__import__ = original  # Nested imports are part of this one.
        report(Progress.IMPORT_STARTED)
        try:
            return original(name, *arguments, **keywords)
        finally:
            builtins.__import__ = reporting_import
            report(Progress.IMPORT_FINISHED)

    builtins.__import__ = reporting_import


def _set_up() -> None:
    _ignore_stop_signals()
    # polars would spill a caller's rows to disk once its memory passes the smaller of these two budgets.
    os.environ.update(POLARS_OOC_MEMORY_BUDGET_MB=str(2**30), POLARS_OOC_MEMORY_BUDGET_FRACTION=str(2**20))
    logging.config.dictConfig(logs.CONFIG)
    logs.capture_warnings()
    # A library's panic message can quote a caller's data, and a core dump would hold all of it.
    with open(os.devnull, "w") as devnull:
        os.dup2(devnull.fileno(), 2)
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # If memory runs out despite the budget, Linux kills a child first, unless it kills the whole container.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    tuning.tune_process()


def _ignore_stop_signals() -> None:
    """systemd sends SIGTERM to every process of a service, but only the worker decides when to stop a task."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)


def serve_spawned(channel: socket.socket) -> None:
    """Runs `serve` on a platform without a fork server, where the child itself must exit when its parent does."""

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    threading.Thread(target=exit_with_parent, daemon=True).start()
    serve(channel)


def fork_on_demand(control: socket.socket) -> None:
    """Forks a child for each socket received on `control`. When the worker closes that, kills all the children."""
    _ignore_stop_signals()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Children that exit leave no zombie processes.
    gc.freeze()  # Otherwise garbage collection in each child would copy every shared page.
    try:
        while descriptors := socket.recv_fds(control, 1, 1)[1]:
            with socket.socket(fileno=descriptors[0]) as channel:
                if os.fork() == 0:
                    try:
                        control.close()
                        signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # matplotlib waits for fc-list.
                        serve(channel)
                    finally:
                        os._exit(0)
    finally:
        os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    fork_on_demand(socket.socket(fileno=sys.stdin.fileno()))
