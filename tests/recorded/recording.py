"""Recordings of requests with their responses, and their comparison with what a server returns now.

A recording is a file of JSON lines, compressed with xz. It holds the requests too, so it outlives changes to the
generator. Only HTTP is used, so it also outlives any change to the package's modules.
"""

import json
import lzma
import math

TOLERANCE = 1e-9

_PROSE = ("message", "detail", "reason", "title")


def response_to(client, request):
    """The status, media type and JSON body of the response, without the wording of its messages."""
    response = client.post(
        **request | ({"params": tuple(map(tuple, request["params"]))} if "params" in request else {})
    )
    media_type = response.headers["content-type"]
    body = _essentials(response.json()) if media_type.endswith("json") else None
    return {"status": response.status_code, "media_type": media_type, "body": body}


def _essentials(node, is_prose=False):
    if isinstance(node, dict):
        return {key: _essentials(member, is_prose or key in (*_PROSE, "left_out")) for key, member in node.items()}
    if isinstance(node, list):
        return [_essentials(member, is_prose) for member in node]
    if isinstance(node, float):
        return float(f"{node:.11g}")
    return "..." if is_prose and isinstance(node, str) and node else node


def differences(recorded, found, pointer=""):
    """A line for each place where two responses differ. A whole number differs from a float, as it does to clients."""
    if type(recorded) is not type(found):
        yield f"{pointer}: was {recorded!r:.80}, is {found!r:.80}"
    elif isinstance(recorded, dict):
        for key in recorded | found:
            if key in recorded and key in found:
                yield from differences(recorded[key], found[key], f"{pointer}/{key}")
            else:
                yield f"{pointer}/{key}: is {'new' if key in found else 'gone'}"
    elif isinstance(recorded, list):
        if len(recorded) != len(found):
            yield f"{pointer}: had {len(recorded)} items, has {len(found)}"
        for index, pair in enumerate(zip(recorded, found, strict=False)):
            yield from differences(*pair, f"{pointer}/{index}")
    elif recorded != found and not (
        isinstance(recorded, float) and math.isclose(recorded, found, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    ):
        yield f"{pointer}: was {recorded!r}, is {found!r}"


def write(file, cases):
    with lzma.open(file, "wt") as lines:
        lines.writelines(json.dumps(case, separators=(",", ":")) + "\n" for case in cases)


def read(file):
    """The cases in a recording, each with its `seed`, `request` and `response`."""
    with lzma.open(file, "rt") as lines:
        yield from map(json.loads, lines)
