"""An endpoint's command line, and its help."""

import argparse
import os
import re
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn, get_args

from rocserve.endpoints.endpoint import AnyEndpoint
from rocserve.frozen import frozen
from rocserve.library.keywords import with_clock
from rocserve.library.signatures import parameters, takes_truth
from rocserve.render.wording import printable
from rocserve.schemas.fields import COLUMN_FIELDS
from rocserve.schemas.responses import AlarmKind

STANDARD_INPUT = "-"
_ARGUMENT_FILES = "@FILE reads arguments from a file: one on a line, with # for comments."
_COMMENT = re.compile(r"^\s*#.*|\s#.*")
URL_SCHEMES = ("http://", "https://")

# Each exit status, with the members of a response that can lead to it.
_STATUSES = (
    ("3  worse", "verdict"),
    ("3  worse, if a baseline is named or --require is given", "compare"),
    ("3  a target is missed", "targets"),
    ("3  an alarm stands: degraded, or missing rows or labels", "ongoing monitor"),
    ("4  inconclusive: these rows cannot tell", "verdict targets"),
    ("4  no alarm, but too little evidence: a warning says why", "ongoing"),
    ("5  no worse, but --require better was given", "verdict compare"),
)


@frozen
class Command:
    endpoint: AnyEndpoint
    rows: list[str]
    truth: list[str]
    query: list[tuple[str, str]]
    printed: str
    """The media type that goes to standard output."""
    outputs: dict[Path, str]
    url: str | None
    timeout: float
    require: str | None
    fail_on: list[str]
    poll: float
    """The seconds between looks, or 0 for a single look."""
    deadline: float


