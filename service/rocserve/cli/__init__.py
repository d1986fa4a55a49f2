"""The `rocserve` command. With an endpoint's name it evaluates files, and without one it starts the server."""

import atexit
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
    if not arguments or arguments[0].startswith("-"):
        from rocserve.cli.serve import serve_from

        return serve_from(arguments)
    # A request's rows are in no reference cycle, so automatic garbage collection would only cost time.
    gc.disable()
    status = None

    @atexit.register
    def skip_teardown() -> None:
        """Registered first, so it runs after the libraries' handlers. Python would go on to free every module."""
        if status is not None:
            os._exit(status)

    from rocserve.cli.evaluate import evaluate

    status = evaluate(arguments[0], arguments[1:])
    sys.exit(status)
