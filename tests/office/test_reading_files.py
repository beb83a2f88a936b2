"""Files as people save them give the same tasks as a clean one, or a message that names the cause."""

import io
import zipfile
from datetime import date, datetime

import openpyxl
import pytest

from casework.backlog.rows import read_entries
from casework.backlog.sheets import Unreadable, read_table
from casework_server.commands.policy import load_policy

POLICY = load_policy(None)
CLEAN = """name,taskType,programType,isExpedited,filedAt,subjectId
José,application_review,snap,true,2026-09-13,007
"""


@pytest.fixture
def read(tmp_path):
    def read(content, order=None, ignored=(), sheet=None):
        path = tmp_path / "backlog"
        if isinstance(content, openpyxl.Workbook):
            content.save(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_entries(read_table(path, sheet, None), POLICY, order, ignored)

    return read


def tasks(reading):
    assert reading.faults == []
    return [(entry.task_id, entry.create) for entry in reading.entries]


def faults(reading):
    return "\n".join(map(str, reading.faults))


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", " , ")),
        *(CLEAN.replace("\n", ending) for ending in ("\r\n", "\r", ",,\n,,,\n\n")),
        CLEAN + "\x1a",
        CLEAN.replace("007", '="007"'),
        "Backlog, September\n\n" + CLEAN + "-----\n" + CLEAN.partition("\n")[0],
        "Name,Task type,PROGRAM_TYPE,Is expedited?,Filed at,Subject ID,Remarks,queueId\n"
        "José,Application Review,SNAP.,Yes,9/13/2026,007,ring first,N/A",
    ],
)
def test_other_forms_give_the_same_task(read, content):
    assert tasks(read(content)) == tasks(read(CLEAN)) != []


def test_a_workbook_gives_the_same_task(read):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Cases")
    sheet.append(CLEAN.partition("\n")[0].split(","))
    sheet.append(["José", "application_review", "snap", True, date(2026, 9, 13), 7])
    sheet["F2"].number_format = "000"
    assert tasks(read(book)) == tasks(read(CLEAN))
    book.copy_worksheet(sheet)
    with pytest.raises(Unreadable, match="--sheet"):
        read(book)
    assert tasks(read(book, sheet="cases")) == tasks(read(CLEAN))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2026-09-13", "2026-09-13T00:00-04:00"),
        ("2026-12-13 23:30", "2026-12-13T23:30-05:00"),
        ("2026-09-13T23:30:00Z", "2026-09-13T23:30Z"),
        ("2026/9/2", "2026-09-02T00:00-04:00"),
        ("20260902", "2026-09-02T00:00-04:00"),
        ("13.09.2026", "2026-09-13T00:00-04:00"),
        ("9/13/26 2:05 PM", "2026-09-13T14:05-04:00"),
        ("Sep 2, 2026", "2026-09-02T00:00-04:00"),
        ("02-Sep-26", "2026-09-02T00:00-04:00"),
        ("Wednesday, 2 September 2026 10:00 EDT", "2026-09-02T10:00-04:00"),
        ("Sep 2 2026 10:00 GMT-0700", "2026-09-02T10:00-07:00"),
        ("2026-09-02 10:00 UTC", "2026-09-02T10:00Z"),
        ("13.09.2026 14.30", "2026-09-13T14:30-04:00"),
        ("02-SEP-26 02.30.00.000000 PM", "2026-09-02T14:30-04:00"),
        ("10:00 13.09.26", "2026-09-13T10:00-04:00"),
        ("2026-09-02 10:00:00.5 -0700", "2026-09-02T10:00:00.5-07:00"),
        ("46267.5", "2026-09-02T12:00-04:00"),
    ],
)
def test_dates(read, text, expected):
    ((_, task),) = tasks(read(f'name,filedAt\na,"{text}"'))
    assert task.filed_at == datetime.fromisoformat(expected)


@pytest.mark.parametrize("text", ["2026-09-13", "46278", "46278.00"])
def test_a_deadline_with_no_time_is_the_end_of_that_day(read, text):
    ((_, task),) = tasks(read(f"name,slaDeadline\na,{text}"))
    assert task.sla_deadline == datetime.fromisoformat("2026-09-13T23:59:59-04:00")


