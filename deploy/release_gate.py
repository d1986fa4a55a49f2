#!/usr/bin/env python3
"""Ask rocserve whether new models may replace a baseline, and say so in the exit status.

  0  better, or no worse than the margin allows
  2  no verdict: a wrong command, an unreadable file, a refused request or no server
  3  worse
  4  inconclusive: these rows cannot tell
  5  no worse, but --require better was given

A gateway's API key is read from RELEASE_GATE_API_KEY. This file needs Python's standard library alone: copy it.
"""

import argparse
import gzip
import json
import os
import sys
import time
import zlib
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
}
BUSY = (429, 503)
ATTEMPTS = 4


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url", help="where rocserve is, with any path prefix")
    parser.add_argument("file", type=Path, help=f"a /compare request or a table: {' '.join(MEDIA_TYPES)}, or those .gz")
    parser.add_argument("options", nargs="*", metavar="NAME=VALUE", help="for a table: /compare's query parameters")
    parser.add_argument("--baseline", required=True, help="the model that is in production")
    parser.add_argument("--margin", type=float, help="how much worse still counts as no worse (default: 0)")
    parser.add_argument("--require", choices=["non_inferior", "better"], default="non_inferior", help="what passes")
    parser.add_argument("--timeout", type=float, default=300, help="seconds to wait for an answer (default: 300)")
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
    except HTTPError as refusal:
        with refusal:
            if refusal.code not in BUSY or attempts == 1:
                raise ValueError(describe(refusal)) from None
            wait = float(refusal.headers.get("Retry-After", 1))
    time.sleep(min(wait, timeout))
    return send(request, timeout, attempts - 1)


def describe(refusal: HTTPError) -> str:
    if refusal.headers.get_content_type() != "application/problem+json":
        return str(refusal)
    return f"{refusal}: " + " ".join(error["message"] for error in json.load(refusal)["errors"])


def report(result: dict[str, Any]) -> list[str]:
    lines = []
    for comparison in result["comparisons"]:
        lines.append(f"{comparison['model']!r} minus {comparison['baseline']!r}")
        for metric, difference in comparison.items():
            if isinstance(difference, dict):
                value, low, high = (signed(difference[member]) for member in ("value", "low", "high"))
                lines.append(f"  {metric:<24} {value} [{low}, {high}]  {difference['verdict']}")
    lines += [f"warning: {warning['message']}" for warning in result["warnings"]]
    return [*lines, f"verdict: {result['verdict']}"]


def signed(number: float | None) -> str:
    return "null" if number is None else f"{number:+.4f}"


def main() -> int:
    arguments = parse_arguments()
    try:
        result = send(build_request(arguments), arguments.timeout)
        if not isinstance(result, dict) or result.get("verdict") not in EXIT_STATUS:
            raise ValueError("the answer has no verdict; check that the URL leads to rocserve")
    except (OSError, EOFError, HTTPException, ValueError, zlib.error) as error:
        print(f"no verdict: {error}", file=sys.stderr)
        return NO_VERDICT
    print(*report(result), sep="\n")
    if result["verdict"] == "non_inferior" and arguments.require == "better":
        return NOT_BETTER
    return EXIT_STATUS[result["verdict"]]


if __name__ == "__main__":
    sys.exit(main())
