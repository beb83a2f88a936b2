"""The operations in frontend-queries/, each with a way to get a caller and valid variables for it.

for name, operation in OPERATIONS.items():
    client, variables = prepare(site, name)      # sets up what one run needs: a pending task, say
    client.query(operation.document, **variables)  # or `.subscribe`, by `operation.kind`
"""

from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from graphql import parse, print_ast, separate_operations

from harness import bring_to, moment, unique

FOLDER = Path(__file__).parents[2] / "frontend-queries" / "operations"
ROWS = 10  # tasks in a bulk action


class Operation(NamedTuple):
    kind: str  # query, mutation or subscription
    document: str  # with the fragments that it uses


def _read():
    source = parse("\n".join(path.read_text() for path in sorted(FOLDER.glob("*.graphql"))))
    kinds = {
        node.name.value: node.operation.value for node in source.definitions if hasattr(node, "operation")
    }
    return {name: Operation(kinds[name], print_ast(own)) for name, own in separate_operations(source).items()}


OPERATIONS = _read()
_REVIEW = {"taskType": "application_review", "programType": "snap"}
_REASON = {"reason": "A made-up reason"}
_REQUEST = {
    "title": "A made-up request",
    "steps": [{"id": "review", "approvers": [{"user": "sam"}], "timeout": "P2D"}],
}

# Each action on one task: who takes it, the state that it starts from, and the rest of its input.
_ACTIONS = {
    "UpdateTask": ("worker", "IN_PROGRESS", {"description": "Changed"}),
    "ClaimTask": ("worker", "PENDING", {}),
    "CompleteTask": ("worker", "IN_PROGRESS", {"outcome": "approved"}),
    "ReleaseTask": ("worker", "IN_PROGRESS", _REASON),
    "EscalateTask": ("worker", "IN_PROGRESS", _REASON),
    "DeEscalateTask": ("supervisor", "ESCALATED", {}),
    "CancelTask": ("supervisor", "PENDING", _REASON),
    "ReopenTask": ("supervisor", "CANCELLED", _REASON),
    "AwaitClient": ("worker", "IN_PROGRESS", {}),
    "AwaitVerification": ("worker", "IN_PROGRESS", {}),
    "ResumeTask": ("worker", "AWAITING_CLIENT", {}),
    "SubmitForReview": ("worker", "IN_PROGRESS", {}),
    "ApproveTask": ("supervisor", "PENDING_REVIEW", {"outcome": "approved"}),
    "ReturnToWorker": ("supervisor", "PENDING_REVIEW", _REASON),
    "AssignTask": ("supervisor", "PENDING", {"assignedToId": "ana"}),
    "SetTaskPriority": ("supervisor", "PENDING", {"priority": 2}),
    "CommentOnTask": ("worker", "IN_PROGRESS", {"text": "A made-up comment"}),
    "ExtendSla": ("supervisor", "PENDING", {"type": "snap_standard", "by": "P3D", **_REASON}),
}


def prepare(site, name):
    """The client to run the operation as, and its variables. Call it again for each run of a mutation."""
    ana, sam = site.worker(), site.supervisor()
    match name:
        case "Viewer" | "Now" | "Inbox" | "LiveInbox" | "LiveInboxCount" | "LiveQueueSummaries":
            return ana, {}
        case "Staff" | "Workloads" | "LiveApprovals":
            return sam, {}
        case "Tasks" | "LiveTasks":
            return ana, {"filter": {"queueId": "snap-intake", "status": ["PENDING"], "isUnassigned": True}}
        case "Task" | "LiveTask" | "TaskHolder":
            return ana, {"id": _task(site, "AWAITING_CLIENT")}
        case "Report":
            today = _now(site).date()
            return sam, {"from": str(today - timedelta(days=29)), "to": str(today)}
        case "SetClock":
            site.now = _now(site) + timedelta(seconds=1)
            return site.admin(), {"to": site.now}
        case "CreateTask":
            return ana, {"input": {"name": "A made-up task", **_REVIEW}}
        case "ClaimNextTask":
            _task(site, "PENDING")
            return ana, {"input": {}}
        case "RequestApproval":
            sam.query("{ me { id } }")
            return ana, {"input": _REQUEST}
        case "DecideApproval":
            return sam, {"input": {"taskId": request_approval(site)["tasks"][0]["id"], "decision": "APPROVE"}}
        case "CancelApproval":
            return ana, {"input": {"id": request_approval(site)["id"]}}
        case "AddAbsence":
            return sam, {"input": _absence(site)}
        case "RemoveAbsence":
            user = sam.mutate("addAbsence", "user { id absences { id } }", **_absence(site))["user"]
            return sam, {"input": {"userId": user["id"], "absenceId": user["absences"][0]["id"]}}
        case "AssignTasks":
            return sam, {
                "inputs": [{"id": _task(site, "PENDING"), "assignedToId": "ana"} for _ in range(ROWS)]
            }
        case "HandOverWork":
            leaver = _newcomer(site)
            for _ in range(ROWS):
                _task(site, "IN_PROGRESS", leaver)
            return sam, {"input": {"fromUserId": leaver.id, "toUserIds": ["ana"], **_REASON}}
    role, status, given = _ACTIONS[name]
    return getattr(site, role)(), {"input": {"id": _task(site, status), **given}}


def request_approval(site):
    return site.worker().mutate("requestApproval", "approval { id tasks { id } }", **_REQUEST)["approval"]


def _task(site, status, holder=None):
    site.worker().query("{ me { id } }")  # so that she is in the directory
    return bring_to(site, status, holder=holder, **_REVIEW)["id"]


def _now(site):
    return moment(site.worker().query("{ now }")["now"])


def _newcomer(site):
    client = site.worker(unique("worker"))
    client.query("{ me { id } }")
    return client


def _absence(site):
    start = _now(site) + timedelta(days=1)
    return {"userId": _newcomer(site).id, "start": start, "end": start + timedelta(days=5)}
