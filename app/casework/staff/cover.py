"""Who takes new work for someone who is away."""

from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import NamedTuple

from casework.staff.model import User


class Cover(NamedTuple):
    user_id: str
    explanation: dict[str, str]  # for the event; empty when nothing was delegated


def delegates(directory: Mapping[str, User], user_id: str, time: datetime) -> Iterator[User]:
    """A person's delegate, then that delegate's, and so on. Each comes once, even in a loop."""
    seen = set()
    user = directory.get(user_id)
    while (
        user
        and (absence := user.absence_at(time))
        and absence.delegate_id
        and absence.delegate_id not in seen
    ):
        seen.add(absence.delegate_id)
        user = directory.get(absence.delegate_id) or User(absence.delegate_id)
        yield user


def reachable(directory: Mapping[str, User], user_id: str) -> Iterator[User]:
    """A person, and everyone to whom their work could pass at any time."""
    seen, ahead = {user_id}, [user_id]
    while ahead:
        if user := directory.get(ahead.pop()):
            yield user
            found = {absence.delegate_id for absence in user.absences if absence.delegate_id} - seen
            seen |= found
            ahead += found


def cover_for(
    directory: Mapping[str, User], user_id: str, now: datetime, fits: Callable[[User], bool]
) -> Cover:
    """The first delegate who is present, if they may take the work. Otherwise it stays where it was sent."""
    for delegate in delegates(directory, user_id, now):
        if delegate.absence_at(now) is None and delegate.active and delegate.may_be_staff and fits(delegate):
            # Not the absence's own reason: why someone is away is not for every reader of a task.
            return Cover(delegate.id, {"delegatedFrom": user_id, "delegationReason": "absent"})
    return Cover(user_id, {})
