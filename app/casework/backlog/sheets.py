"""Finding the table in a CSV or xlsx file, as rows of text."""

import csv
import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, time
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import openpyxl
from bs4.dammit import UnicodeDammit
from openpyxl.utils.cell import coordinate_to_tuple

from casework.backlog.columns import COLUMNS, UNCALCULATED, slug
from casework.errors import CaseworkError

MAX_BYTES = 500_000_000  # of a CSV file, or of an xlsx file once unpacked
_HEADER_WITHIN = 50  # rows
_NO_HEADER = f"None of the first {_HEADER_WITHIN} rows is a header with a column called name."
_BOOK = "xl/workbook.xml"
_MERGE = re.compile(rb'mergeCell ref="([A-Z]{1,3}\d{1,7}):[A-Z]{1,3}(\d{1,7})"')
# A formula whose result is missing or 0. One that gave text has t="str", even if the text is empty.
_NO_RESULT = re.compile(
    rb'<c r="([A-Z]{1,3}\d{1,7})"(?: s="\d+"| t="n")*><f[^<>]*>(?:[^<]*</f>)?(?:<v ?/>|<v>(0?)</v>)?</c>'
)
_FORMAT_PART = re.compile(r'\[[^][]*]|"[^"]*"|\\.|.')
_OLD_OR_LOCKED_WORKBOOK = b"\xd0\xcf\x11\xe0"


class Unreadable(CaseworkError):
    """The file as a whole cannot be imported."""


class Table(NamedTuple):
    header_row: int
    header: list[str]
    rows: Iterator[tuple[int, list[str]]]  # numbered as a spreadsheet would


def read_table(path: Path, sheet: str | None, encoding: str | None) -> Table:
    _check_size(path.stat().st_size)
    content = path.read_bytes()
    if not content.strip():
        raise Unreadable("The file is empty.")
    if content.startswith(_OLD_OR_LOCKED_WORKBOOK):
        raise Unreadable("This is an .xls or password-protected workbook. Save it as .xlsx or CSV.")
    if content.startswith(b"PK\x03\x04"):
        return _workbook(content, sheet)
    return _separated(content, encoding)


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Unreadable(f"The file holds more than {MAX_BYTES // 1_000_000} MB. Import it in parts.")


def _header(rows: Iterator[list[str]]) -> tuple[int, int]:
    """How many known columns the likeliest header has, and its place."""
    best = (0, 0)
    with suppress(csv.Error):  # with the wrong separator, quotes make no sense
        for place, cells in enumerate(islice(rows, _HEADER_WITHIN)):
            names = {slug(cell) for cell in cells} & COLUMNS.keys()
            if "name" in names and len(names) > best[0]:
                best = len(names), place
    return best


def _table(rows: Iterator[list[str]], found: int, place: int) -> Table:
    if not found:
        raise Unreadable(_NO_HEADER)
    numbered = islice(enumerate(rows, 1), place, None)
    return Table(*next(numbered), numbered)


def _separated(content: bytes, encoding: str | None) -> Table:
    decoded = UnicodeDammit(content, [encoding] if encoding else [], user_encodings=["utf-8", "cp1252"])
    text = decoded.unicode_markup or ""

    def reader(separator: str, **options: Any) -> Iterator[list[str]]:
        return csv.reader(
            io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, **options
        )

    def rows(separator: str) -> Iterator[list[str]]:
        number = 0
        try:
            for cells in reader(separator, strict=True):
                number += 1
                yield cells
        except csv.Error as error:
            raise Unreadable(f"Row {number + 1} has a stray or unclosed quotation mark ({error}).") from None

    headers = {separator: _header(reader(separator)) for separator in ",;\t|"}
    separator = max(headers, key=lambda separator: headers[separator][0])
    return _table(rows(separator), *headers[separator])


