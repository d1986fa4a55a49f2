"""Requests from Python and from the command line, built from paths, frames and arrays instead of a body."""

import os
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rocserve.errors import echo, invalid
from rocserve.formats import files
from rocserve.formats.byte_budget import ByteBudget
from rocserve.formats.places import Parsed, R, json_place, placing
from rocserve.formats.query import parse_query
from rocserve.formats.query_string import Query
from rocserve.formats.tables.classes import match_classes, with_column_names
from rocserve.formats.upload import ARROW_FILE, PARQUET, Upload
from rocserve.formats.validation import validate
from rocserve.limits import Limits
from rocserve.schemas.cells import plain
from rocserve.schemas.fields import COLUMN_FIELDS
from rocserve.schemas.provenance import Provenance

if TYPE_CHECKING:
    from rocserve.formats.tables.parts import Part


def read_tables(
    request_type: type[R],
    rows: object,
    *,
    truth: object = None,
    query: Query = (),
    fields: Mapping[str, Any] | None = None,
    limits: Limits,
) -> Parsed[R]:
    """The validated request for one or more tables. Errors raised here already include their location.

    `rows` and `truth` are each a path, a folder, bytes or a frame, or a list of these. `query` gives fields as text,
    and `fields` as typed values. In both, a data field names columns; in `fields` it may also hold the data itself.
    """
    from rocserve.formats.tables import assembly

    asked, budget = parse_query(request_type, query, fields), ByteBudget(limits)
    with placing(json_place):
        asked.options.update(_with_columns(asked.options))
    row_parts, truth_parts = list(_parts(rows)), [] if truth is None else list(_parts(truth))
    return assembly.assemble(request_type, row_parts, truth_parts, asked, budget)


def read_fields(request_type: type[R], fields: Mapping[str, Any]) -> Parsed[R]:
    """The request whose data fields hold lists, arrays, series or frames."""
    with placing(json_place):
        matched = match_classes(_with_columns(fields))
    with placing(place := matched.place(json_place)):
        request = validate(request_type, matched.fields)
    return Parsed(request, place, provenance=Provenance(has_named_scores=matched.has_named_scores))


def as_column(field: str, value: Any) -> object:
    """A data field's value in a form that validation accepts.

    The value may be a series or a frame of pandas, polars or Arrow, a tensor or a list of tensors, a sparse matrix, or
    anything with `__array__`.
    """
    if field not in COLUMN_FIELDS or isinstance(value, np.ndarray):
        return value
    try:
        if type(value).__module__.partition(".")[0] == "pandas" and not hasattr(value, "iloc"):
            value = sys.modules["pandas"].Series(value) if hasattr(value, "__array__") else value
        if not any(hasattr(value, method) for method in ("__arrow_c_stream__", "__arrow_c_array__", "iloc")):
            return _as_array(value)
    except (TypeError, ValueError, RuntimeError) as error:
        message = f"This {type(value).__name__} cannot be converted to an array. Pass a list or a numpy array."
        raise invalid((field,), message) from error
    from rocserve.formats.tables import frames

    return frames.as_column(field, value)


def _as_array(value: Any) -> object:
    if isinstance(value, list | tuple):
        first = next((entry for entry in value if entry is not None), None)
        holds_tensors = hasattr(first, "__array__") and not isinstance(first, np.ndarray | np.generic)
        return [plain(_as_array(entry)) for entry in value] if holds_tensors else value
    if hasattr(value, "detach"):
        # A PyTorch tensor may carry a gradient, be on a GPU, be sparse, or have a type that numpy lacks.
        value = value.detach().cpu().to_dense()
        value = value.float() if value.is_floating_point() and value.element_size() < 4 else value
    if hasattr(value, "toarray"):
        return value.toarray()
    return np.asarray(value) if hasattr(value, "__array__") else value


def _with_columns(fields: Mapping[str, Any]) -> dict[str, Any]:
    converted: dict[str, Any] = {}
    for name, value in fields.items():
        if name == "models" and isinstance(value, list):
            converted[name] = [_with_columns(model) if isinstance(model, Mapping) else model for model in value]
        elif name in COLUMN_FIELDS and COLUMN_FIELDS[name].named and isinstance(value, Mapping):
            converted[name] = {key: as_column(name, column) for key, column in value.items()}
        else:
            converted[name] = with_column_names(name, value, as_column(name, value))
    return converted


def _file_part(path: Path, constants: Mapping[str, str | None]) -> "Part":
    """A file as a table part. Columnar formats are read from disk, so that unused columns are never in memory."""
    from rocserve.formats.tables import parts

    start = files.first_bytes(path)
    format_ = Upload.of_file(start, path.name).format
    if format_ not in (PARQUET, ARROW_FILE) or not start.startswith(format_.signature or b""):
        return parts.of_path(path, constants)
    from rocserve.formats.tables import arrow, parquet

    read = partial((parquet if format_ is PARQUET else arrow).read_source, path)
    return parts.Part(files.title(path), frame=read, constants=constants, file_name=path.name)


def _parts(source: object) -> Iterator["Part"]:
    from rocserve.formats.tables import frames, parts

    sources = source if isinstance(source, list | tuple) else [source]
    if not sources:
        raise invalid((), "The list of tables is empty. Give a path or a frame.")
    seen = set()
    for number, one in enumerate(sources, 1):
        if isinstance(one, bytes):
            yield parts.of_bytes(one, f"Table {number}" * (len(sources) > 1))
        elif isinstance(one, str | os.PathLike):
            if not (found := files.list_files(one)):
                raise invalid((), f"The folder {echo(os.fspath(one), 200)} has no files. Check the path.")
            for file in found:
                if file.resolve() in seen:
                    raise invalid((), f"{files.title(file)} is given twice, which would double its rows. Give it once.")
                seen.add(file.resolve())
                yield _file_part(file, files.partitions(file, Path(one).expanduser()))
        else:
            yield frames.part(one, f"Frame {number}" * (len(sources) > 1))
