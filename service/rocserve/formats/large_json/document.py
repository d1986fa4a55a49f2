"""The parser for the keys of a large body. It stops at the first item that no valid request can contain."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Iterator
from typing import Any

from rocserve.errors import Path, RequestError, invalid, over_limit
from rocserve.formats import json_text
from rocserve.formats.byte_budget import ByteBudget
from rocserve.formats.large_json import pieces
from rocserve.formats.large_json.columns import read_column
from rocserve.formats.large_json.pieces import LongEntry, skip_space
from rocserve.formats.validation import unknown_name, validate
from rocserve.schemas.fields import COLUMN_FIELDS, ColumnField
from rocserve.schemas.requests import Fields, Model

# Everything but the columns becomes Python objects, so it has a limit of its own.
MOST_OPTION_BYTES = 2**22
MOST_SEGMENT_COLUMNS = 1000
_SCALAR = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[^,:\]} \t\n\r]*+', re.DOTALL)


def read_large(request_type: type[Fields], body: bytes, budget: ByteBudget) -> object:
    scanner = _Scanner(body, budget)
    if scanner.next_is(b"["):
        validate(request_type, [])
    fields = scanner.fields((), request_type.model_fields)
    scanner.at = skip_space(body, scanner.at)
    if scanner.at < len(body):
        raise scanner.error("unexpected content after document")
    return fields


class _Scanner:
    def __init__(self, body: bytes, budget: ByteBudget) -> None:
        self.body = body
        self.budget = budget
        self.at = len(BOM_UTF8) if body.startswith(BOM_UTF8) else 0
        self.option_bytes = 0

    def fields(self, path: Path, known: Collection[str]) -> object:
        """The fields of the request, or of one model."""

        def field(path: Path) -> object:
            name = str(path[-1])
            if name not in known:
                raise invalid(path, unknown_name(name, known))
            if name == "models" and self.next_is(b"["):
                return self.models(path)
            if not (column := COLUMN_FIELDS.get(name)):
                return self.members(path, self.option)
            if column.named:
                return self.members(path, lambda path: self.column(path, column))
            return self.column(path, column)

        return self.members(path, field)

    def members(self, path: Path, read_value: Callable[[Path], object]) -> object:
        if not self.next_is(b"{"):
            return self.option(path)
        members: dict[str, object] = {}
        for count in self.entries(b"}"):
            if count >= MOST_SEGMENT_COLUMNS:
                raise over_limit(path, f"There are more than {MOST_SEGMENT_COLUMNS:,} columns here. Send fewer.")
            if not self.next_is(b'"'):
                raise self.error("expected a key in double quotes")
            key = self.option(path)
            if key in members:
                raise json_text.repeated_key(key)
            self.expect(b":")
            members[key] = read_value((*path, key))
        return members

    def models(self, path: Path) -> list[object]:
        models, most = [], self.budget.limits.max_models
        for count in self.entries(b"]"):
            if count >= most:
                raise over_limit(path, f"There are more than {most:,} models (ROCSERVE_MAX_MODELS). Send fewer.")
            models.append(self.fields((*path, count), Model.model_fields))
        return models

    def column(self, path: Path, field: ColumnField) -> object:
        if not self.next_is(b"["):
            return self.option(path)
        column, self.at = read_column(self.body, self.at, field, path, self.budget)
        return column

    def option(self, path: Path) -> Any:
        """Any value other than a column, parsed by orjson."""
        if self.next_is(b"{"):
            raise invalid(path, "Found an object, which is never taken here. Send a value, or an array of values.")
        start, stop = self.at, self.at + MOST_OPTION_BYTES - self.option_bytes
        self.at = self.end_of_value(stop)
        self.option_bytes += self.at - start
        if self.at >= stop:
            message = f"Options and keys take {MOST_OPTION_BYTES:,} bytes or more. Only columns of data may be so long."
            raise over_limit(path, message)
        return json_text.parse(self.body[start : self.at], self.body, start)

    def end_of_value(self, stop: int) -> int:
        if not self.next_is(b"["):
            scalar = _SCALAR.match(self.body, self.at, stop + 1)
            assert scalar
            return scalar.end()
        try:
            cuts = pieces.cut(self.body, self.at)
            return next(end + 1 for _, end in cuts if end >= stop or self.body[end] == ord("]"))
        except LongEntry:
            return stop

    def entries(self, closer: bytes) -> Iterator[int]:
        """Yields at each entry of the array or object that opens here, and ends past its closing bracket."""
        self.at += 1
        count = 0
        while not self.next_is(closer):
            if count:
                self.expect(b",")
            yield count
            count += 1
        self.at += 1

    def next_is(self, mark: bytes) -> bool:
        self.at = skip_space(self.body, self.at)
        return self.body.startswith(mark, self.at)

    def expect(self, mark: bytes) -> None:
        if not self.next_is(mark):
            raise self.error(f"expected '{mark.decode()}'")
        self.at += 1

    def error(self, cause: str) -> RequestError:
        return json_text.syntax_error(self.body, self.at, cause)
