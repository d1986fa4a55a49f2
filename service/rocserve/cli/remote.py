"""The command's HTTP client: it downloads a table, and sends the files to a server for `--url`."""

import os
import secrets
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from typing import Any, cast
from urllib.error import HTTPError, URLError
from urllib.parse import quote, urlencode
from urllib.request import Request, urlopen

import orjson

from rocserve import formats, render
from rocserve.cli.arguments import URL_SCHEMES, Command
from rocserve.cli.gate import Evaluated, Judged
from rocserve.errors import InputError, echo
from rocserve.formats.query import parse_query
from rocserve.render.wording import printable
from rocserve.schemas.requests import Model

KEY_VARIABLE = "ROCSERVE_API_KEY"
_RETRYABLE = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE)
_ATTEMPTS = 4


def download(url: str, timeout: float) -> bytes:
    """The body at a URL, whose spaces and quotes need no percent-encoding. Errors omit the URL: it may hold a token."""
    if "@" in url.split("?")[0].split("/")[2]:
        raise InputError("The table's URL holds a user name, which is not supported. Pipe the table in from curl.")
    try:
        with urlopen(quote(url, safe="%/:?&=+,;@[]!$'()*", errors="surrogateescape"), timeout=timeout) as response:
            body: bytes = response.read()
            return body
    except HTTPError as failure:
        with failure:
            cause = f"{failure.code} {failure.reason}"
            with suppress(OSError, HTTPException, ValueError, LookupError, TypeError):
                cause += f", {echo(orjson.loads(failure.read(2**16))['error'], 300)}"
    except (OSError, HTTPException, ValueError) as error:
        cause = str(error.reason if isinstance(error, URLError) else error)
    raise InputError(f"The table could not be downloaded ({cause}). Check its URL.")


def ask(command: Command, url: str, rows: Sequence[Path | bytes], truth: Sequence[Path | bytes]) -> Evaluated:
    """The server's parsed JSON response, and a function that returns the response in a given media type."""
    if not url.startswith(URL_SCHEMES):
        raise InputError("--url: The address must start with http:// or https://.")
    endpoint, boundary = command.endpoint, secrets.token_hex(16)
    target = f"{url.rstrip('/')}{endpoint.path}?{urlencode(command.query, errors='surrogateescape', quote_via=quote)}"
    body = b"".join(_multipart(boundary, {"rows": rows, "truth": truth}))

    @cache
    def fetch(media_type: str) -> bytes:
        headers = {"Content-Type": f"multipart/form-data; boundary={boundary}", "Accept": media_type}
        return _send(_with_key(Request(target, body, headers)), command.timeout)

    result = _checked_result(fetch(render.JSON), endpoint.response)

    def rendered(media_type: str) -> bytes:
        if media_type not in (render.TEXT, render.MARKDOWN) or "columns_used" not in result:
            return fetch(media_type)
        # With a table, every option is on the command line, so the summary can be rendered without a second upload.
        options = parse_query(endpoint.request, command.query).options
        if names := result["columns_used"].get("models"):
            options["models"] = [Model(name=name) for name in names]
        return endpoint.render(endpoint.request.model_construct(**options), result, media_type)

    return cast(Judged, result), rendered


def _multipart(boundary: str, parts: Mapping[str, Sequence[Path | bytes]]) -> Iterator[bytes]:
    """The sources as `multipart/form-data` (RFC 7578)."""
    for name, sources in parts.items():
        for file_name, content in _files(sources):
            quoted = printable(file_name).replace("\\", "%5C").replace('"', "%22")
            disposition = f'form-data; name="{name}"; filename="{quoted}"'
            yield from (f"--{boundary}\r\nContent-Disposition: {disposition}\r\n\r\n".encode(), content, b"\r\n")
    yield f"--{boundary}--\r\n".encode()


def _files(sources: Sequence[Path | bytes]) -> Iterator[tuple[str, bytes]]:
    """Each file's name and content. A file in a folder keeps its path there, since `day=1/` adds a column."""
    sent = set()
    for source in sources:
        if isinstance(source, bytes):
            yield "standard input", source
            continue
        for file in formats.list_files(source):
            if file.resolve() in sent:
                raise InputError(f"{file} is given twice. Give it once, or its rows would be counted twice.")
            sent.add(file.resolve())
            yield file.name if file == source else file.relative_to(source).as_posix(), file.read_bytes()


def _with_key(request: Request) -> Request:
    if key := os.environ.get(KEY_VARIABLE, "").strip():
        if not (key.isascii() and key.isprintable()):  # http.client's own error would quote it.
            raise InputError(f"{KEY_VARIABLE} holds a character that a header cannot carry.")
        request.add_unredirected_header("X-API-Key", key)
    return request


def _send(request: Request, timeout: float, attempts: int = _ATTEMPTS) -> bytes:
    try:
        with urlopen(request, timeout=timeout) as response:
            body: bytes = response.read()
            return body
    except HTTPError as failure:
        with failure:
            if failure.code not in _RETRYABLE or attempts == 1:
                raise InputError(_error_message(failure)) from None
            retry_after = failure.headers.get("Retry-After", "")
    except (OSError, HTTPException, ValueError) as error:
        cause = error.reason if isinstance(error, URLError) else error
        raise InputError(f"--url: No response ({cause}). Check the address, and that the server is running.") from None
    time.sleep(min(int(retry_after) if retry_after.isdecimal() else 1, timeout))
    return _send(request, timeout, attempts - 1)


def _error_message(failure: HTTPError) -> str:
    try:
        return "\n".join(fault["message"] for fault in orjson.loads(failure.read())["errors"])
    except (OSError, HTTPException, ValueError, LookupError, TypeError):
        hint = f" Put the gateway's key in {KEY_VARIABLE}." if failure.code == HTTPStatus.UNAUTHORIZED else ""
        return f"--url: The server returned {failure.code} {failure.reason}.{hint}"


def _checked_result(body: bytes, response: Any) -> dict[str, Any]:
    """The parsed body. It must have the endpoint's fields, so that a 200 from another server cannot pass a gate."""
    with suppress(orjson.JSONDecodeError):
        result = orjson.loads(body)
        if isinstance(result, dict) and result.keys() >= response.__required_keys__:
            return result
    raise InputError("--url: The response is not from this version of rocserve. Check the address.")
