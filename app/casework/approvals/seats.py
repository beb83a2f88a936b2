"""Who sits on a step, the tasks they are given, and how their answers are counted."""

from typing import Any, NamedTuple

from msgspec.structs import replace

from casework.approvals.model import Actor, Approval, Decision, Port, Seat, Step, Strategy
from casework.change import Change
from casework.checks import SHORT
from casework.policy.actors import resolve_actor_expression
from casework.staff.commands import is_reserved
from casework.staff.cover import cover_for
from casework.staff.model import User
from casework.tasks.actions import Action
from casework.tasks.history import save_bar, save_new
from casework.tasks.lifecycle import perform
from casework.tasks.model import APPROVAL, Task

MAX_SEATS = 100


class Holder(NamedTuple):
    user_id: str | None
    group: str | None
    explanation: dict[str, str]


def holders(change: Change, approval: Approval, actors: tuple[Actor, ...], **variables: Any) -> list[Holder]:
    """The seats these actors fill now: nobody twice, never the requester, delegates for the absent."""
    directory = change.directory()
    named: dict[Actor, None] = {}
    for actor in actors:
        if actor.expression is None:
            named[actor] = None
            continue
        variables |= {"context": approval.context or {}, "requester": profile(change, approval.requester_id)}
        user_ids = resolve_actor_expression(actor.expression, variables)
        named |= {Actor(user=user_id): None for user_id in user_ids if _is_person(user_id)}
    for user_id in approval.barred_ids:
        named.pop(Actor(user=user_id), None)

    taken = {*approval.barred_ids, *(actor.user for actor in named)}
    found = []
    for actor in named:
        if actor.user is None:
            found.append(Holder(None, actor.group, {}))
        else:
            cover = cover_for(directory, actor.user, change.now, lambda user: user.id not in taken)
            taken.add(cover.user_id)
            found.append(Holder(cover.user_id, None, cover.explanation))
    # A deactivated person keeps a seat beside others, since dropping it would weaken ALL.
    anyone_left = any(directory.get(h.user_id or "", User("")).active for h in found)
    return found if anyone_left else []


def _is_person(user_id: str) -> bool:
    return (
        bool(user_id.strip()) and len(user_id) <= SHORT and "\0" not in user_id and not is_reserved(user_id)
    )


def profile(change: Change, user_id: str | None) -> dict[str, Any]:
    """A directory record as expressions see it."""
    user = change.directory().get(user_id or "") or User(user_id or "")
    return {
        "id": user_id,
        "name": user.name,
        "email": user.email,
        "roles": [role.value for role in user.roles],
        "groups": list(user.groups),
        "supervisorId": user.supervisor_id,
        "active": user.active,
    }


def seat(change: Change, approval: Approval, found: list[Holder]) -> Approval:
    """Give each holder a task."""
    seats = tuple(Seat(change.new_id(), holder.user_id, holder.group) for holder in found)
    approval = replace(
        approval, seats=seats, task_ids=(*approval.task_ids, *(seat.task_id for seat in seats))
    )
    for holder, place in zip(found, seats, strict=True):
        task = Task(
            place.task_id,
            approval.title,
            change.now,
            change.now,
            description=approval.description,
            task_type=APPROVAL,
            subject_type=approval.subject_type,
            subject_id=approval.subject_id,
            assigned_to_id=holder.user_id,
            barred_ids=_barred(approval, place),
            approval_id=approval.id,
            group=holder.group,
            is_escalated=approval.is_escalated,
            expires_at=approval.expires_at,
        )
        save_new(change, task, **holder.explanation)
    absent = [holder.explanation["delegatedFrom"] for holder in found if holder.explanation]
    return _admit(approval, absent)


def fill(approval: Approval, task_id: str, user_id: str | None, decision: Decision | None) -> Approval:
    """Put someone in a seat. Unless that settles the step, `update_bars` must follow."""
    filled = Seat(task_id, user_id, None, decision)
    seats = tuple(filled if place.task_id == task_id else place for place in approval.seats)
    return _admit(replace(approval, seats=seats))


def update_bars(change: Change, approval: Approval) -> Approval:
    """Bar those who have a seat from the others."""
    for place in approval.waiting:
        save_bar(change, change.task(place.task_id), _barred(approval, place))
    return approval


def hand_over(change: Change, task: Task) -> None:
    approval = change.get(Approval, task.approval_id or "")
    assert approval is not None
    change.put(update_bars(change, fill(approval, task.id, task.assigned_to_id, None)))


def _barred(approval: Approval, place: Seat) -> tuple[str, ...]:
    others = (other.user_id for other in approval.seats if other.user_id and other.task_id != place.task_id)
    return tuple(dict.fromkeys([*approval.barred_ids, *others]))


def _admit(approval: Approval, also: list[str] | None = None) -> Approval:
    viewers = [f"approver:{s.user_id}" if s.user_id else f"group:{s.group}" for s in approval.seats]
    viewers += [f"approver:{user_id}" for user_id in also or ()]
    return replace(approval, viewers=tuple(dict.fromkeys([*approval.viewers, *viewers])))


def vacate(change: Change, approval: Approval, outcome: str, reason: str) -> Approval:
    """Cancel the tasks of the seats that have not answered."""
    for place in approval.waiting:
        perform(change, change.task(place.task_id), Action.CANCEL, outcome=outcome, reason=reason)
    return replace(approval, seats=())


def tally(step: Step, decisions: list[Decision | None]) -> Port | None:
    needed = {Strategy.ANY: 1, Strategy.ALL: len(decisions), Strategy.QUORUM: step.quorum or 1}[step.strategy]
    if decisions.count(Decision.APPROVE) >= needed:
        return Port.APPROVED
    if len(decisions) - decisions.count(Decision.REJECT) < needed:
        return Port.REJECTED
    return None
