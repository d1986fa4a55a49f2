"""multipart/form-data (RFC 7578): several files in one body. python-multipart finds the parts, in memory."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from rocserve.errors import echo, invalid, malformed, over_limit
from rocserve.formats.parts import Part, file_title

if TYPE_CHECKING:
    from python_multipart.multipart import MultipartCallbacks

MOST_PARTS = 10_000


@dataclass
class _Form:
    """The parser's state: the header lines and the chunks of data of each part found so far."""

    headers: list[list[tuple[bytearray, bytearray]]] = field(default_factory=list)
    pieces: list[list[memoryview]] = field(default_factory=list)
    is_closed: bool = False

    def callbacks(self) -> "MultipartCallbacks":
        return {
            "on_part_begin": self.begin,
            "on_header_begin": lambda: self.headers[-1].append((bytearray(), bytearray())),
            "on_header_field": lambda data, start, end: self.headers[-1][-1][0].extend(data[start:end]),
            "on_header_value": lambda data, start, end: self.headers[-1][-1][1].extend(data[start:end]),
            "on_part_data": lambda data, start, end: self.pieces[-1].append(memoryview(data)[start:end]),
            "on_end": self.close,
        }

    def begin(self) -> None:
        if len(self.pieces) >= MOST_PARTS:
            raise over_limit((), f"The body has more than {MOST_PARTS:,} parts. Send fewer, larger files.")
        self.headers.append([])
        self.pieces.append([])

    def close(self) -> None:
        self.is_closed = True


def split(body: bytes, boundary: str) -> tuple[list[Part], list[Part]]:
    """The parts named `rows` and the parts named `truth`."""
    if not boundary:
        raise malformed("`Content-Type` has no `boundary`. Let your client set that header, as curl does with `-F`.")
    form = _Form()
    try:
        MultipartParser(boundary.encode(errors="replace"), form.callbacks()).write(body)
    except FormParserError:
        raise malformed("The body is not multipart/form-data with the `boundary` in `Content-Type`.") from None
    if not form.is_closed:
        raise malformed("The body ends before its last boundary. Send all of it.")
    tables: dict[str, list[Part]] = {"rows": [], "truth": []}
    for number, (lines, pieces) in enumerate(zip(form.headers, form.pieces, strict=True), 1):
        headers = {bytes(name.lower()): bytes(value) for name, value in lines}
        disposition = parse_options_header(headers.get(b"content-disposition"))[1]
        name, file_name = (disposition.get(key, b"").decode(errors="replace") for key in (b"name", b"filename"))
        if name not in tables:
            remedy = "Name each `rows` or `truth`, and put options in the query string."
            raise invalid((), f"Part {number} is named {echo(name)}. {remedy}")
        title = file_title(file_name) if file_name else f"Part {number}"
        content_type = headers.get(b"content-type", b"").decode(errors="replace")
        tables[name].append(Part(b"".join(pieces), title, Path(file_name), content_type))
    if not tables["rows"]:
        raise invalid((), "No part is named `rows`. Send the predictions so; with curl, as `-F rows=@FILE`.")
    return tables["rows"], tables["truth"]
