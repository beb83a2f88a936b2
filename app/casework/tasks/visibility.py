"""Who can see what. `store/visibility.py` says the same in SQL."""

from casework.approvals.model import Approval
from casework.auth.callers import Caller
from casework.tasks.model import Task


def can_see_task(caller: Caller, task: Task, approval: Approval | None) -> bool:
    if task.approval_id is not None:
        return approval is not None and can_see_approval(caller, approval)
    if task.queue_id in caller.queues or caller.is_admin or caller.is_system:
        return True
    return task.assigned_to_id == caller.id and caller.is_staff


def can_see_approval(caller: Caller, approval: Approval) -> bool:
    return caller.is_admin or not badges(caller).isdisjoint(approval.viewers)


def badges(caller: Caller) -> set[str]:
    """The entries of `Approval.viewers` that let this caller in."""
    found = {f"requester:{caller.id}"}
    if caller.is_staff:
        found.update(f"approver:{user_id}" for user_id in (caller.id, *caller.reports))
        found.update(f"group:{group}" for group in caller.groups)
    return found