def _workbook(content: bytes, wanted: str | None) -> Table:
    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which are not read
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        _check_size(sum(entry.file_size for entry in archive.infolist()))
        sheets = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets
    except Unreadable:
        raise
    except Exception as error:  # a damaged workbook raises many unrelated types
        raise _damaged(error) from None
    if wanted is not None:
        names = ", ".join(sheet.title for sheet in sheets)
        if not (sheets := [sheet for sheet in sheets if sheet.title.casefold() == wanted.casefold()]):
            raise Unreadable(f"There is no sheet called {wanted}. The sheets are: {names}.")
    tables = [(sheet, header) for sheet in sheets if (header := _header(_cells(sheet)))[0]]
    if len(tables) > 1:
        names = ", ".join(sheet.title for sheet, _ in tables)
        raise Unreadable(f"Several sheets have a name column: {names}. Choose one with --sheet.")
    if not tables:
        raise Unreadable(_NO_HEADER)
    chosen: Any = tables[0][0]
    try:
        # When it streams, openpyxl passes over merges, and gives a formula's result without a word.
        with chosen._get_source() as source:
            xml = source.read()
        is_stale = _BOOK in archive.namelist() and b'fullCalcOnLoad="1"' in archive.read(_BOOK)
    except Exception as error:
        raise _damaged(error) from None
    table = _table(_unmerged(_cells(chosen), _MERGE.findall(xml)), *tables[0][1])
    # Programs that cannot calculate store nothing, or store 0 and ask the spreadsheet to calculate afresh.
    uncalculated = [cell.decode() for cell, zero in _NO_RESULT.findall(xml) if is_stale or not zero]
    return table._replace(rows=_marked(table, uncalculated))


def _marked(table: Table, uncalculated: list[str]) -> Iterator[tuple[int, list[str]]]:
    fields = {place for place, title in enumerate(table.header) if slug(title) in COLUMNS}
    places = defaultdict(list)
    for number, column in map(coordinate_to_tuple, uncalculated):
        if column - 1 in fields:
            places[number].append(column - 1)
    for number, row in table.rows:
        for place in places.get(number, ()):
            row += [""] * (place + 1 - len(row))
            row[place] = UNCALCULATED
        yield number, row


def _damaged(error: Exception) -> Unreadable:
    return Unreadable(f"This is not an xlsx workbook, or it is damaged ({error}).")


def _cells(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs state a smaller size than they write
    try:
        for row in sheet.iter_rows():
            yield ["" if cell.value is None else _shown(cell) for cell in row]
    except Exception as error:
        raise _damaged(error) from None


def _unmerged(rows: Iterator[list[str]], merges: list[tuple[bytes, bytes]]) -> Iterator[list[str]]:
    """A cell merged over several rows shows its value in them all, but holds it only in the first."""
    last_rows: dict[int, dict[int, int]] = defaultdict(dict)
    for first_cell, last_row in merges:
        first_row, column = coordinate_to_tuple(first_cell.decode())
        last_rows[first_row][column - 1] = int(last_row)
    carried: dict[int, tuple[str, int]] = {}
    for number, row in enumerate(rows, 1):
        carried = {place: held for place, held in carried.items() if number <= held[1]}
        if any(row):
            row += [""] * (max(carried, default=-1) + 1 - len(row))
            for place, (text, _) in carried.items():
                row[place] = text
        carried |= {
            place: (row[place], last) for place, last in last_rows.pop(number, {}).items() if place < len(row)
        }
        yield row


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):  # openpyxl leaves Excel's spelling of a carriage return as it is
        return value.replace("_x000D_\n", "\n").replace("_x000D_", "\n")
    if isinstance(value, datetime):
        is_day = value.time() == time() and {*"hHsS"}.isdisjoint(_format_parts(cell.number_format))
        return (value.date() if is_day else value).isoformat()
    if type(value) in (int, float) and value % 1 == 0:
        if abs(value) >= 1e15:  # a spreadsheet has already dropped the later digits
            return f"{value:E}"
        return _masked(str(int(value)), _format_parts(cell.number_format))
    return str(value)


@lru_cache(1000)
def _format_parts(number_format: str) -> tuple[str, ...]:
    """Single codes, with each locale in brackets, quoted text and escaped character as one part."""
    return tuple(_FORMAT_PART.findall(number_format))


def _masked(number: str, parts: tuple[str, ...]) -> str:
    """An id in a format such as 000-00-0000 is what the sheet shows, with its zeros and dashes."""
    if "0" not in parts or any(part[0] not in '0- "\\' for part in parts):
        return number
    number = number.zfill(parts.count("0"))
    first = len(number) - parts.count("0") + 1  # the first place takes any digits to spare
    digits = iter([number[:first], *number[first:]])
    return "".join(next(digits) if part == "0" else part.strip('"').removeprefix("\\") for part in parts)
