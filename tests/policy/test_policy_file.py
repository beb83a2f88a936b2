import json
from datetime import date

import pytest
from click.testing import CliRunner

from casework.deadlines.calendar import Calendar, ClockKind
from casework.errors import SetupError
from casework.policy import BUILT_IN, Facts, Queue, SlaType, built_in_policy, holds, parse_policy
from casework_server.cli import main
from casework_server.commands.policy import load_policy

COUNTY = """
[[queues]]
name = "kings"
groups = ["kings-staff"]
push_cap = 15
[[queues]]
name = "rest"
[[routing]]
when = 'data.county == "Kings"'
queue = "kings"
[[routing]]
queue = "rest"
"""


def test_the_built_in_policy():
    policy = built_in_policy()
    assert policy.calendar == Calendar("America/New_York", "US")
    creation = policy.timers.creation_deadline
    assert (creation.after, creation.clock, creation.from_) == ("PT72H", ClockKind.BUSINESS, ("pending",))
    assert {name: (sla.duration, sla.statutory) for name, sla in policy.slas.items()} == {
        "snap_standard": ("P30D", True),
        "snap_expedited": ("P7D", True),
        "medicaid_standard": ("P45D", True),
        "medicaid_disability": ("P90D", True),
    }
    assert policy.route(Facts(programs=("snap",))) == "snap-intake"
    assert policy.route(Facts(programs=("snap", "medicaid"))) == "general-intake"


def test_what_is_left_out_keeps_the_built_in_value():
    policy = parse_policy("""
        calendar = { timezone = "america/chicago", closed = [2027-11-26, "2027-01-04"] }
        timers.creation_deadline = { after = "P2D" }
        sla.snap_standard.duration = "P25D"
        sla.snap_expedited.when = ""
        sla.callback = { duration = "PT4H", clock = "business" }
    """)
    assert policy.calendar == Calendar("America/Chicago", "US", (date(2027, 1, 4), date(2027, 11, 26)))
    assert policy.timers.creation_deadline.clock == ClockKind.BUSINESS
    built_in = built_in_policy().slas["snap_standard"]
    assert policy.slas["snap_standard"] == SlaType("P25D", statutory=True, when=built_in.when)
    assert policy.slas["snap_expedited"].when is None
    assert policy.slas["callback"] == SlaType("PT4H", ClockKind.BUSINESS)


def test_hours_queues_and_routing_are_replaced_whole():
    policy = parse_policy(COUNTY + '[calendar.hours]\nsat = ["13:00-24:00", "8:30 - 12:00"]')
    assert policy.calendar.hours == ((), (), (), (), (), ((510, 720), (780, 1440)), ())
    assert list(policy.queues.values()) == [Queue("kings", ("kings-staff",), 15), Queue("rest")]


@pytest.mark.parametrize(
    ("data", "queue"),
    [
        ({"county": "Kings"}, "kings"),
        ({"county": "Kings", "reference": 10**400}, "kings"),
        ({"county": "Queens"}, "rest"),
        ({"county": None}, "rest"),
        ({}, "rest"),
    ],
)
def test_routing_on_event_data(data, queue):
    assert parse_policy(COUNTY).route(Facts(data=data)) == queue


@pytest.mark.parametrize(
    "when",
    [
        '"SNAP" in programs',
        "programs == ['Snap']",
        'programType in ["TANF", "SNAP"] && data.county == "Kings"',
        'data.county == "Kings" && programs[0].startsWith("SN")',
        'programs.exists(p, data.county == "Kings" && (p == "TANF" || p == "SNAP"))',
        'data["Wanted"] in programs',
    ],
)
def test_program_codes_ignore_letter_case_and_other_text_does_not(when):
    data = {"county": "Kings", "Wanted": "snap"}
    assert holds(when, Facts(program_type="SNAP", programs=("snap",), data=data))
    assert not holds(when, Facts(program_type="WIC", programs=("wic",), data=data))


