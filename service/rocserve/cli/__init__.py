"""The `rocserve` command. With an endpoint's name it evaluates files, and without one it starts the server."""

import gc
import os
import sys


def main() -> None:
    # BLAS threads busy-wait after each dot product, on cores that other work needs. numpy reads this on import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Looking for pydantic's plugins reads every installed package's metadata, and a plugin could log payloads.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    arguments = sys.argv[1:]
    # Each mode imports only what it needs, because imports take most of the time for a small file.
    if arguments and not arguments[0].startswith("-"):
        # A request's rows are in no reference cycle, so automatic garbage collection would only cost time.
        gc.disable()
        from rocserve.cli.evaluate import evaluate

        status = evaluate(arguments[0], arguments[1:])
        gc.freeze()  # Python collects once more as it exits.
        sys.exit(status)
    from rocserve.cli.serve import serve_from

    serve_from(arguments)