class _Parser(argparse.ArgumentParser):
    def __init__(self, endpoint: AnyEndpoint) -> None:
        super().__init__(
            f"rocserve {endpoint.name}",
            "%(prog)s [FILE ...] [NAME=VALUE ...] [@FILE ...] [options]",
            f"{endpoint.description}.\n\nexample:\n  {' '.join(_example(endpoint))}\n\n{_ARGUMENT_FILES}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        self.endpoint = endpoint

    def format_help(self) -> str:
        return "\n".join([super().format_help(), *_fields(self.endpoint), "", *_statuses(self.endpoint), ""])

    def error(self, message: str) -> NoReturn:
        super().error(printable(message))


def parse(endpoint: AnyEndpoint, arguments: Sequence[str]) -> Command:
    parser = _Parser(endpoint)
    _add_arguments(parser)
    found, unknown = parser.parse_known_intermixed_args(list(_expanded(parser, arguments)))
    if unknown:
        name = unknown[0].lstrip("-").partition("=")[0].replace("-", "_")
        hint = f" Write it as {name}=VALUE." if name in endpoint.request.model_fields else ""
        parser.error(f"There is no option {unknown[0]}.{hint}")

    rows, truth, query = _positionals(endpoint, found.words)
    truth = [*found.truth, *truth]
    if not rows and (sys.stdin is None or sys.stdin.isatty()):
        parser.error("Name a file, or pipe a table in.")
    rows = rows or [STANDARD_INPUT]
    if [*rows, *truth].count(STANDARD_INPUT) > 1:
        parser.error("Standard input can be read only once.")
    if found.poll and STANDARD_INPUT in (*rows, *truth):
        parser.error("--poll: Standard input can be read only once. Name a file or a URL.")
    if found.deadline and not found.poll:
        parser.error("--deadline: This limits --poll, which is not given.")

    offered = endpoint.suffixes
    for path in found.output:
        if path.suffix.lower() not in offered:
            parser.error(f"--output {path}: the name must end in one of {', '.join(offered)}.")
        if not path.parent.is_dir():
            parser.error(f"--output {path}: there is no folder {path.parent}.")
        if path.exists() and any(os.path.exists(source) and path.samefile(source) for source in (*rows, *truth)):
            parser.error(f"--output {path}: this would overwrite the input.")
    outputs = {path: offered[path.suffix.lower()] for path in found.output}
    printed = offered[f".{found.format}"]
    options = {name: getattr(found, name) for name in ("url", "timeout", "require", "fail_on", "poll")}
    return Command(endpoint, rows, truth, query, printed, outputs, deadline=found.deadline or 3600, **options)


def _positionals(endpoint: AnyEndpoint, words: Iterable[str]) -> tuple[list[str], list[str], list[tuple[str, str]]]:
    """The tables of rows, those named by `truth=`, and the other `NAME=VALUE` pairs."""
    rows, truth, query = [], [], []
    for word in words:
        name, equals, value = word.partition("=")
        # Spark names its folders like `day=1`.
        is_path = name not in endpoint.request.model_fields and os.path.exists(word)
        if is_path or not (equals and name.isidentifier()):
            rows.append(word)
        elif name == "truth" and takes_truth(endpoint):
            truth.append(value)
        else:
            query.append((name, with_clock(name, value)))
    return rows, truth, query


def _expanded(parser: _Parser, arguments: Iterable[str], within: tuple[Path, ...] = ()) -> Iterator[str]:
    """The arguments, with each `@FILE` replaced by those that the file holds."""
    for word in arguments:
        if not word.startswith("@") or os.path.exists(word):
            yield word
            continue
        try:
            file = Path(os.path.expanduser(word[1:]))
            lines = file.read_text("utf-8-sig").split("\n")
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else "It is not UTF-8 text"
            parser.error(f"{word}: {cause}. `@` names a file of arguments; a table is named without it.")
        if file.resolve() in within:
            parser.error(f"{word}: This file of arguments includes itself.")
        for line in filter(None, (_COMMENT.sub("", line).strip() for line in lines)):
            # An option and its value may share a line, as they do in a shell.
            yield from _expanded(parser, [re.sub(r"^(--[\w-]+)\s+", r"\1=", line)], (*within, file.resolve()))


def _add_arguments(parser: _Parser) -> None:
    add, endings = parser.add_argument, " ".join(parser.endpoint.suffixes)
    add("words", nargs="*", metavar="FILE", help="tables, folders or URLs, end to end; - or none for standard input")
    add("--format", choices=["txt", "json", "md", "csv", "prom"], default="txt", help="what to print [txt, a summary]")
    add("--json", action="store_const", dest="format", const="json", help="the same as --format json")
    add("--output", action="append", default=[], type=Path, metavar="FILE", help=f"also write: {endings}")
    if takes_truth(parser.endpoint):
        add("--truth", action="append", metavar="FILE", help="a table of labels, joined on join=COLUMN")
    add("--url", help="have the rocserve at this address do the work; a gateway's key is read from ROCSERVE_API_KEY")
    add("--timeout", type=_seconds, default=300, metavar="SECONDS", help="how long to wait for a server [300]")
    parser.set_defaults(require=None, fail_on=[], truth=[], poll=0, deadline=0)
    members = parser.endpoint.response.__annotations__
    if "verdict" in members or "compare" in members:
        default = " [non_inferior]" * ("verdict" in members)
        add("--require", choices=["non_inferior", "better"], help=f"the least verdict that passes{default}")
    if "verdict" in members:
        add("--poll", type=_seconds, metavar="SECONDS", help="read the input again at this interval, until a verdict")
        add("--deadline", type=_seconds, metavar="SECONDS", help="when --poll gives up [3600]")
    if "ongoing" in members or "monitor" in members:
        kinds = get_args(AlarmKind)
        add("--fail-on", action="append", choices=kinds, help="an alarm that fails, besides degraded and missing")


def _seconds(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or not 0 < float(text) <= 1e6:
        raise argparse.ArgumentTypeError("give a number of seconds above 0, and at most a million")
    return float(text)


def _example(endpoint: AnyEndpoint) -> list[str]:
    """The endpoint's example as a command, for a table whose columns are named like its fields."""
    words = ["rocserve", endpoint.name, "predictions.csv"]
    for name, value in endpoint.example.items():
        if name in endpoint.request.model_fields:
            words += (f"{name}={text}" for text in _as_words(name, value))
    return words


def _as_words(name: str, value: Any) -> list[Any]:
    if name == "models":
        return [model["name"] for model in value]
    if field := COLUMN_FIELDS.get(name):
        return list(value) if field.named else [name.removesuffix("s")]
    if isinstance(value, dict):
        return [f"{key}:{entry}" for key, entry in value.items()]
    return value if isinstance(value, list) else [str(value).lower() if isinstance(value, bool) else value]


def _fields(endpoint: AnyEndpoint) -> Iterator[str]:
    yield "NAME=VALUE, repeated for a list:"
    for name, (schema, text) in parameters(endpoint.request).items():
        choices = schema.get("items", schema).get("enum")
        text += f" One of: {', '.join(choices)}." if choices else ""
        default = getattr(endpoint.request.model_fields.get(name), "default", None)
        text += "" if default is None else f" [{str(default).lower()}]"
        yield textwrap.fill(text, 100, initial_indent=f"  {name:<19} ", subsequent_indent=" " * 22)


def _statuses(endpoint: AnyEndpoint) -> Iterator[str]:
    yield "exit status:\n  0  evaluated, and nothing failed\n  2  not evaluated: bad input, or no server"
    for line, members in _STATUSES:
        if any(member in endpoint.response.__annotations__ for member in members.split()):
            yield f"  {line}"
