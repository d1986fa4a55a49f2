"""Runs the command in this process, which spares each test the imports."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest.mock import patch

import pytest

from rocserve.cli.evaluate import evaluate


@dataclass(frozen=True)
class Run:
    status: int
    out: str
    err: str


def run(name, *arguments, stdin=b"", encoding="utf-8"):
    out, err = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True), io.StringIO()
    with (
        redirect_stdout(out),
        redirect_stderr(err),
        patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin))),
        pytest.raises(SystemExit) as stop,
    ):
        sys.exit(evaluate(name, list(map(str, arguments))))  # argparse exits by itself.
    return Run(stop.value.code, out.buffer.getvalue().decode(encoding), err.getvalue())
