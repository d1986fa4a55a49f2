"""A spinner that shows the command's current step in a terminal, if the work takes long."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

QUIET_SECONDS = 0.7
_FRAME_SECONDS = 0.1


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Yields a function that sets the name of the current step. The spinner is cleared at the end."""
    steps = ["Starting"]
    if not sys.stderr.isatty():
        yield steps.append
        return
    done = threading.Event()
    display = threading.Thread(target=_show, args=(steps, done), daemon=True)
    display.start()
    try:
        yield steps.append
    finally:
        done.set()
        display.join()


def _show(steps: list[str], done: threading.Event) -> None:
    if done.wait(QUIET_SECONDS):
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as line:
        task = line.add_task(steps[-1], total=None)
        while not done.wait(_FRAME_SECONDS):
            line.update(task, description=steps[-1])
