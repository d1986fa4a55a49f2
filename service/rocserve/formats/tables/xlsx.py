"""The cells of an .xlsx workbook (ECMA-376), read as a stream.

The fast workbook libraries allocate the whole rectangle between the first and the last cell, so that one stray cell can
abort the process. Here, memory is proportional to the cells that are asked for.
"""

import io
import posixpath
import re
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import cache, partial
from string import ascii_uppercase, digits
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser, fromstring
from zipfile import BadZipFile, ZipFile

import polars as pl

from rocserve.errors import malformed
from rocserve.frozen import frozen

# A row number counted from 1, a column number counted from 0, and the text. An int stands for a shared string.
Cell = tuple[int, int, str | int | None]

_BLOCK_BYTES = 2**18
_MAX_COLUMNS = 16_384
_ERRORS = (BadZipFile, ParseError, zlib.error, EOFError, OSError, RuntimeError, LookupError, ValueError, OverflowError)
_BUILT_IN_DATE_FORMATS = {*range(14, 23), *range(27, 37), 45, 47, *range(50, 59)}
# Quoted and escaped text, padding, colours and locales, in which letters do not stand for parts of a date.
_FORMAT_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_MERGED = re.compile(rb"""mergeCell\s+ref\s*=\s*["']([A-Z]{1,3})([0-9]{1,7}):([A-Z]{1,3})([0-9]{1,7})["']""")
_ESCAPE = re.compile(r"_x(00[0-9A-Fa-f]{2})_")
_BOOLEANS = {"0": "false", "1": "true"}


@frozen
class Worksheet:
    name: str
    is_visible: bool
    member: str
    """The name of its file in the zip archive."""


@contextmanager
def reporting_damage() -> Iterator[None]:
    try:
        yield
    except _ERRORS:
        raise malformed("The workbook is damaged, or is another kind of zip archive. Save it again as .xlsx.") from None


class Workbook:
    """An open workbook. Use it within `reporting_damage`."""

    def __init__(self, data: bytes) -> None:
        self._archive = ZipFile(io.BytesIO(data))
        self._members = {name.replace("\\", "/").lower(): name for name in self._archive.namelist()}
        main = dict(self._relationships("").values())["officeDocument"]
        related, root = self._relationships(main), self._parse(main)
        self.sheets = [
            Worksheet(sheet.attrib["name"], sheet.get("state", "visible") == "visible", related[value][1])
            for sheet in root.iterfind("{*}sheets/{*}sheet")
            for key, value in sheet.items()
            if key.endswith("}id") and related[value][0] == "worksheet"
        ]
        by_type = dict(related.values())
        self._shared_strings = by_type.get("sharedStrings")
        self._date_styles = _date_styles(self._parse(by_type["styles"])) if "styles" in by_type else set()
        is_1904 = any(entry.get("date1904") in ("1", "true") for entry in root.iterfind("{*}workbookPr"))
        self._epoch = datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 30)

    def merged_ranges(self, sheet: Worksheet) -> pl.DataFrame:
        """The first and last row and column of each merged range. They are stored after the cells."""
        found, previous = set(), b""
        for block in self._blocks(sheet.member):
            found.update(_MERGED.findall(previous[-100:] + block))
            previous = block
        ranges = [(int(top), int(end), _column(a.decode()), _column(b.decode())) for a, top, b, end in sorted(found)]
        return pl.DataFrame(ranges, dict.fromkeys(["top", "bottom", "left", "right"], pl.Int64), orient="row")

    def rows(self, sheet: Worksheet, columns: Collection[int] | None = None) -> Iterator[list[Cell]]:
        """The cells of each row that has a value. Given `columns`, most cells of other columns are left out."""
        blocks = self._blocks(sheet.member)
        if columns is not None:
            blocks = map(partial(_skipping_pattern(columns).sub, _first_group), blocks)
        number = 0
        for row in _children(blocks, "*/{*}sheetData"):
            number, column, cells = int(row.get("r") or number + 1), -1, list[Cell]()
            if not 0 < number < 2**31:
                raise ValueError
            namespace = row.tag.removesuffix("row")
            value_tag, inline_tag = namespace + "v", namespace + "is"
            for cell in row:
                column = _column(place.rstrip(digits)) if (place := cell.get("r")) else column + 1
                if value := cell.findtext(value_tag):
                    cells.append((number, column, self._value(cell, value)))
                elif (inline := cell.find(inline_tag)) is not None:
                    cells.append((number, column, _text(inline, namespace)))
            if cells:
                yield cells

    def shared_strings(self, indexes: Collection[int]) -> dict[int, str]:
        found: dict[int, str] = {}
        if indexes:
            for index, item in enumerate(_children(self._blocks(self._shared_strings or ""), "*")):
                if index in indexes:
                    found[index] = _text(item, item.tag.removesuffix("si"))
                    if len(found) == len(indexes):
                        return found
            raise IndexError
        return found

    def _value(self, cell: Element, value: str) -> str | int | None:
        match cell.get("t", "n"):
            case "n" if cell.get("s", "0") in self._date_styles and 0 <= (days := float(value)) < 2_957_004:
                time = self._epoch + timedelta(milliseconds=round(days * 86_400_000))
                return str(time).removesuffix("000")
            case "n":
                # Excel stores 0.1 with 17 digits, as 0.10000000000000001.
                return value if value.isdigit() else repr(float(value)).removesuffix(".0")
            case "s":
                return range(2**31).index(int(value))
            case "b":
                return _BOOLEANS.get(value, value)
            case "e":
                return None
            case _:
                return value

    def _blocks(self, member: str) -> Iterator[bytes]:
        with self._archive.open(self._members[member.lower()]) as file:
            yield from iter(partial(file.read, _BLOCK_BYTES), b"")

    def _parse(self, member: str) -> Element:
        return fromstring(b"".join(self._blocks(member)))

    def _relationships(self, member: str) -> dict[str, tuple[str, str]]:
        """The type and the target of each of a member's relationships, by id."""
        folder, name = posixpath.split(member)
        return {
            entry.attrib["Id"]: (
                posixpath.basename(entry.attrib["Type"]),
                posixpath.normpath(posixpath.join(folder, entry.attrib["Target"])).lstrip("/"),
            )
            for entry in self._parse(posixpath.join(folder, "_rels", f"{name}.rels"))
        }


