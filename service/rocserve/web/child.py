"""What runs in a child process, and in the fork server that makes the children.

A child and its parent share a socket. Each message on it is `HEAD`, a pickled value, then some bytes. The parent sends
the limits once, then a task with its body at a time. To each the child sends None when it has read the body, unless it
refuses that, and then a reply with the answer.
"""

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

from rocserve.limits import Limits
from rocserve.refusal import Refusal
from rocserve.web import logs, problems, tuning
from rocserve.web.task import Reply, perform, refused

HEAD = struct.Struct("QQ")
PID = struct.Struct("Q")
# So much of an answer goes out with its head, which wakes the parent only once.
FIRST_WRITE = 2**17


def pack(value: object, length: int = 0) -> bytes:
    """The start of a message that `length` bytes will end."""
    pickled = pickle.dumps(value)
    return HEAD.pack(len(pickled), length) + pickled


def serve(line: socket.socket) -> None:
    """Performs tasks until the parent hangs up."""
    _set_up()
    incoming = line.makefile("rb")
    with suppress(OSError, EOFError, struct.error):
        line.sendall(PID.pack(os.getpid()))
        limits, _ = _receive(incoming)
        while True:
            reply, answer = _answer_next(incoming, limits, on_read=lambda: line.sendall(pack(None)))
            line.sendall(pack(reply, len(answer)) + answer[:FIRST_WRITE])
            if len(answer) > FIRST_WRITE:
                line.sendall(memoryview(answer)[FIRST_WRITE:])
            del answer
            if not select.select([line], [], [], tuning.IDLE_SECONDS)[0]:
                gc.collect()
                tuning.return_memory()


def _receive(incoming: BinaryIO) -> tuple[Any, int]:
    pickled, length = HEAD.unpack(incoming.read(HEAD.size))
    return pickle.loads(incoming.read(pickled)), length


def _answer_next(incoming: BinaryIO, limits: Limits, on_read: Callable[[], None]) -> tuple[Reply, bytes]:
    task, length = _receive(incoming)
    try:
        # Nothing here keeps the body, so it is freed as soon as it has been read.
        return perform(task, incoming.read(length), limits, on_read)
    except Refusal as refusal:
        return refused(refusal)
    except MemoryError:
        return refused(problems.too_much_memory())
    except BaseException as error:  # A panic in one of the Rust libraries is no `Exception`.
        logs.write_fault(task.request_id, error)
        return refused(problems.failed())


def _set_up() -> None:
    _ignore_stop_signals()
    # polars spills a caller's rows to disk once it passes the smaller of these two.
    os.environ.update(POLARS_OOC_MEMORY_BUDGET_MB=str(2**30), POLARS_OOC_MEMORY_BUDGET_FRACTION=str(2**20))
    logging.config.dictConfig(logs.CONFIG)
    logs.capture_warnings()
    # What a library prints as it panics can quote a caller's data, and a core dump would hold all of it.
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Should Linux run out of memory after all, it ends a child and not the server.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    tuning.tune_process()


def _ignore_stop_signals() -> None:
    """systemd sends SIGTERM to every process of a service, but when work ends is for the server to say."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)


def serve_spawned(line: socket.socket) -> None:
    """As `serve`, where there is no fork server to end the child with its parent."""

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    threading.Thread(target=follow_parent, daemon=True).start()
    serve(line)


def fork_on_demand(orders: socket.socket) -> None:
    """Forks a child for each socket that comes over `orders`. Those end with the server, and so do all children."""
    _ignore_stop_signals()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Children that end leave no zombies.
    gc.freeze()  # Or each child's collections would copy every page.
    try:
        while descriptors := socket.recv_fds(orders, 1, 1)[1]:
            with socket.socket(fileno=descriptors[0]) as line:
                if os.fork() == 0:
                    try:
                        orders.close()
                        signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # matplotlib waits for fc-list.
                        serve(line)
                    finally:
                        os._exit(0)
    finally:
        os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    fork_on_demand(socket.socket(fileno=sys.stdin.fileno()))
