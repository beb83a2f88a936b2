"""A blocking GraphQL client for one caller, safe to share between threads.

Tasks and events are plain dicts with the API's names; a task may be passed as its dict or its id.
Datetimes may be passed in variables. They come back as text, which `moment` reads.
"""

import uuid
from datetime import datetime

import msgspec

from harness.subscriptions import subscribe

TASK_FIELDS = """
    id version name description status taskType subjectType subjectId programType isExpedited priority
    queue { id name } assignedToId outcome completionNotes createdAt updatedAt completedAt escalatedAt
    cancelledAt blockedAt slaDeadline statutoryDeadline slas { type status deadline statutoryDeadline }
    availableActions timers { name dueAt }
"""
EVENT_FIELDS = "id cursor type time subject actorId causationId data"
ERROR_FIELDS = "error { code message field }"

# Each action's mutation, and values for the input it requires.
MUTATIONS = {
    "claim": ("claimTask", {}),
    "complete": ("completeTask", {"outcome": "done"}),
    "release": ("releaseTask", {"reason": "a reason"}),
    "escalate": ("escalateTask", {"reason": "a reason"}),
    "de-escalate": ("deEscalateTask", {}),
    "cancel": ("cancelTask", {"reason": "a reason"}),
    "reopen": ("reopenTask", {"reason": "a reason"}),
    "await-client": ("awaitClient", {}),
    "await-verification": ("awaitVerification", {}),
    "resume": ("resumeTask", {}),
    "auto-resume": ("autoResumeTask", {}),
    "sla-escalate": ("slaEscalateTask", {"reason": "a reason"}),
    "auto-cancel": ("autoCancelTask", {}),
    "submit-for-review": ("submitForReview", {}),
    "approve": ("approveTask", {"outcome": "approved"}),
    "return-to-worker": ("returnToWorker", {"reason": "a reason"}),
    "assign": ("assignTask", {}),
    "set-priority": ("setTaskPriority", {}),
    "update": ("updateTask", {}),
}


class GraphQLFailure(AssertionError):
    """The reply had top-level errors. `codes` holds each one's `extensions.code`."""

    def __init__(self, errors):
        super().__init__(errors)
        self.errors = errors
        self.codes = [error.get("extensions", {}).get("code") for error in errors]


def moment(value):
    return datetime.fromisoformat(value) if isinstance(value, str) else value


def unique(prefix="id"):
    """A name that no other test on a shared deployment has used."""
    return f"{prefix}-{uuid.uuid4().hex[:12]}"


def _id(task):
    return task["id"] if isinstance(task, dict) else task


def _accepted(payload):
    assert payload["error"] is None, f"Refused: {payload['error']}"
    return payload["task"]


class Client:
    def __init__(self, http, url, token, user=None):
        self.http = http
        self.url = f"{url}/graphql"
        self.token = token
        self.id = user
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    # Any operation

    def post(self, document, /, **variables):
        """The HTTP response, whatever it holds."""
        body = msgspec.json.encode({"query": document, "variables": variables})
        return self.http.post(
            self.url, content=body, headers={"Content-Type": "application/json", **self.headers}
        )

    def query(self, document, /, **variables):
        """The reply's `data`. Raises GraphQLFailure on top-level errors."""
        reply = self.post(document, **variables).json()
        if reply.get("errors"):
            raise GraphQLFailure(reply["errors"])
        return reply["data"]

    def mutate(self, mutation, selection, input_type=None, /, **input):
        """Calls `mutation(input: MutationInput!)` and returns its payload: `selection`, and `error`."""
        input_type = input_type or f"{mutation[0].upper()}{mutation[1:]}Input"
        call = f"{mutation}(input: $input) {{ {selection} {ERROR_FIELDS} }}"
        return self.query(f"mutation($input: {input_type}!) {{ {call} }}", input=input)[mutation]

    def subscribe(self, document, /, protocol="graphql-transport-ws", **variables):
        return subscribe(self, protocol, {"query": document, "variables": variables})

    # Tasks

    def try_create(self, fields=TASK_FIELDS, **input):
        return self.mutate("createTask", f"task {{ {fields} }}", **{"name": "A made-up task", **input})

    def create(self, fields=TASK_FIELDS, **input):
        """The new task. A refusal fails the test."""
        return _accepted(self.try_create(fields, **input))

    def act(self, action, task, fields=TASK_FIELDS, **input):
        """The payload, `{task, error}`, of one of MUTATIONS. Required reasons and outcomes are filled in."""
        mutation, required = MUTATIONS[action]
        return self.mutate(mutation, f"task {{ {fields} }}", **{"id": _id(task), **required, **input})

    def do(self, action, task, fields=TASK_FIELDS, **input):
        """The task after the action. A refusal fails the test."""
        return _accepted(self.act(action, task, fields, **input))

    def refusal(self, action, task, **input):
        """The error's code, or None if the action was accepted."""
        error = self.act(action, task, "id", **input)["error"]
        return error and error["code"]

    def task(self, task, fields=TASK_FIELDS):
        return self.query(f"query($id: ID!) {{ task(id: $id) {{ {fields} }} }}", id=_id(task))["task"]

    def tasks(self, fields=TASK_FIELDS, **filter):
        """Every task that matches a TaskFilter, most urgent first."""
        return self._pages("tasks", fields, "TaskFilter", filter)

    def inbox(self, fields=TASK_FIELDS):
        return self._pages("inbox", fields)

    # Events and the clock

    def events(self, task=None, fields=EVENT_FIELDS, after=None, **filter):
        """Every event of `task`, or that matches an EventFilter, oldest first."""
        subject = {"subject": _id(task)} if task else {}
        return self._pages("events", fields, "EventFilter", subject | filter, after)

    def history(self, task):
        """A task's event types, less `workflow.task.`: ["created", "workflow.sla_warning", "escalated"]."""
        return [event["type"].removeprefix("workflow.task.") for event in self.events(task, "type")]

    def publish(self, type, subject, data=None, **attributes):
        """Publishes a CloudEvent and returns `{disposition, error}`. `attributes` are id, time and so on."""
        event = {"specversion": "1.0", "id": unique("event"), "source": "/tests", "type": type}
        document = (
            f"mutation($event: JSON!) {{ publishEvent(event: $event) {{ disposition {ERROR_FIELDS} }} }}"
        )
        return self.query(document, event=event | {"subject": subject, "data": data} | attributes)[
            "publishEvent"
        ]

    def set_clock(self, to):
        return moment(self.query("mutation($to: DateTime!) { setClock(to: $to) }", to=to)["setClock"])

    def _pages(self, field, fields, filter_type=None, filter=None, after=None):
        declared, passed = (f"$filter: {filter_type}", "filter: $filter") if filter_type else ("", "")
        document = f"""query($after: String {declared}) {{
            {field}(first: 100 after: $after {passed}) {{
                nodes {{ {fields} }} pageInfo {{ hasNextPage endCursor }}
            }}
        }}"""
        nodes = []
        while True:
            page = self.query(document, after=after, filter=filter)[field]
            nodes += page["nodes"]
            if not page["pageInfo"]["hasNextPage"]:
                return nodes
            after = page["pageInfo"]["endCursor"]
