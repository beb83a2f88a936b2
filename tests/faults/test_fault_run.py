"""A short fault run in each mode, and proof that its checker can fail."""

import sys

import pytest

from faults import sabotage

if sys.platform != "linux":
    pytest.skip("The fault run needs Linux.", allow_module_level=True)

from faults.run import fault_run


def assert_nothing_was_lost(report, kinds):
    assert report.problems == {}
    assert len(report.faults) == kinds
    assert all(report.figures[name] for name in ("actions acknowledged", "timers fired", "retries"))


@pytest.mark.usefixtures("postgres")  # skipped where it is not installed
def test_the_scaled_mode_loses_nothing():
    assert_nothing_was_lost(fault_run("scaled", faults=8, seed=1), kinds=8)


@pytest.mark.parametrize("mount", [True, False], ids=["tmpfs if allowed", "file-size limit"])
def test_the_embedded_mode_loses_nothing(mount):
    assert_nothing_was_lost(fault_run("embedded", faults=4, seed=1, mount=mount), kinds=4)


# Each breakage, with the check that must notice it and what that check must say.
@pytest.mark.parametrize(
    "breakages",
    [
        {
            "lose_actions": ("actions", "should be there 1 times, and is 0"),
            "lose_timers": ("timers", "never fired"),
            "skip_events": ("subscribers", "missed"),
            "stale_lists": ("live lists", "differs"),
        },
        {
            "repeat_actions": ("actions", "should be there 0 times, and is 1"),
            "repeat_timers": ("timers", "fired 2 times"),
            "repeat_outcomes": ("approvals", "has outcomes"),
            "lose_webhooks": ("webhooks", "never arrived"),
            "break_chains": ("audit", "altered"),
        },
    ],
    ids=["losing", "repeating"],
)
def test_the_checker_fails_when_the_product_is_broken(breakages):
    report = fault_run(
        "embedded", faults=0, seed=1, patience=4, mount=False, command=sabotage.command(*breakages)
    )
    for check, words in breakages.values():
        assert any(words in problem for problem in report.problems.get(check, ())), (check, report.problems)
