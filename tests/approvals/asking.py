"""Requesting, reading and deciding approvals through GraphQL."""

from harness import unique

FIELDS = """
    id status port reason stepId isEscalated expiresAt
    decisions { stepId decision decidedById isAutomatic comment }
    tasks { id status outcome assignedToId isEscalated expiresAt }
"""


def people(site, count):
    return [site.worker(unique("person")) for _ in range(count)]


def step(*approvers, id="only", **options):
    """An approver is a client or an ActorInput."""
    actors = [actor if isinstance(actor, dict) else {"user": actor.id} for actor in approvers]
    return {"id": id, "approvers": actors, **options}


def escalating(*approvers, to, **options):
    actor = to if isinstance(to, dict) else {"user": to.id}
    return step(
        *approvers, **{"timeout": "PT1H", **options}, timeoutBehavior="ESCALATE", escalationActor=actor
    )


def try_request(client, *steps, **input):
    input = {"title": "A made-up request", "steps": steps, **input}
    return client.mutate("requestApproval", f"approval {{ {FIELDS} }}", **input)


def request(client, *steps, **input):
    return accepted(try_request(client, *steps, **input))


def read(client, approval):
    document = f"query($id: ID!) {{ approval(id: $id) {{ {FIELDS} }} }}"
    return client.query(document, id=approval["id"])["approval"]


def task_of(client, approval):
    """The latest task given to this person."""
    return [task for task in approval["tasks"] if task["assignedToId"] == client.id][-1]


def try_decide(client, task, decision="APPROVE", **input):
    selection = f"approval {{ {FIELDS} }}"
    return client.mutate("decideApproval", selection, taskId=task["id"], decision=decision, **input)


def decide(client, approval, decision="APPROVE", **input):
    return accepted(try_decide(client, task_of(client, approval), decision, **input))


def accepted(payload):
    assert payload["error"] is None, payload["error"]
    return payload["approval"]


def code(payload):
    return payload["error"] and payload["error"]["code"]


def events(client, approval):
    """(name, data) pairs, oldest first."""
    found = client.events(approval, "type data")
    return [(event["type"].removeprefix("workflow.approval."), event["data"]) for event in found]


def story(client, approval):
    return [name for name, _ in events(client, approval)]


def set_user(site, user, **fields):
    payload = site.admin().mutate("setUser", "user { id }", id=user.id, **fields)
    assert payload["error"] is None, payload["error"]
