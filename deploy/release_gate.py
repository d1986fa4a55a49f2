#!/usr/bin/env python3
"""Ask rocserve whether new models may replace a baseline, and say so in the exit status.

  0  better, or no worse than the margin allows
  2  no verdict: a wrong command, an unreadable file, an invalid request or no server
  3  worse
  4  inconclusive: these rows cannot tell
  5  no worse, but --require better was given

A gateway's API key is read from RELEASE_GATE_API_KEY. This file needs only Python 3.9 or later: copy it.
"""

from __future__ import annotations

import argparse
import gzip
import json
import os
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

NO_VERDICT = 2
EXIT_STATUS = {"better": 0, "non_inferior": 0, "worse": 3, "inconclusive": 4}
NOT_BETTER = 5

JSON = "application/json"
MEDIA_TYPES = {
    ".json": JSON,
    ".csv": "text/csv",
    ".tsv": "text/tab-separated-values",
    ".jsonl": "application/x-ndjson",
    ".ndjson": "application/x-ndjson",
    ".parquet": "application/vnd.apache.parquet",
    ".arrow": "application/vnd.apache.arrow.file",
    ".arrows": "application/vnd.apache.arrow.stream",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
BUSY = (429, 502, 503)
ATTEMPTS = 4


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url", help="where rocserve is, with any path prefix")
    parser.add_argument("file", type=Path, help=f"a /compare request or a table: {' '.join(MEDIA_TYPES)}, or those .gz")
    parser.add_argument("options", nargs="*", metavar="NAME=VALUE", help="for a table: /compare's query parameters")
    parser.add_argument("--baseline", required=True, help="the model that is in production")
    parser.add_argument("--margin", type=float, help="how much worse still counts as no worse (default: 0)")
    parser.add_argument("--require", choices=["non_inferior", "better"], default="non_inferior", help="what passes")
    parser.add_argument("--timeout", type=float, default=300, help="seconds to wait for a response (default: 300)")
    return parser.parse_intermixed_args()


def with_fields(body: bytes, fields: dict[str, Any]) -> bytes:
    request = json.loads(body)
    if not isinstance(request, dict):
        raise ValueError("a JSON file must hold a /compare request, which is an object")
    for name, value in fields.items():
        if request.get(name) not in (None, value):
            raise ValueError(f"--{name} is {value!r} but the file says {request[name]!r}; make them agree")
    return json.dumps(request | fields, separators=(",", ":")).encode()


def build_request(arguments: argparse.Namespace) -> Request:
    name = arguments.file.name.lower()
    media_type = MEDIA_TYPES.get(Path(name.removesuffix(".gz")).suffix)
    if media_type is None:
        raise ValueError(f"the file's name must end in one of {', '.join(MEDIA_TYPES)}")
    body = arguments.file.read_bytes()
    if name.endswith(".gz"):
        body = gzip.decompress(body)

    fields = {"baseline": arguments.baseline} | ({} if arguments.margin is None else {"margin": arguments.margin})
    url = arguments.url.rstrip("/") + "/compare"
    if media_type != JSON:
        url += "?" + urlencode([*(option.partition("=")[::2] for option in arguments.options), *fields.items()])
    elif arguments.options:
        raise ValueError("NAME=VALUE is for tables; put the options of a JSON request in its file")
    else:
        body = with_fields(body, fields)

    request = Request(url, gzip.compress(body, 1), {"Content-Type": media_type, "Content-Encoding": "gzip"})
    if key := os.environ.get("RELEASE_GATE_API_KEY", "").strip():
        if not key.isprintable():  # http.client's own error would quote it.
            raise ValueError("RELEASE_GATE_API_KEY holds a line break or a control character")
        request.add_unredirected_header("X-API-Key", key)
    return request


def send(request: Request, timeout: float, attempts: int = ATTEMPTS) -> Any:
    try:
        with urlopen(request, timeout=timeout) as response:
            return json.load(response)
    except HTTPError as failure:
        with failure:
            if failure.code not in BUSY or attempts == 1:
                raise ValueError(describe(failure)) from None
            wait = seconds_to_wait(failure.headers.get("Retry-After", "").strip())
    time.sleep(min(wait, timeout))
    return send(request, timeout, attempts - 1)


def seconds_to_wait(retry_after: str) -> float:
    """`Retry-After` is a number of seconds, or a date."""
    if retry_after.isdecimal():
        return int(retry_after)
    date = parsedate_tz(retry_after)
    return max(0, mktime_tz(date) - time.time()) if date else 1


def describe(failure: HTTPError) -> str:
    """A gateway's problem document may lack `errors`, or any other member."""
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        problem = json.load(failure)
        messages = [error["message"] for error in problem.get("errors", ())] or [problem["detail"]]
        return f"{failure}: " + " ".join(messages)
    return str(failure)


def report(result: dict[str, Any]) -> list[str]:
    lines = []
    for comparison in result["comparisons"]:
        lines.append(pair(comparison))
        lines += [f"  {metric:<24} {format_difference(difference)}" for metric, difference in differences(comparison)]
    lines += [f"warning: {warning['message']}" for warning in result["warnings"]]
    lines += [f"blocking: {explain(pointer, result)}" for pointer in result.get("blocking", ())]
    return [*lines, f"verdict: {result['verdict']}"]


def differences(members: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    for name, member in members.items():
        if is_difference(member):
            yield prefix + name, member
        elif isinstance(member, dict):
            yield from differences(member, f"{prefix}{name}.")


def is_difference(member: Any) -> bool:
    return isinstance(member, dict) and {"value", "low", "high", "verdict"} <= member.keys()


def explain(pointer: str, result: dict[str, Any]) -> str:
    """Describes the value at a JSON pointer into the response, naming its segment, class and models."""
    node: Any = result
    places, names = [], []
    for step in pointer.split("/")[1:]:
        if isinstance(node, list):
            node = node[int(step)]
            places.append(place(names.pop(), node))
        else:
            names.append(step.replace("~1", "/").replace("~0", "~"))
            node = node[names[-1]]
    if is_difference(node):
        outcome = format_difference(node)
    elif names == ["calibration"]:
        outcome = f"is worse: {calibration(node['model'])}; the baseline has {calibration(node['baseline'])}"
    elif node is None:
        outcome = "cannot be had: see the warnings"
    else:
        outcome = json.dumps(node)
    return f"{', '.join([*places, '.'.join(names)])} {outcome}"


def place(list_name: str, entry: dict[str, Any]) -> str:
    if list_name == "segments":
        return f"where {entry['by']!r} is {entry['value']!r}"
    if list_name == "classes":
        return f"class {entry['label']!r}"
    return pair(entry) if list_name == "comparisons" else repr(entry.get("name", list_name))


def pair(comparison: dict[str, Any]) -> str:
    return f"{comparison['model']!r} minus {comparison['baseline']!r}"


def format_difference(difference: dict[str, Any]) -> str:
    value, low, high = (signed(difference[member]) for member in ("value", "low", "high"))
    return f"{value} [{low}, {high}]  {difference['verdict']}"


def calibration(estimates: dict[str, Any]) -> str:
    values = {name: estimate["value"] for name, estimate in estimates.items()}
    return " and ".join(f"{name} {'null' if value is None else f'{value:.3g}'}" for name, value in values.items())


def signed(number: float | None) -> str:
    return "null" if number is None else f"{number:+.4f}"


def main() -> int:
    arguments = parse_arguments()
    try:
        result = send(build_request(arguments), arguments.timeout)
        if not isinstance(result, dict) or result.get("verdict") not in EXIT_STATUS:
            raise ValueError("the response has no verdict; check that the URL leads to rocserve")
        lines = report(result)
    except (OSError, EOFError, HTTPException, ValueError, LookupError, TypeError, zlib.error) as error:
        print(f"no verdict: {error}", file=sys.stderr)
        return NO_VERDICT
    print(*lines, sep="\n")
    if result["verdict"] == "non_inferior" and arguments.require == "better":
        return NOT_BETTER
    return EXIT_STATUS[result["verdict"]]


if __name__ == "__main__":
    sys.exit(main())
