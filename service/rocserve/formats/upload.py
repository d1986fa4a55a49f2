"""The supported formats, and the detection of a body's or a file's format and encoding."""

import re
from pathlib import Path, PurePath
from typing import Any

from rocserve.errors import RequestError, echo, malformed
from rocserve.frozen import frozen


@frozen
class Format:
    name: str
    reader: str
    """The name of the module in `tables` that reads the format."""
    media_type: str
    extensions: tuple[str, ...]
    aliases: tuple[str, ...] = ()
    signature: bytes = b""

    def signs(self, data: bytes) -> bool:
        """Whether the data begins with this format's magic bytes."""
        return bool(self.signature) and data.startswith(self.signature)


JSON = Format("JSON", "documents", "application/json", (".json",))
CSV = Format("CSV", "delimited", "text/csv", (".csv",))
JSON_LINES = Format(
    "JSON lines",
    "json_lines",
    "application/x-ndjson",
    (".jsonl", ".ndjson"),
    ("application/jsonl", "application/jsonlines"),
)
PARQUET = Format(
    "a Parquet file", "parquet", "application/vnd.apache.parquet", (".parquet",), ("application/x-parquet",), b"PAR1"
)
ARROW_STREAM = Format("an Arrow stream", "arrow", "application/vnd.apache.arrow.stream", (".arrows",), (), b"\xff" * 4)
ARROW_FILE = Format(
    "an Arrow file", "arrow", "application/vnd.apache.arrow.file", (".arrow", ".feather"), (), b"ARROW1"
)
WORKBOOK = Format(
    "a workbook or a zip archive",
    "workbook",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    (".xlsx",),
    signature=b"PK\x03\x04",
)
TSV = Format("TSV", "delimited", "text/tab-separated-values", (".tsv",))
FORMATS = (JSON, CSV, TSV, JSON_LINES, PARQUET, ARROW_STREAM, ARROW_FILE, WORKBOOK)
MULTIPART = "multipart/form-data"

BY_MEDIA_TYPE = {name: format_ for format_ in FORMATS for name in (format_.media_type, *format_.aliases)}
_BY_EXTENSION = {extension: format_ for format_ in FORMATS for extension in format_.extensions}
# Unsupported formats, by their magic bytes.
_UNSUPPORTED = {
    rb"\xd0\xcf\x11\xe0": "an old or encrypted Excel workbook. Save it as .xlsx, without a password",
    rb"BZh[1-9]1AY&SY|\xfd7zXZ\0|7z\xbc\xaf": "compressed with bzip2, xz or 7z. Unpack it, or use gzip or zstd",
}
_JSON_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*+(?:\{\s*+["}]|\[\s*+[\[\]{"0-9-])')
_SECOND_LINE = re.compile(rb"[^\n{]*+\{[^\n]*\}[ \t\r]*+\n\s*+\{")

# The encodings that spreadsheets save. Others cannot be detected from a few letters among numbers, so must be named.
_USUAL_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
# With its default scoring, charset_normalizer takes some valid UTF-8 for Windows-1252.
_FIRST_THAT_DECODES: dict[str, Any] = {"steps": 1, "chunk_size": 1, "threshold": 1e9, "preemptive_behaviour": False}


@frozen
class Upload:
    data: bytes
    format: Format
    charset: str = ""
    is_body: bool = False
    """Whether the data is a whole HTTP body, so that an error can suggest changing a header."""
    path: Path | None = None
    """The location of a file that stays on disk. `data` then has only its first bytes."""

    @classmethod
    def of_file(cls, data: bytes, name: str, content_type: str = "") -> "Upload":
        """A file, in the format that its media type, its name or else its first bytes indicate."""
        media_type, parameters = split_content_type(content_type)
        path = PurePath(name.lower().removesuffix(".gz").removesuffix(".zst"))
        format_ = BY_MEDIA_TYPE.get(media_type) or _BY_EXTENSION.get(path.suffix) or _by_signature(data)
        format_ = format_ or (JSON if _JSON_START.match(data) else CSV)
        # Spark and pandas write JSON lines with the extension .json, and a part of Spark's may have a single line.
        if format_ is JSON and (_SECOND_LINE.match(data) or path.name.startswith("part-")):
            format_ = JSON_LINES
        return cls(data, format_, parameters.get("charset", ""))

    @property
    def subject(self) -> str:
        return "The body" if self.is_body else "The file"

    def as_utf8(self) -> bytes:
        """The text as UTF-8, without a byte order mark."""
        from charset_normalizer import from_bytes  # Slow to import, and only tables of text need it.

        if _by_signature(self.data) or _unsupported(self.data):
            raise self.not_a("text")
        encodings = [self.charset] if self.charset else _USUAL_ENCODINGS
        text = from_bytes(self.data, cp_isolation=encodings, **_FIRST_THAT_DECODES).best()
        if text is None:
            tried = echo(self.charset) if self.charset else "UTF-8, UTF-16 or Windows-1252"
            raise malformed(f"{self.subject} is not text in {tried}. {self.encoding_remedy('windows-1251')}")
        return self.data if text.encoding in ("ascii", "utf_8") and not text.bom else str(text).encode()

    def encoding_remedy(self, example: str) -> str:
        header = f", or name its encoding, as in `Content-Type: text/csv; charset={example}`"
        return f"Save it as UTF-8{header if self.is_body else ''}."

    def not_a(self, expected: str) -> RequestError:
        """The error for data that is not in the format it was declared to have."""
        found = _by_signature(self.data)
        if not found and _JSON_START.match(self.data):
            found = JSON_LINES if _SECOND_LINE.match(self.data) else JSON
        if unsupported := _unsupported(self.data):
            rest = f", but {unsupported}."
        elif found and self.is_body:
            rest = f", but {found.name}. Send `Content-Type: {found.media_type}`."
        elif found:
            rest = f", but {found.name}. Give its name the extension {found.extensions[0]}."
        else:
            rest = ". Check `Content-Type`." if self.is_body else ". Check its file extension."
        return malformed(f"{self.subject} is not {expected}{rest}")


def split_content_type(content_type: str) -> tuple[str, dict[str, str]]:
    """The media type and its parameters."""
    media_type, *rest = content_type.split(";")
    parameters = (parameter.partition("=") for parameter in rest)
    return media_type.strip().lower(), {name.strip().lower(): value.strip(' "') for name, _, value in parameters}


def _unsupported(data: bytes) -> str | None:
    return next((words for signature, words in _UNSUPPORTED.items() if re.match(signature, data)), None)


def _by_signature(data: bytes) -> Format | None:
    return next((format_ for format_ in FORMATS if format_.signs(data)), None)
