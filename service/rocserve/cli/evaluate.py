"""`rocserve roc FILE NAME=VALUE...` and its siblings."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import cast

from rocserve import render
from rocserve.cli import gate
from rocserve.cli.arguments import STANDARD_INPUT, URL_SCHEMES, Command, parse
from rocserve.cli.polling import poll
from rocserve.cli.progress import progress
from rocserve.endpoints import NAMES, endpoint_named
from rocserve.errors import InputError, echo
from rocserve.library.running import as_input_errors, job_for
from rocserve.render.wording import printable

# JSON lets DEL and the C1 controls stand in a string, and a terminal may obey them.
_CONTROLS = re.compile(rb"\x7f|\xc2[\x80-\x9f]")


def evaluate(name: str, arguments: Sequence[str]) -> int:
    """Runs the command of this name, and returns the exit status."""
    if name not in NAMES:
        return _fail("rocserve", _unknown(name))
    command = parse(endpoint_named(name), arguments)
    try:
        with progress() as step, as_input_errors():
            look = partial(_evaluated, command, step)
            response, rendered = poll(command, look, partial(_log, f"rocserve {name}")) if command.poll else look()
            if name == "report":
                has_baseline = "baseline" in dict(command.query)
                status = gate.report_status(response, command.require, command.fail_on, has_baseline)
            else:
                status = gate.exit_status(response, command.require, command.fail_on)
            step("Writing")
            for path, media_type in command.outputs.items():
                render.write(path, rendered(media_type))
            printed = rendered(command.printed)
    except (InputError, OSError) as error:
        return _fail(f"rocserve {name}", str(error))
    except MemoryError:
        return _fail(f"rocserve {name}", "This machine has too little memory for that.")
    except KeyboardInterrupt:
        return gate.INTERRUPTED
    _print(printed, command.printed)
    return status


@as_input_errors()
def _evaluated(command: Command, step: Callable[[str], None]) -> gate.Evaluated:
    step("Reading")
    rows, truth = ([_source(word, command.timeout) for word in words] for words in (command.rows, command.truth))
    if command.url is not None:
        from rocserve.cli.remote import ask

        step("Waiting for the server")
        return ask(command, command.url, rows, truth)
    for_plot = not {render.SVG, render.PNG}.isdisjoint(command.outputs.values())
    job = job_for(command.endpoint, rows, truth=truth or None, query=command.query, for_plot=for_plot)
    step("Evaluating")
    return cast(gate.Judged, job.response), job.render


def _source(word: str, timeout: float) -> Path | bytes:
    if word.startswith(URL_SCHEMES):
        from rocserve.cli.remote import download

        return download(word, timeout)
    return sys.stdin.buffer.read() if word == STANDARD_INPUT else Path(os.path.expanduser(word))


def _unknown(name: str) -> str:
    if name in ("serve", "run", "start"):
        return "To serve, run `rocserve` without a command."
    if nearest := get_close_matches(name.lower(), NAMES, n=1):
        return f"There is no command {echo(name)}. Did you mean `rocserve {nearest[0]}`?"
    file = name if os.path.exists(name) or "." in name else "FILE"
    return f"Say first what to evaluate, as in `rocserve roc {file}`. The commands are: {', '.join(NAMES)}."


def _log(program: str, message: str) -> None:
    for line in message.split("\n"):
        print(f"{program}: {printable(line)}", file=sys.stderr)


def _fail(program: str, message: str) -> int:
    _log(program, message)
    return gate.NOT_EVALUATED


def _print(body: bytes, media_type: str) -> None:
    if media_type == render.JSON:
        body = _CONTROLS.sub(lambda found: b"\\u%04x" % ord(found[0].decode()), body) + b"\n"
    else:
        lines = map(printable, body.decode(errors="replace").split("\n"))
        # The other formats are for programs, which expect UTF-8.
        body = "\n".join(lines).encode(
            sys.stdout.encoding if media_type == render.TEXT else "utf-8", "backslashreplace"
        )
    try:
        sys.stdout.buffer.write(body)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would flush again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
