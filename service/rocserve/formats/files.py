"""Listing and reading the files under a path."""

import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from rocserve.errors import RequestError, echo, invalid, malformed
from rocserve.formats.ordering import by_number

_LONGEST_PATH = 200
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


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
        raise invalid((), f"{title(path)}: {unreadable(error).faults[0].message}") from None
    return [file for entry in entries for file in list_files(entry)]


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise unreadable(error) from None


def first_bytes(path: Path) -> bytes:
    """Enough of a regular file to identify its format. A pipe can be read only once, so it gives no bytes."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(8)
    return b""


def partitions(file: Path, folder: Path) -> dict[str, str | None]:
    """The Hive partition columns in the path from `folder` to `file`, as in `day=2026-03-01/part-0.parquet`."""
    pairs = (name.split("=", 1) for name in file.parts[len(folder.parts) : -1] if "=" in name)
    return {unquote(name): None if value == _NULL_PARTITION else unquote(value) for name, value in pairs}


def title(path: Path | str) -> str:
    return f"File {echo(str(path), _LONGEST_PATH)}"


def unreadable(error: OSError) -> RequestError:
    return malformed(f"{error.strerror or 'It cannot be read'}. Check the path.")
