"""The demo's cases, each a short story of who did what and when. Every one is made up."""

from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

from casework_server.demo_office import WORKERS

HISTORY_DAYS = 49
_MADE_UP = "This case is made up."
# Joined, these give each household a name of its own.
_TREES = (
    "Alder Ash Aspen Bay Beech Birch Briar Cedar Cherry Elder Elm Fern Fir Hazel Holly Ivy Larch Laurel "
    "Linden Maple Myrtle Oak Pine Plum Reed Rowan Sage Thorn Willow"
)
_PLACES = "brook combe croft dale field ford gate hurst mere stead wick"
_KINDS = {
    "snap": ("SNAP application", "Hold the interview, then verify identity, residence and income."),
    "expedited": ("SNAP application", "Little income or cash on hand. Verify identity; the rest can follow."),
    "medicaid": ("Medicaid application", "Check household size and income against the data sources."),
    "change": ("Reported change", "The household reported new earnings. Work out the benefit again."),
    "callback": ("Return a call", "The household asked about a notice that it received."),
}


class Step(NamedTuple):
    after: float  # days since the step before
    who: str
    mutation: str
    given: dict[str, Any]


class Case(NamedTuple):
    age: float  # days since it arrived
    kind: str
    steps: list[Step]


def task_input(number: int, kind: str) -> dict[str, Any]:
    title, description = _KINDS[kind]
    trees, places = _TREES.split(), _PLACES.split()
    household = trees[number * 7 % len(trees)] + places[number % len(places)]
    return {
        "name": f"{title}: {household} household",
        "description": f"{description} {_MADE_UP}",
        "taskType": {"change": "change_report", "callback": "callback"}.get(kind, "application_review"),
        "subjectType": "application",
        "subjectId": f"SAMPLE-{1000 + number}",
        "programType": "medicaid" if kind in ("medicaid", "callback") else "snap",
        "isExpedited": kind == "expedited",
    }


def _step(after: float, who: str, mutation: str, **given: Any) -> Step:
    return Step(after, who, mutation, given)


def everyday_cases(random: Random) -> Iterator[Case]:
    """Steps that would fall after today are never taken, which leaves a backlog."""
    for _ in range(HISTORY_DAYS * 5):
        (kind,) = random.choices(list(_KINDS), [9, 3, 5, 2, 1])
        yield Case(random.uniform(0.1, HISTORY_DAYS), kind, list(_story(random, kind)))


def _story(random: Random, kind: str) -> Iterator[Step]:
    who, days = random.choice(WORKERS), random.uniform
    is_quick = kind in ("expedited", "callback")
    yield _step(days(0.1, 1.2) if is_quick else days(0.5, 7), who, "claimTask")
    if random.random() < 0.06:
        yield _step(0.2, who, "releaseTask", reason="Needs an interpreter whom I cannot book.")
        who = random.choice(WORKERS)
        yield _step(0.5, who, "claimTask")
    if not is_quick and random.random() < 0.45:
        wait = random.choice(["awaitClient", "awaitVerification"])
        yield _step(days(0.3, 2), who, wait, notes="Asked for the last 30 days of pay records.")
        yield _step(days(3, 6) if wait == "awaitVerification" else days(4, 14), who, "resumeTask")
    is_late = random.random() < 0.07
    work = days(0.3, 2) if is_quick else days(1, 6)
    if is_late or random.random() < 0.2:
        yield _step(work + is_late * (7 if is_quick else 24), who, "submitForReview")
        yield _step(days(0.5, 2), "sam", "approveTask", outcome="approved")
    else:
        outcome = (
            "resolved" if kind in ("change", "callback") else random.choice(["approved"] * 4 + ["denied"])
        )
        yield _step(work, who, "completeTask", outcome=outcome)
        if kind == "snap":  # refused, unless a warning escalated the task before it could be completed
            yield _step(0, who, "submitForReview")
            yield _step(0, "sam", "approveTask", outcome=outcome)


def featured_cases() -> list[Case]:
    """One for each state and each kind of deadline, whatever the everyday cases come to."""
    claim = _step(0.2, "ana", "claimTask")
    return [
        Case(4, "expedited", [claim, _step(1, "ana", "commentOnTask", text="Interview held by phone.")]),
        Case(8.5, "expedited", [claim]),
        Case(2, "expedited", []),
        Case(
            25,
            "snap",
            [
                claim,
                _step(3, "ana", "awaitClient", notes="Sent a request for proof of rent."),
                _step(6, "ana", "resumeTask"),
                _step(4, "ana", "commentOnTask", text="The lease came. The employer has not called back."),
                _step(2, "sam", "commentOnTask", text="Use the pay stubs if there is no answer this week."),
            ],
        ),
        Case(18, "snap", [claim, _step(9, "ana", "awaitClient", notes="Missed the interview; notice sent.")]),
        Case(9, "medicaid", [claim, _step(6, "ana", "awaitVerification", notes="Wage match requested.")]),
        Case(
            12, "medicaid", [claim, _step(8, "ana", "submitForReview", notes="Self-employed; please check.")]
        ),
        Case(
            14,
            "snap",
            [
                _step(1, "ben", "claimTask"),
                _step(9, "ben", "escalateTask", reason="Two households list the same child."),
            ],
        ),
        Case(10, "snap", [_step(4, "sam", "cancelTask", reason="Filed twice.")]),
    ]


def approvals() -> list[tuple[str, dict[str, Any]]]:
    """Each with its requester."""
    escalating = {"timeoutBehavior": "ESCALATE", "escalationDuration": "P2D"}
    to_director = escalating | {"escalationActor": {"expression": "approver.supervisorId"}}
    requests: list[tuple[str, str, str, dict[str, Any], dict[str, Any]]] = [
        (
            "ben",
            "Replace benefits lost in a power cut",
            "sam",
            {"timeout": "PT4H", **to_director},
            {"household": "Maplewick", "amount": "$291", "outage": "31 hours"},
        ),
        (
            "ana",
            "Waive an overpayment caused by the agency",
            "sam",
            {"timeout": "P3D", "timeoutBehavior": "AUTO_REJECT"},
            {"household": "Rowanford", "amount": "$118"},
        ),
        (
            "cho",
            "Second check of a shelter deduction",
            "ana",
            {"timeout": "PT20H", **to_director},
            {"household": "Hazeldale", "rent": "$1,150"},
        ),
    ]
    return [
        (
            requester,
            {
                "title": title,
                "description": _MADE_UP,
                "context": context,
                "steps": [{"id": "review", "approvers": [{"user": approver}], **terms}],
            },
        )
        for requester, title, approver, terms, context in requests
    ]
