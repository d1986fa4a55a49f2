"""Runs the command in this process, which spares each test the imports."""

import io
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest.mock import patch

import pytest

from rocserve.cli import main


@dataclass(frozen=True)
class Run:
    status: int
    out: str
    err: str


def run(name, *arguments, stdin=b"", encoding="utf-8"):
    out, err = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True), io.StringIO()
    argv = ["rocserve", name, *map(str, arguments)]
    with (
        redirect_stdout(out),
        redirect_stderr(err),
        patch.multiple(sys, argv=argv, stdin=io.TextIOWrapper(io.BytesIO(stdin))),
        patch.dict(os.environ),
        pytest.raises(SystemExit) as stop,
    ):
        main()
    return Run(stop.value.code, out.buffer.getvalue().decode(encoding), err.getvalue())
