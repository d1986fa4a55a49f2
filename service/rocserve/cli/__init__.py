"""The `rocserve` command: it evaluates a file if it is given an endpoint's name, and otherwise serves."""

import os
import sys


def main() -> None:
    # BLAS threads spin after each dot product, on cores that other work needs. numpy reads this as it loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    arguments = sys.argv[1:]
    # Each half imports only what it needs, which is most of the time that a small file takes.
    if arguments and not arguments[0].startswith("-"):
        from rocserve.cli.evaluate import evaluate

        sys.exit(evaluate(arguments[0], arguments[1:]))
    from rocserve.cli.serve import serve_from

    serve_from(arguments)
