"""Ways to put a task in a given state."""

# How to reach each state from pending. A case worker cannot cancel, so a supervisor does that.
PATHS = {
    "PENDING": [],
    "IN_PROGRESS": ["claim"],
    "ESCALATED": ["claim", "escalate"],
    "AWAITING_CLIENT": ["claim", "await-client"],
    "AWAITING_VERIFICATION": ["claim", "await-verification"],
    "PENDING_REVIEW": ["claim", "submit-for-review"],
    "COMPLETED": ["claim", "complete"],
    "CANCELLED": ["claim", "cancel"],
}
OPEN_STATES = [state for state in PATHS if state not in ("COMPLETED", "CANCELLED")]


def bring_to(site, status, task=None, holder=None, **input):
    """Takes a pending task (else a new one, made from `input`) to `status`. Ana holds it by default."""
    holder = holder or site.worker()
    task = task or site.system().create(**input)
    for action in PATHS[status]:
        task = (site.supervisor() if action == "cancel" else holder).do(action, task)
    assert task["status"] == status
    return task
