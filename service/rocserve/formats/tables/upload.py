"""A table as it was sent, and its text."""

from dataclasses import dataclass
from typing import Any

from charset_normalizer import from_bytes

from rocserve.formats.allowance import Allowance
from rocserve.refusal import Refusal, echo, malformed

# What spreadsheets save. Other code pages cannot be told apart by a few letters among numbers, so they must be named.
_USUAL_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252"]
# Left to judge which reading looks most like prose, the library takes some valid UTF-8 for Windows-1252.
_FIRST_THAT_DECODES: dict[str, Any] = {"steps": 1, "chunk_size": 1, "threshold": 1e9, "preemptive_behaviour": False}
# A Python string, which may take four bytes for each that was sent, and its UTF-8.
_DECODING_COPIES = 3
_SIGNATURES = {
    b"PAR1": "a Parquet file. Send `Content-Type: application/vnd.apache.parquet`",
    b"ARROW1": "an Arrow file. Send `Content-Type: application/vnd.apache.arrow.file`",
    b"\xff\xff\xff\xff": "an Arrow stream. Send `Content-Type: application/vnd.apache.arrow.stream`",
    b"PK\x03\x04": "a workbook or a zip archive. Save the table as CSV, and send that",
    b"\xd0\xcf\x11\xe0": "an Excel workbook. Save the table as CSV, and send that",
}


@dataclass(frozen=True)
class Upload:
    data: bytes
    charset: str
    """As `Content-Type` gives it; empty if it does not."""

    def as_utf8(self, allowance: Allowance) -> bytes:
        """The text, without a byte order mark."""
        if self.data.startswith(tuple(_SIGNATURES)):
            raise self.not_a("text")
        allowance.reserve(_DECODING_COPIES * len(self.data))
        encodings = [self.charset] if self.charset else _USUAL_ENCODINGS
        text = from_bytes(self.data, cp_isolation=encodings, **_FIRST_THAT_DECODES).best()
        if text is None:
            tried = echo(self.charset) if self.charset else "UTF-8, UTF-16 or Windows-1252"
            raise malformed(
                f"The body is not text in {tried}. Save it as UTF-8, or name its encoding, as in "
                "`Content-Type: text/csv; charset=windows-1251`."
            )
        return self.data if text.encoding in ("ascii", "utf_8") and not text.bom else str(text).encode()

    def not_a(self, expected: str) -> Refusal:
        """The refusal of a body that is in another format than it claims."""
        found = next((name for signature, name in _SIGNATURES.items() if self.data.startswith(signature)), None)
        return malformed(f"The body is not {expected}" + (f", but {found}." if found else ". Check `Content-Type`."))