def _children(blocks: Iterator[bytes], path: str) -> Iterator[Element]:
    """The children of one element of an XML document, each discarded once it has been yielded."""
    builder = TreeBuilder()
    # An element around the document gives access to the unfinished tree, without a Python call for each tag.
    outer, parser = builder.start("outer", {}), XMLParser(target=builder)
    for block in blocks:
        parser.feed(block)
        if (parent := outer.find(path)) is not None:
            yield from parent[:-1]
            del parent[:-1]
    parser.close()
    if (parent := outer.find(path)) is not None:
        yield from parent


def _skipping_pattern(columns: Collection[int]) -> re.Pattern[bytes]:
    """Matches adjacent cells outside `columns`, to spare the XML parser most of a wide sheet.

    The first cell with a value is captured and kept, since it shows that the row is not empty. Cells that are written
    in an unusual way do not match, and are parsed.
    """
    start = rb'<c r="(?!(?:%b)[0-9])' % "|".join(map(_letters, columns)).encode()
    with_value = rb"%b[^>]*+(?<!/)>(?:<f[^<]*+(?:</f>)?+)?+(?:<v>[^<]++</v>|<is><t[^<]*+</t></is>)</c>" % start
    return re.compile(rb'(%b)(?:%b|%b[^>]*+(?<=/)>)+(?=<c r="|</row>)' % (with_value, with_value, start))


def _first_group(match: re.Match[bytes]) -> bytes:
    return match[1]


def _text(item: Element, namespace: str) -> str:
    """A plain or formatted string, without its phonetic guides."""
    if len(item) != 1 or (text := item.findtext(namespace + "t")) is None:
        text = "".join(part.findtext(namespace + "t", "") for part in (item, *item.findall(namespace + "r")))
    return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text) if "_x" in text else text


def _date_styles(styles: Element) -> set[str]:
    """The numbers of the cell styles that show a number as a date or a time."""
    is_date = dict.fromkeys(map(str, _BUILT_IN_DATE_FORMATS), True)
    for entry in styles.iterfind("{*}numFmts/{*}numFmt"):
        code = _FORMAT_LITERALS.sub("", entry.get("formatCode", "")).lower().replace("standard", "")
        is_date[entry.get("numFmtId", "")] = not set(code).isdisjoint("ymdhs")
    formats = [entry.get("numFmtId", "0") for entry in styles.iterfind("{*}cellXfs/{*}xf")]
    return {str(style) for style, format_ in enumerate(formats) if is_date.get(format_)}


@cache
def _column(letters: str) -> int:
    number = 26 * (_column(letters[:-1]) + 1 if letters[1:] else 0) + ascii_uppercase.index(letters[-1])
    if number >= _MAX_COLUMNS:
        raise ValueError
    return number


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + ascii_uppercase[column % 26]
