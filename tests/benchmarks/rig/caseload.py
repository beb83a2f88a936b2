"""The made-up tasks that Casework shares with its peers. Odd ones are in the busy queue."""

from benchmarks import seeding
from benchmarks.rig.sites import Seeded

BUSY_QUEUE = "snap-intake"


def worker_name(number):
    return f"worker-{number}"


def review(number):
    """The input for one more task like the seeded ones."""
    return {
        "name": f"Application review {number}",
        "description": f"Review the application and verify household income for case {number}",
        "taskType": "application_review",
        "programType": "snap" if number % 2 else "medicaid",
        "isExpedited": number % 7 == 0,
    }


def caseload(postgres, tasks, workers, reseed=False):
    cases = seeding.peer(tasks, [worker_name(number) for number in range(workers)])
    return Seeded(postgres, f"caseload-{tasks}-{workers}", cases, reseed)
