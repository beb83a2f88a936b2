"""Finding the table in a CSV or xlsx file, as rows of text."""

import csv
import io
import re
import warnings
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import openpyxl
from bs4.dammit import UnicodeDammit
from openpyxl.styles.numbers import is_datetime
from openpyxl.utils.cell import coordinate_to_tuple

from casework.backlog.columns import COLUMNS, slug
from casework.errors import CaseworkError

MAX_BYTES = 500_000_000  # of a CSV file, or of an xlsx file once unpacked
_HEADER_WITHIN = 50  # rows
_MERGE = re.compile(rb'mergeCell ref="([A-Z]{1,3}\d{1,7}):[A-Z]{1,3}(\d{1,7})"')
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
        raise Unreadable(f"None of the first {_HEADER_WITHIN} rows is a header with a column called name.")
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
        _check_size(sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).infolist()))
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
    return _table(_unmerged(tables[0][0]), *tables[0][1]) if tables else _table(iter(()), 0, 0)


def _damaged(error: Exception) -> Unreadable:
    return Unreadable(f"This is not an xlsx workbook, or it is damaged ({error}).")


def _cells(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs state a smaller size than they write
    try:
        for row in sheet.iter_rows():
            yield ["" if cell.value is None else _shown(cell) for cell in row]
    except Exception as error:
        raise _damaged(error) from None


def _unmerged(sheet: Any) -> Iterator[list[str]]:
    """A cell merged over several rows shows its value in them all, but holds it only in the first."""
    last_rows: dict[int, dict[int, int]] = defaultdict(dict)
    # When it streams, openpyxl passes over merges. Damage is reported as the cells are read.
    with suppress(zipfile.BadZipFile, zlib.error), sheet._get_source() as source:
        for cells in _MERGE.findall(source.read()):
            first_row, column = coordinate_to_tuple(cells[0].decode())
            last_rows[first_row][column - 1] = int(cells[1])
    carried: dict[int, tuple[str, int]] = {}
    for number, row in enumerate(_cells(sheet), 1):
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
    if isinstance(value, datetime):
        is_day = value.time() == time() and is_datetime(cell.number_format.lower()) == "date"
        return (value.date() if is_day else value).isoformat()
    if type(value) in (int, float) and value % 1 == 0:
        if abs(value) >= 1e15:  # a spreadsheet has already dropped the later digits
            return f"{value:E}"
        return str(int(value)).zfill(len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 0)
    return str(value)
