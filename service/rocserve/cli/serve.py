"""`rocserve` without a subcommand, which starts the server."""

import argparse
from collections.abc import Sequence

from pydantic import ValidationError

from rocserve.settings import Settings
from rocserve.version import __version__

FLAGS = ("host", "port", "workers")
_PURPOSE = "Evaluate classifiers. Give a command to evaluate files, or none to start the HTTP server."
_EXAMPLE = "rocserve roc predictions.csv labels=fraud scores=p"


class _ServerParser(argparse.ArgumentParser):
    def format_help(self) -> str:
        from rocserve.endpoints.registry import ENDPOINTS

        commands = "\n".join(f"  {endpoint.name:<13} {endpoint.description}" for endpoint in ENDPOINTS)
        self.description = f"{_PURPOSE}\n\nexample:\n  {_EXAMPLE}\n\ncommands, each with its own --help:\n{commands}"
        return super().format_help()


def serve_from(arguments: Sequence[str]) -> None:
    parser = _ServerParser(
        prog="rocserve",
        usage="%(prog)s COMMAND [FILE ...] [NAME=VALUE ...]\n       %(prog)s [--host HOST] [--port PORT] [--workers N]",
        epilog=_variables(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"rocserve {__version__}")
    for name in FLAGS:
        field = Settings.model_fields[name]
        parser.add_argument(f"--{name}", default=argparse.SUPPRESS, help=f"{field.description} [{field.default}]")
    flags = vars(parser.parse_args(arguments))
    try:
        settings = Settings(**flags)
    except ValidationError as error:
        names = {name: f"--{name}" if name in flags else _variable(name) for name in Settings.model_fields}
        parser.error("; ".join(f"{names[str(fault['loc'][0])]}: {fault['msg']}" for fault in error.errors()))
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
