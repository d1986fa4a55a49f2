"""The `rocserve` command."""

import argparse
import os
from importlib.metadata import version

from pydantic import ValidationError

from rocserve.settings import Settings

FLAGS = ("host", "port", "workers")


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="rocserve",
        description="Evaluate classifiers over HTTP.",
        epilog=_variables(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"rocserve {version('rocserve')}")
    for name in FLAGS:
        field = Settings.model_fields[name]
        parser.add_argument(f"--{name}", default=argparse.SUPPRESS, help=f"{field.description} [{field.default}]")
    flags = vars(parser.parse_args())
    try:
        settings = Settings(**flags)
    except ValidationError as error:
        names = {name: f"--{name}" if name in flags else _variable(name) for name in Settings.model_fields}
        parser.error("; ".join(f"{names[str(fault['loc'][0])]}: {fault['msg']}" for fault in error.errors()))
    # BLAS threads spin after each dot product, on cores that other requests need. numpy reads this as it loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from rocserve.web.serving import serve

    serve(settings)


def _variable(name: str) -> str:
    return f"ROCSERVE_{name.upper()}"


def _variables() -> str:
    lines = (
        f"  {_variable(name)}={'' if field.default is None else field.default}\n      {field.description}"
        for name, field in Settings.model_fields.items()
    )
    return "\n".join(["environment variables, with their defaults:", *lines])