def test_the_id_follows_meaning_alone():
    assert parse_policy(BUILT_IN).id == parse_policy('calendar.holidays = "us" # same').id
    changed = parse_policy('timers.client_timeout.after = "P31D"')
    assert changed.id != built_in_policy().id
    assert json.loads(changed.document)["timers"]["client_timeout"]["after"] == "P31D"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("calender = {}", "calender: unknown key"),
        ("calendar.zone = 1", "calendar.zone: unknown key"),
        ("calendar = 1", "calendar: expected `table`"),
        ('calendar.timezone = "../Eastern"', "calendar.timezone: '../Eastern' is not a time zone"),
        ('calendar.holidays = "US-ZZ"', "calendar.holidays: 'US-ZZ' is not a known"),
        ('calendar.closed = ["01/02/2027"]', "calendar.closed: '01/02/2027' is not a date"),
        ("calendar.hours = {}", "calendar.hours: there are no open hours"),
        ('calendar.hours.monday = ["09:00-17:00"]', "calendar.hours.monday: unknown key"),
        ('calendar.hours.mon = ["9:00-5:00"]', "calendar.hours.mon: '9:00-5:00' must close after"),
        ('calendar.hours.mon = ["9-5"]', "calendar.hours.mon: '9-5' is not a span"),
        ('calendar.hours.mon = ["09:00-13:00", "12:00-17:00"]', "09:00-13:00 overlaps 12:00-17:00"),
        ('timers.client_timeout.after = "P0D"', "timers.client_timeout.after: A duration must be longer"),
        ('timers.client_timeout.clock = "lunar"', 'timers.client_timeout.clock: a clock is "calendar"'),
        ('timers.creation_deadline.from = ["completed"]', "cannot be escalated from 'completed'"),
        ('timers.creation_deadline.after = "PT87000H"', "creation_deadline.after: That deadline is too far"),
        ('queues = [{name = "a"}]', "routing[1].queue: unknown queue 'snap-intake'; the built-in routing"),
        ('queues = [{name = "a"}, {name = "a"}]', "queues[2].name: there is already a queue"),
        ('queues = [{name = "a"}, {name = "b", group = []}]', "queues[2].group: unknown key"),
        ('queues = [{name = "a", push_cap = 0}]', "queues[1].push_cap: must be from 1"),
        ('routing = [{queue = "nowhere"}]', "routing[1].queue: unknown queue 'nowhere'"),
        ('routing = [{queue = "snap-intake", when = "true"}]', "routing: the last rule must have no"),
        ('routing = [{queue = "snap-intake"}, {queue = "snap-intake"}]', "routing[1].when: only the last"),
        (
            'sla.x = {duration = "P1D", when = "county == 1"}',
            "sla.x.when: unknown variable or function 'county'",
        ),
        ('sla.x = {duration = "P1D", when = "taskType"}', "sla.x.when: a condition must be true or false"),
        ('sla.x = {duration = "P1D", when = "1 +"}', "sla.x.when: Syntax error"),
        ('sla.x = {clock = "business"}', "sla.x.duration: this key is required"),
        ('sla.manual.duration = "P1D"', "sla.manual: the name manual is reserved"),
        ('sla.SNAP_standard.duration = "P1D"', "sla.SNAP_standard: there is already an SLA type"),
        ("[calendar", "not valid TOML"),
        pytest.param("a = " + "[" * 5000, "not valid TOML", id="deep"),
        pytest.param("#" * 1_000_001, "at most 1,000,000 characters", id="long"),
    ],
)
def test_a_fault_names_its_key_and_cause_on_one_line(text, message):
    with pytest.raises(SetupError) as error:
        parse_policy(text)
    assert message in error.value.message
    assert "\n" not in error.value.message


def test_a_file_saved_on_windows_means_the_same(tmp_path):
    path = tmp_path / "policy.toml"
    path.write_text(COUNTY, encoding="utf-8-sig", newline="\r\n")
    assert load_policy(path) == parse_policy(COUNTY)
    path.write_text(COUNTY, encoding="utf-16")
    with pytest.raises(SetupError, match="Save it as UTF-8"):
        load_policy(path)


def test_init_writes_the_built_in_policy_and_never_overwrites(tmp_path):
    path = tmp_path / "policy.toml"
    assert CliRunner().invoke(main, ["policy", "init", str(path)]).exit_code == 0
    assert load_policy(path) == built_in_policy()
    path.write_text(COUNTY)
    again = CliRunner().invoke(main, ["policy", "init", str(path)])
    assert (again.exit_code, path.read_text()) == (1, COUNTY)
    assert "exists" in again.output


def test_check_says_what_a_policy_means_or_what_is_wrong(tmp_path):
    path = tmp_path / "policy.toml"
    assert "No such file" in CliRunner().invoke(main, ["policy", "check", str(path)]).output
    path.write_text(COUNTY)
    result = CliRunner().invoke(main, ["policy", "check"], env={"CASEWORK_POLICY": str(path)})
    assert result.exit_code == 0
    assert "kings is open to kings-staff. New tasks go to the least-loaded member, up to 15" in result.output
    assert "still pending after 72 hours on the business clock is escalated" in result.output
    path.write_text("colour = 1")
    result = CliRunner().invoke(main, ["policy", "check", str(path)])
    assert (result.exit_code, result.output) == (1, f"Error: Policy {path}: colour: unknown key\n")
