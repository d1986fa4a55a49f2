"""The `--poll` option, which repeats a sequential comparison until it has a verdict."""

import gc
import time
from collections.abc import Callable

from rocserve.cli import gate
from rocserve.cli.arguments import Command
from rocserve.errors import InputError
from rocserve.formats.query import parse_query


def poll(command: Command, look: Callable[[], gate.Evaluated], log: Callable[[str], None]) -> gate.Evaluated:
    """The first result that passes or fails, or else the last one before the deadline.

    Errors are retried too, because a canary starts with no rows and its source may restart.
    """
    if parse_query(command.endpoint.request, command.query).options.get("sequential") is not True:
        raise InputError("--poll: Repeated looks at an ordinary interval give false verdicts. Add sequential=true.")
    deadline, most_rows = time.monotonic() + command.deadline, 0
    while True:
        is_last = time.monotonic() >= deadline
        try:
            response, rendered = look()
        except (InputError, OSError) as error:
            if is_last:
                raise
            log(f"No verdict yet. {error}")
        else:
            if (rows := response["data"]["rows"]) < most_rows:
                raise InputError(
                    f"--poll: The rows fell from {most_rows:,} to {rows:,}. A sequential test needs all rows so far: "
                    "use no sliding window, and no counter that resets."
                )
            if is_last or gate.exit_status(response, command.require) in (gate.PASSED, gate.FAILED):
                return response, rendered
            most_rows = rows
            log(f"{rows:,} rows: {response['verdict']}.")
        gc.collect()  # The command turns automatic collection off, and polling can last for hours.
        time.sleep(max(0, min(command.poll, deadline - time.monotonic())))
