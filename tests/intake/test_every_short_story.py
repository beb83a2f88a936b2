"""Every sequence of up to four inbound events, in every order of arrival, straight through the rules."""

from datetime import timedelta
from itertools import count, permutations, product

import pytest

from casework.auth.callers import SYSTEM
from casework.change import Change, Missing, Needs, State
from casework.decide import decide
from casework.intake.commands import PublishEvent
from casework.intake.effects import EFFECTS
from casework.policy import built_in_policy
from harness import START

POLICY = built_in_policy()


def left_open(arrivals):
    """Each open task's type, and whether it is expedited. `arrivals` are (minute sent, type)."""
    state, ids = State(directory={}, subjects=frozenset({"a"})), (f"{number:04}" for number in count())
    for minute, type in arrivals:
        sent = START - timedelta(minutes=10 - minute)
        event = {"specversion": "1.0", "id": str(minute), "source": "/tests", "type": type, "subject": "a"}
        command = PublishEvent(event=event | {"time": sent.isoformat(), "data": {"programs": ["snap"]}})
        while True:
            change = Change(state, Needs(), SYSTEM, START, POLICY, ids.__next__)
            try:
                decide(command, change)
                break
            except Missing:  # As in an empty database, whatever it asks for does not exist.
                assert change.needs.records
                state.records |= dict.fromkeys(change.needs.records)
        state.apply(change)
    return sorted((task.task_type, task.is_expedited) for task in state.tasks.values() if task.is_open)


@pytest.mark.parametrize("length", [2, 3, 4])
def test_no_order_loses_doubles_or_slows_a_task(length):
    for story in product(EFFECTS, repeat=length):
        in_order = left_open(enumerate(story))
        for arrivals in permutations(enumerate(story)):
            result = left_open(arrivals)
            assert [type for type, _ in result] == [type for type, _ in in_order], arrivals
            # A task once expedited stays so, even if the report turns out to be for an earlier submission.
            assert all(got >= right for got, right in zip(result, in_order, strict=True)), arrivals
