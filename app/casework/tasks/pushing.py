"""Giving a new task to the least-loaded member of its queue, where the policy asks for that."""

from msgspec.structs import replace

from casework.auth.callers import SYSTEM, Role
from casework.change import Change
from casework.tasks.history import save
from casework.tasks.model import DETERMINATION, Task


def push(change: Change, task: Task) -> Task:
    queue = change.policy.queues[task.queue_id or ""]
    if queue.push_cap is None:
        return task
    change.lock("push")  # or two servers could both fill someone's last place
    role = Role.SUPERVISOR if task.task_type == DETERMINATION else Role.CASE_WORKER
    members = [
        user.id
        for user in change.directory().values()
        if user.active
        and role in user.roles
        and (not queue.groups or not set(queue.groups).isdisjoint(user.groups))
        and user.absence_at(change.now) is None
        and user.id not in task.barred_ids
    ]
    with_room = [(load, user_id) for user_id, load in change.loads(members).items() if load < queue.push_cap]
    if not with_room:
        return task
    _, user_id = min(with_room)
    actor, change.actor = change.actor, SYSTEM
    data = {"assignedToId": user_id, "queueId": task.queue_id, "reason": "least_loaded"}
    task = save(change, replace(task, assigned_to_id=user_id), "assigned", data)
    change.actor = actor
    return task