def test_day_and_month_are_told_apart_by_the_other_rows_or_by_the_option(read):
    one = "name,filedAt\na,02/09/2026\n"
    assert "--date-order" in faults(read(one))
    assert "--date-order" in faults(read(one + "b,13/09/2026\nc,09/13/2026"))
    assert "--date-order" in faults(read(one + "b,2026-09-02 14.05.30"))
    assert tasks(read(one + "b,13/09/2026"))[0][1].filed_at.month == 9
    assert tasks(read(one, "mdy"))[0][1].filed_at.month == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,filedAt\na,September 2026", "Row 2, column filedAt: 'September 2026' is not a whole date"),
        ("name,filedAt\na,Sep 2", "is not a whole date"),
        ("name,filedAt\na,2026-09-05 2026-09-02", "is not a whole date"),
        ("name,filedAt\na,2026-09-02-04:00", "is not a whole date"),
        ("name,subjectId\na,1\n\nsubjectId,name\n2,b", "Row 4, column name: This is a header"),
        ("name\na\n*** End of report ***", "footer"),
        ("name,subjectId\na,1E+11", "rounded"),
        ("name,filedAt\na,2026-02-30", "no day 30 of month 2"),
        ("name,filedAt\na,26-09-02", "--date-order"),
        ("name,filedAt\na,2026-09-02 10:00 PST", "is in PST"),
        ("name,filedAt\na,1899-12-30", "years 1970 to 2199"),
        ("name,isExpedited\n\na,maybe", "Row 3, column isExpedited: 'maybe' is not yes or no"),
        ("name,programType\na,snap/medicaid", "more than one program"),
        ("name,subjectId\na,1.23457E+11", "rounded"),
        ("name,programType\na,#REF!", "error value"),
        ("name,expedited\na,yes", "If it is isExpedited, rename it"),
        ("name,Name\na,b", "appears twice"),
        ("name\nDoe, Jane", "Row 2, column B: This cell has no header"),
        ("name,subjectId\na,1\nTotal,1", "row of totals"),
        ("name,idempotencyKey\na,1\nb,1", "Row 2 has the same key"),
    ],
)
def test_faults_name_row_column_and_cause(read, content, message):
    assert message in faults(read(content))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("title\na", "called name"),
        ('name\n"a\nb', "Row 2 has a stray"),
        (b"PK\x03\x04", "damaged"),
    ],
)
def test_an_unreadable_file_is_refused_whole(read, content, message):
    with pytest.raises(Unreadable, match=message):
        read(content)


def test_other_columns_are_named_unless_ignored(read):
    reading = read("name,remarks,expedited\na,b,c", ignored=["Expedited"])
    assert (reading.faults, reading.left_out) == ([], ["remarks"])


def test_a_cell_merged_down_counts_for_each_of_its_rows(read):
    book = openpyxl.Workbook()
    for row in (["Backlog"], ["name", "programType"], ["a", "snap"], ["b"], ["c"]):
        book.active.append(row)
    book.active.merge_cells("A1:B1")
    book.active.merge_cells("B3:B4")
    assert [task.program_type for _, task in tasks(read(book))] == ["snap", "snap", None]


def workbook(field, value, number_format="General"):
    book = openpyxl.Workbook()
    book.active.append(["name", field])
    book.active.append(["a", value])
    book.active["B2"].number_format = number_format
    return book


def rewritten(book, *replacements):
    """As another program would have saved it."""
    saved, result = io.BytesIO(), io.BytesIO()
    book.save(saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(result, "w") as target:
        for name in source.namelist():
            content = source.read(name).replace(b" />", b"/>").replace(b"<v></v>", b"<v/>")
            for old, new in replacements:
                content = content.replace(old, new)
            target.writestr(name, content)
    return result.getvalue()


@pytest.mark.parametrize(
    ("field", "value", "number_format", "text"),
    [
        ("slaDeadline", date(2026, 9, 13), r"[$-x-sysdate]dddd\,\ mmmm\ dd\,\ yyyy", "2026-09-13"),
        ("slaDeadline", date(2026, 9, 13), r"[$-en-US]d\-mmm\-yy;@", "2026-09-13"),
        ("slaDeadline", date(2026, 9, 13), "m/d/yy h:mm", "2026-09-13 00:00"),
        ("subjectId", 12345678, r"000\-00\-0000", "012-34-5678"),
        ("subjectId", 12345, '"A-"000', "A-12345"),
        ("subjectId", 1234, "#,##0.00", "1234"),
        ("description", "one_x000D_\ntwo", "General", '"one\r\ntwo"'),
    ],
)
def test_a_cell_is_read_as_the_sheet_shows_it(read, field, value, number_format, text):
    assert tasks(read(workbook(field, value, number_format))) == tasks(read(f"name,{field}\na,{text}"))


def test_a_formula_counts_only_once_it_has_been_calculated(read):
    book = workbook("isExpedited", "=1=1")
    zero, calculated = (b"<v/>", b"<v>0</v>"), (b' fullCalcOnLoad="1"', b"")
    for content in (book, rewritten(book, zero), rewritten(book, calculated)):
        assert "Row 2, column isExpedited: '#UNCALCULATED!' is a formula" in faults(read(content))
    plain = tasks(read("name\na"))
    assert tasks(read(rewritten(book, zero, calculated))) == plain
    assert tasks(read(rewritten(book, (b'<c r="B2"', b'<c r="B2" t="str"')))) == plain
    assert tasks(read(workbook("remarks", "=1=1"))) == plain
    assert tasks(read(rewritten(book, (b"<v/>", b"<v>1</v>"))))[0][1].is_expedited
