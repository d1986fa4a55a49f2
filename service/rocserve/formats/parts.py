"""The parts that a table is made of: a body, files or frames. Files are opened one at a time, to save memory."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from rocserve.errors import echo, invalid, malformed
from rocserve.formats import compression
from rocserve.formats.byte_budget import ByteBudget
from rocserve.formats.ordering import by_number
from rocserve.formats.places import placing
from rocserve.formats.upload import ARROW_FILE, PARQUET, Upload
from rocserve.frozen import frozen

_LONGEST_PATH = 200
_SIGNATURE_BYTES = 8
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


@frozen
class Part:
    source: object
    """An `Upload` or a frame; or a `Path` or bytes, of which `opened` makes an `Upload`."""
    title: str = ""
    """The part's name in messages; empty for a single part without a name."""
    file: Path = Path()
    """The file's name, with its folders within the table."""
    content_type: str = ""

    @property
    def partitions(self) -> dict[str, str | None]:
        """The Hive partition columns in the file's folders, as in `day=2026-03-01/part-0.parquet`."""
        pairs = (folder.split("=", 1) for folder in self.file.parent.parts if "=" in folder)
        return {unquote(name): None if value == _NULL_PARTITION else unquote(value) for name, value in pairs}

    def opened(self, budget: ByteBudget) -> "Part":
        with placing(str, self.title):
            source = _open_file(self.source) if isinstance(self.source, Path) else self.source
            if isinstance(source, bytes):
                if encoding := compression.encoding_of(source):
                    source = compression.decompress(source, encoding, budget)
                source = Upload.of_file(source, self.file.name, self.content_type)
        return replace(self, source=source)


def list_parts(tables: object) -> Iterator[Part]:
    """The parts in a path, a folder, bytes or a frame, or in a list of these."""
    import polars as pl  # Slow to import, and only tables need it.

    sources = tables if isinstance(tables, list | tuple) else [tables]
    if not sources:
        raise invalid((), "The list of tables is empty. Give a path or a frame.")
    seen = set()
    for number, source in enumerate(sources, 1):
        if isinstance(source, str | os.PathLike):
            if not (files := list_files(source)):
                raise invalid((), f"The folder {echo(os.fspath(source), _LONGEST_PATH)} has no files. Check the path.")
            for file in files:
                if file.resolve() in seen:
                    raise invalid((), f"{file_title(file)} is given twice, which would double its rows. Give it once.")
                seen.add(file.resolve())
                yield Part(file, file_title(file), file.relative_to(Path(source).expanduser()).parent / file.name)
        elif isinstance(source, bytes):
            yield Part(source, f"Table {number}" * (len(sources) > 1))
        elif is_frame(source) or hasattr(source, "__arrow_c_stream__") or isinstance(source, pl.LazyFrame):
            yield Part(source, f"Frame {number}" * (len(sources) > 1))
        else:
            remedy = "Pass its columns as keywords." if isinstance(source, dict) else "Give a path or a DataFrame."
            raise invalid((), f"Found a {type(source).__name__} where a table belongs. {remedy}")


def is_frame(data: object) -> bool:
    return len(getattr(data, "shape", ())) == 2 and hasattr(data, "columns")


def list_files(path: str | os.PathLike[str]) -> list[Path]:
    """The file itself, or all files below a folder, in order. Like Spark, it skips names that begin with . or _."""
    path = Path(path).expanduser()
    try:
        if not path.is_dir():
            return [path]
        if (path / "_delta_log").is_dir() or any(path.glob("metadata/*.metadata.json")):
            found = f"The folder {echo(str(path), _LONGEST_PATH)} is a Delta or Iceberg table"
            raise invalid((), f"{found}, whose files hold deleted rows too. Load it with its own library.")
        entries = [entry for entry in path.iterdir() if not entry.name.startswith((".", "_"))]
        entries.sort(key=lambda entry: by_number(entry.name))
    except OSError as error:
        raise invalid((), f"{file_title(path)}: {_unreadable(error)}") from None
    return [file for entry in entries for file in list_files(entry)]


def file_title(path: Path | str) -> str:
    return f"File {echo(str(path), _LONGEST_PATH)}"


def _open_file(path: Path) -> bytes | Upload:
    """The file's bytes. A columnar file stays on disk, so that its unused columns are never in memory."""
    try:
        if path.is_file():  # A pipe can be read only once.
            with path.open("rb") as file:
                start = Upload.of_file(file.read(_SIGNATURE_BYTES), path.name)
            if start.format in (PARQUET, ARROW_FILE) and start.format.signs(start.data):
                return replace(start, path=path)
        return path.read_bytes()
    except OSError as error:
        raise malformed(_unreadable(error)) from None


def _unreadable(error: OSError) -> str:
    return f"{error.strerror or 'It cannot be read'}. Check the path."
