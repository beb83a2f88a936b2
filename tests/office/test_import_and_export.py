import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import moment

BACKLOG = """name,taskType,programType,isExpedited,filedAt
Standard,application_review,snap,no,2026-08-20
Late,application_review,snap,yes,2026-08-20
Call back,,,,
Call back,,,,
"""


def run_import(site, text, *options):
    path = site.folder / "backlog.csv"
    path.write_text(text, encoding="utf-8")
    return site.run("import", path, *options)


def test_imported_tasks_get_their_real_deadlines_and_are_never_doubled(office):
    sam = office.supervisor()
    assert run_import(office, BACKLOG, "--dry-run").stdout == "Would import 4 tasks.\n"
    assert sam.tasks() == []
    assert run_import(office, BACKLOG).stdout == "Imported 4 tasks.\n"
    late, standard, _, _ = sam.tasks()
    assert moment(standard["statutoryDeadline"]) == moment("2026-09-19T23:59:59-04:00")
    assert sam.history(late) == ["created", "workflow.sla_breach", "sla_breached"]
    assert sam.tasks(search="stand") == [standard]

    header, *rows = BACKLOG.splitlines()
    again = run_import(office, "\n".join([header, "New", *reversed(rows)]))
    assert again.stdout == "Imported 1 task. Skipped 4 rows imported before.\n"
    assert len(sam.tasks()) == 5


def test_a_dry_run_under_another_policy_leaves_no_trace(office):
    policy, path = office.folder / "other.toml", office.folder / "backlog.csv"
    policy.write_text('[[queues]]\nname = "other"\n[[routing]]\nqueue = "other"\n')
    path.write_text(BACKLOG)
    stored = "SELECT id FROM queues UNION ALL SELECT id FROM policies ORDER BY id"
    before = office.sql(stored)
    office.run("import", path, "--dry-run", env={"CASEWORK_POLICY": str(policy)}, check=True)
    assert office.sql(stored) == before


def test_two_imports_at_once_double_nothing(office):
    path = office.folder / "backlog.csv"
    path.write_text("name\n" + "\n".join(f"Case {n}" for n in range(1200)))
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: office.run("import", path, check=True), range(2)))
    assert office.sql("SELECT (SELECT count(*) FROM tasks), count(*) FROM events") == [(1200, 1200)]


def test_any_fault_stops_the_whole_import(office):
    faulty = "Undated,application_review,snap,,\n,,snap,,\nSoon,,,,2027-01-01\nOdd,,,perhaps,\n"
    result = run_import(office, BACKLOG + faulty)
    assert result.returncode == 1
    assert result.stderr.splitlines() == [
        "Row 6, column filedAt: filedAt is needed, because the snap_standard deadline counts from it.",
        "Row 7, column name: name must not be empty.",
        "Row 8, column filedAt: filedAt is in the future.",
        "Row 9, column isExpedited: 'perhaps' is not yes or no.",
        "Error: 4 faults. Nothing was imported.",
    ]
    assert office.admin().tasks() == []


def test_cases_that_would_get_no_statutory_deadline_are_named(shared_office):
    odd = "A,application_review,Food Stamps,,\n" * 2 + "B,,snap,,2026-08-20\n"
    result = run_import(shared_office, BACKLOG + odd, "--dry-run")
    assert result.stdout == "Would import 7 tasks.\n"
    assert [
        line.removeprefix("No statutory deadline applies to ") for line in result.stderr.splitlines()
    ] == [
        "taskType 'application_review' with programType 'food stamps': 2 rows, from row 6.",
        "taskType '' with programType 'snap': 1 row, from row 8.",
    ]


def test_an_import_does_not_quietly_use_other_settings_than_the_servers(office):
    path = office.folder / "backlog.csv"
    path.write_text(BACKLOG)
    result = office.run("import", path, env={"CASEWORK_POLICY": None})
    assert (result.returncode, "Set CASEWORK_POLICY" in result.stderr) == (1, True)
    assert office.admin().tasks() == []
    assert sorted(office.sql("SELECT id FROM queues")) == [("closed",), ("open",)]

    elsewhere = {"CASEWORK_POLICY": None, "CASEWORK_DATABASE_URL": None, "CASEWORK_REDIS_URL": None}
    elsewhere["CASEWORK_DATA_DIR"] = office.folder / "mistyped"
    assert "Making a new database" in office.run("import", path, env=elsewhere, check=True).stderr
    assert office.run("import", path, env=elsewhere, check=True).stderr == ""


def test_export_keeps_formulas_as_text_in_csv_and_values_exact_in_json_lines(office):
    names = ["=1+1", " @SUM(A1)", "-2", 'Zoë, "Z"\nsecond line']
    tasks = [office.system().create(name=name) for name in names]
    office.supervisor().do("cancel", tasks[0])
    path = office.folder / "tasks.csv"
    office.run("export", "tasks", "-o", path, check=True)
    rows = list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))
    assert [row["name"] for row in rows] == ["'=1+1", "' @SUM(A1)", "'-2", names[3]]
    assert path.stat().st_mode & 0o077 == 0

    def lines(*args):
        return list(
            map(json.loads, office.run("export", *args, "--format", "jsonl", check=True).stdout.splitlines())
        )

    assert [task["name"] for task in lines("tasks", "--open")] == names[1:]
    first, *rest = office.admin().events()
    exported = lines("events", "--after", first["cursor"])
    assert [{key: event[key] for key in first} for event in exported] == rest


def test_an_export_that_cannot_be_made_says_why(shared_office):
    result = shared_office.run("export", "--queue", "Open")
    assert (result.stdout, result.stderr) == (
        "",
        "Error: There is no queue 'Open'. The queues are: closed, open.\n",
    )
    shared_office.run("export", "--queue", "open", check=True)
    if Path("/dev/full").exists():
        full = shared_office.run("export", "-o", "/dev/full")
        assert full.stderr == "Error: Cannot write /dev/full: No space left on device.\n"
