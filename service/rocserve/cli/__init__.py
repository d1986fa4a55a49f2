"""The `rocserve` command. With an endpoint's name it evaluates files, and without one it starts the server."""

import os
import sys


def main() -> None:
    # BLAS threads busy-wait after each dot product, on cores that other work needs. numpy reads this on import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    arguments = sys.argv[1:]
    # Each mode imports only what it needs, because imports take most of the time for a small file.
    if arguments and not arguments[0].startswith("-"):
        from rocserve.cli.evaluate import evaluate

        sys.exit(evaluate(arguments[0], arguments[1:]))
    from rocserve.cli.serve import serve_from

    serve_from(arguments)
