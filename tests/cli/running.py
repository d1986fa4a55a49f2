"""Runs the command in this process, which spares each test the imports."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest.mock import patch

from rocserve.cli.evaluate import evaluate


@dataclass(frozen=True)
class Run:
    status: int
    out: str
    err: str


def run(name, *arguments, stdin=b"", encoding="utf-8"):
    out, err = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err), patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin))):
        try:
            status = evaluate(name, [str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
    return Run(status, out.buffer.getvalue().decode(encoding), err.getvalue())
