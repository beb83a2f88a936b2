"""Runs the real product for tests, benchmarks and fault runs. Only `conftest.py` needs pytest.

    with Deployment(clock=START) as site:                  # SQLite; pass `postgres=` for the scaled mode
        ana = site.worker("ana")
        task = ana.create(programType="snap")
        with ana.subscribe("subscription { inboxUpdated { ids } }") as inbox:
            inbox.next()                                   # the first window
            ana.do("claim", task)                          # fails the test if refused
            assert inbox.next()["ids"] == [task["id"]]
        assert ana.refusal("claim", task) == "INVALID_STATE"
        site.advance(days=31)                              # fires what came due

`deployment.py` has the processes, `client.py` the GraphQL helpers, `subscriptions.py` the three protocols,
`services.py` PostgreSQL and Redis, `scenes.py` tasks in any state, and `../conftest.py` the fixtures.
"""

from harness.client import EVENT_FIELDS, MUTATIONS, TASK_FIELDS, Client, GraphQLFailure, moment, unique
from harness.deployment import SECRET, START, Deployment, Server
from harness.processes import Process, reserve_port, wait_until
from harness.scenes import OPEN_STATES, bring_to
from harness.services import Postgres, Redis, Unavailable
from harness.subscriptions import PROTOCOLS, Subscription, SubscriptionEnded

__all__ = [
    "EVENT_FIELDS",
    "MUTATIONS",
    "OPEN_STATES",
    "PROTOCOLS",
    "SECRET",
    "START",
    "TASK_FIELDS",
    "Client",
    "Deployment",
    "GraphQLFailure",
    "Postgres",
    "Process",
    "Redis",
    "Server",
    "Subscription",
    "SubscriptionEnded",
    "Unavailable",
    "bring_to",
    "moment",
    "reserve_port",
    "unique",
    "wait_until",
]
