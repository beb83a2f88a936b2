"""Turning a table into commands, each with a task id that follows from its row."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from difflib import get_close_matches
from functools import lru_cache
from hashlib import sha256
from typing import Any, NamedTuple
from uuid import UUID

import msgspec
from openpyxl.utils import get_column_letter

from casework.backlog.columns import COLUMNS, LOOKALIKES, TIMES_OF_DAY, CellReader, api_name, slug
from casework.backlog.dates import DateOrder, order_of
from casework.backlog.sheets import Table
from casework.errors import Refusal
from casework.policy import Policy
from casework.tasks.creation import CreateTask

_FOOTER = re.compile(
    r"((grand|sub) ?)?totals?\W*(\d.*)?|\(?\d+ (rows?|records?)( \w+)?\W*|page \d+ of \d+"
    r"|(report )?(generated|exported|printed)( on| at|:) ?\d.*|\W*end of (report|file)\W*",
    re.IGNORECASE,
)
_RULE = re.compile(r"[-=_*`~#. ]+")  # a line drawn across the table
_LAST_COLUMN = 16384
# With \x1a, the mark that older systems put at the end of a file.
_INVISIBLE = " \t\r\n\x1a\N{NO-BREAK SPACE}\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"


class Fault(NamedTuple):
    row: int
    column: str
    message: str

    def __str__(self) -> str:
        return f"Row {self.row}, column {self.column}: {self.message}"


class Entry(NamedTuple):
    row: int
    task_id: str
    create: CreateTask


class Reading(NamedTuple):
    entries: list[Entry]  # the rows that could be read
    faults: list[Fault]
    left_out: list[str]  # columns that are no field of createTask


def read_entries(table: Table, policy: Policy, order: DateOrder | None, ignored: Collection[str]) -> Reading:
    entries, faults, _ = reading = Reading([], [], [])
    rows = _texts(table, {slug(name) for name in ignored}, reading)
    dates = (texts[field] for _, texts in rows for field in TIMES_OF_DAY if field in texts)
    # Most columns hold a few values many times.
    read = lru_cache(10_000)(CellReader(policy, order or order_of(dict.fromkeys(dates))).read)
    seen, keys = Counter[bytes](), dict[str, int]()
    for row, texts in rows:
        before = len(faults)
        values = _values(row, texts, read, faults)
        key = values.pop("idempotency_key", None)
        if key is not None and keys.setdefault(key, row) != row:
            faults.append(Fault(row, "idempotencyKey", f"Row {keys[key]} has the same key."))
        if len(faults) == before:
            # Equal rows are separate tasks, told apart by how many came before.
            identity = sha256(msgspec.json.encode(key or values, order="sorted")).digest()
            seen[identity] += 1
            task_id = UUID(bytes=sha256(b"%d %b" % (seen[identity], identity)).digest()[:16], version=5)
            entries.append(Entry(row, str(task_id), CreateTask(**{"name": "", **values})))
    return reading


def _values(
    row: int, texts: dict[str, str], read: Callable[[str, str], Any], faults: list[Fault]
) -> dict[str, Any]:
    values = {}
    for field, text in texts.items():
        try:
            if (value := read(field, text)) is not None:
                values[field] = value
        except ValueError as error:
            faults.append(Fault(row, api_name(field), f"{text[:60]!r} {error}."))
        except Refusal as refusal:
            faults.append(Fault(row, api_name(field), refusal.message))
    return values


def _texts(table: Table, ignored: set[str], reading: Reading) -> list[tuple[int, dict[str, str]]]:
    """Each row's cells that are not empty, by field."""
    fields: dict[int, str] = {}
    for place, name in enumerate(map(slug, table.header)):
        if name in COLUMNS and name not in ignored:
            if COLUMNS[name] in fields.values():
                reading.faults.append(Fault(table.header_row, api_name(COLUMNS[name]), "It appears twice."))
            fields[place] = COLUMNS[name]
    rows, others = [], dict[int, int]()
    for row, cells in table.rows:
        filled = {place: text for place, cell in enumerate(cells) if (text := cell.strip(_INVISIBLE))}
        texts = {fields[place]: text for place, text in filled.items() if place in fields}
        if all(_RULE.fullmatch(text) for text in filled.values()):
            continue
        if "name" in texts and all(COLUMNS.get(slug(text)) == field for field, text in texts.items()):
            continue  # the header again
        if "name" in map(str.lower, filled.values()) and len(COLUMNS.keys() & map(slug, filled.values())) > 1:
            advice = "Import the rows under it as a file of their own."
            reading.faults.append(Fault(row, "name", f"This is a header with other columns. {advice}"))
            break  # they would all be read under the wrong names
        for place in filled.keys() - fields.keys():
            others.setdefault(place, row)
        if _FOOTER.fullmatch(texts.get("name", "")):
            advice = "Delete it or, if it is a task, reword its name."
            reading.faults.append(
                Fault(row, "name", f"This looks like a footer or a row of totals. {advice}")
            )
        rows.append((row, texts))
    for place, row in sorted(others.items()):
        title = table.header[place].strip()[:60] if place < len(table.header) else ""
        label = title or get_column_letter(min(place + 1, _LAST_COLUMN))
        if slug(label) in ignored:
            continue
        if not title and place > max(fields, default=0):
            advice = f"Put text that holds the separator in quotes, name the column, or add --ignore {label}."
            reading.faults.append(Fault(row, label, f"This cell has no header. {advice}"))
        elif meant := _meant(slug(title), set(fields.values())):
            advice = f"If it is {api_name(meant)}, rename it. If not, add --ignore {label!r}."
            reading.faults.append(Fault(table.header_row, label, f"createTask has no such field. {advice}"))
        else:
            reading.left_out.append(label)
    return rows


def _meant(name: str, present: set[str]) -> str | None:
    """Passing over `expedited` in a file with no `isExpedited` would give its cases the wrong deadline."""
    meant = [COLUMNS[match] for match in get_close_matches(name, COLUMNS, cutoff=0.8)]
    meant += [field for field, pattern in LOOKALIKES.items() if re.search(pattern, name)]
    return next((field for field in meant if field not in present), None)
