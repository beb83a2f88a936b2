"""Giving a new task to the least-loaded member of its queue, where the policy asks for that."""

from msgspec.structs import replace

from casework.auth.callers import SYSTEM, Role
from casework.change import Change
from casework.policy import Queue
from casework.tasks.history import save
from casework.tasks.model import DETERMINATION, Task


def push(change: Change, task: Task) -> Task:
    queue = change.policy.queues[task.queue_id or ""]
    if queue.push_cap is None:
        return task
    change.lock("push")  # or two servers could both fill someone's last place
    role = Role.SUPERVISOR if task.task_type == DETERMINATION else Role.CASE_WORKER
    members = change.team((queue.name, role), lambda: _members(change, queue, role))
    loads = change.state.loads_after(change)  # a follow-up's parent no longer counts
    if task.barred_ids:
        members = [user_id for user_id in members if user_id not in task.barred_ids]
    user_id = min(members, key=loads.__getitem__, default=None)
    if user_id is None or loads[user_id] >= queue.push_cap:
        return task
    actor, change.actor = change.actor, SYSTEM
    data = {"assignedToId": user_id, "queueId": task.queue_id, "reason": "least_loaded"}
    task = save(change, replace(task, assigned_to_id=user_id), "assigned", data)
    change.actor = actor
    return task


def _members(change: Change, queue: Queue, role: Role) -> list[str]:
    """In order of id, which settles a tie."""
    return sorted(
        user.id
        for user in change.directory().values()
        if user.active
        and role in user.roles
        and queue.is_open_to(user.groups)
        and user.absence_at(change.now) is None
    )
