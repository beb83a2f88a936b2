"""Callers who work through made-up cases, retry until they have an answer, and write it down."""

import contextlib
import itertools
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import httpx

from harness import GraphQLFailure, unique

POLICY = """
[timers]
creation_deadline = { after = "PT2S", clock = "calendar" }
client_timeout = { after = "PT1S" }
verification_timeout = { after = "PT1S" }
sla_warning = { before = "PT2S" }
"""
WORKERS = ("ana", "ben", "cho")
_CALLERS = 6
_GIVE_UP_SECONDS = 180
_FIELDS = "id version status"
_EVENTS = {
    "claim": "claimed",
    "release": "released",
    "complete": "completed",
    "await-client": "awaiting_client",
    "await-verification": "awaiting_verification",
    "resume": "resumed",
}


class Ledger:
    """The callers' own records. Lists, because appending to one is safe from any thread."""

    def __init__(self):
        self.actions = []  # (subject, event type, actor) that the log must hold, and no more
        self.timers = []  # (task, timer) that must fire
        self.spared = []  # (task, timer) that must not
        self.inbound = []  # (event id, application, the event type that it must cause)
        self.approvals = {}  # id: the decisions that were accepted
        self.surprises = []
        self.retries = []  # the cause of each

    def retries_by_cause(self):
        return Counter(list(self.retries))


def is_retryable(error):
    if isinstance(error, GraphQLFailure):
        return all(each["extensions"].get("retryable") for each in error.errors)
    return isinstance(error, httpx.TransportError)


class Load:
    def __init__(self, site, seed):
        self.ledger = Ledger()
        self._callers = [_Caller(site, self.ledger, f"{seed}/{number}") for number in range(_CALLERS)]

    @contextlib.contextmanager
    def running(self):
        """On leaving, each caller finishes its case."""
        stop = threading.Event()
        with ThreadPoolExecutor(_CALLERS) as threads:
            work = [threads.submit(caller.work, stop) for caller in self._callers]
            try:
                yield
            except BaseException:
                for caller in self._callers:
                    caller.is_abandoned = True
                raise
            finally:
                stop.set()
        for each in work:
            each.result()

    def await_every_story(self):
        while not all(caller.has_told_all for caller in self._callers) and not self.ledger.surprises:
            time.sleep(0.05)


class _Refused(Exception):
    """A timer or a colleague got there first, which ends the story."""


class _Caller:
    def __init__(self, site, ledger, seed):
        self.is_abandoned = self.has_told_all = False
        self._site = site
        self._ledger = ledger
        self._random = random.Random(seed)
        stories = [getattr(self, name) for name in dir(self) if name.startswith("story_")]
        self._stories = self._random.sample(stories, len(stories))
        self._turns = itertools.cycle(self._stories)

    def work(self, stop):
        while not stop.wait(self._random.uniform(0, 0.4)):
            story = next(self._turns)
            try:
                story()
            except _Refused:
                pass
            except Exception as error:
                self._ledger.surprises.append(f"{story.__name__}: {error!r}")
            self.has_told_all |= story == self._stories[-1]

    def _send(self, user, role, request):
        give_up_at = time.monotonic() + _GIVE_UP_SECONDS
        for server in itertools.count(self._random.randrange(2)):
            try:
                return request(self._site.client(user, role, server=server))
            except Exception as error:
                if not is_retryable(error) or self.is_abandoned or time.monotonic() > give_up_at:
                    raise
                self._ledger.retries.append(
                    error.codes[0] if isinstance(error, GraphQLFailure) else "network"
                )
                time.sleep(0.2)
        return None

    def _mutate(self, user, role, request):
        """Now and then as though the first reply had been lost on its way."""
        key = unique("key")
        payload = self._send(user, role, lambda client: request(client, key))
        if payload["error"]:
            if payload["error"]["code"] not in ("INVALID_STATE", "EXPIRED", "FORBIDDEN"):
                raise AssertionError(payload["error"])
            raise _Refused
        if self._random.random() < 0.2:
            again = self._send(user, role, lambda client: request(client, key))
            if again != payload:
                self._ledger.surprises.append(f"A retry was answered {again}, not {payload}")
        return payload

    def _create(self, **input):
        payload = self._mutate(
            "intake", "system", lambda client, key: client.try_create(_FIELDS, idempotencyKey=key, **input)
        )
        self._ledger.actions.append((payload["task"]["id"], "workflow.task.created", "intake"))
        return payload["task"]["id"]

    def _act(self, user, task, *actions):
        for action in actions:
            self._mutate(
                user,
                "case_worker",
                lambda client, key, action=action: client.act(action, task, _FIELDS, idempotencyKey=key),
            )
            self._ledger.actions.append((task, f"workflow.task.{_EVENTS[action]}", user))

    def _race(self, attempt, users):
        """What `attempt` returned for each of the users who was not refused."""

        def outcome(user):
            with contextlib.suppress(_Refused):
                return [attempt(user)]
            return []

        with ThreadPoolExecutor(len(users)) as threads:
            return [won for outcomes in threads.map(outcome, users) for won in outcomes]

    def _claimed(self, **input):
        task = self._create(**input)
        winners = self._race(
            lambda user: self._act(user, task, "claim") or user, self._random.sample(WORKERS, 2)
        )
        if len(winners) > 1:
            raise AssertionError(f"{winners} both claimed {task}")
        if not winners:
            raise _Refused
        return winners[0], task

    def story_worked(self):
        user, task = self._claimed()
        self._act(user, task, "release", "claim", "complete")

    def story_left_alone(self):
        self._ledger.timers.append((self._create(), "creation_deadline"))

    def story_client_never_answers(self):
        user, task = self._claimed()
        self._act(user, task, "await-client")
        self._ledger.timers.append((task, "client_timeout"))

    def story_resumed_as_the_timer_fires(self):
        user, task = self._claimed()
        self._act(user, task, "await-verification")
        time.sleep(self._random.uniform(0.9, 1.05))
        try:
            self._act(user, task, "resume")
        except _Refused:
            self._ledger.timers.append((task, "verification_timeout"))
        else:
            self._ledger.spared.append((task, "verification_timeout"))

    def story_inbound(self):
        application = unique("application")
        steps = [("submitted", "created"), ("withdrawn", "cancelled")]
        for kind, effect in steps[: self._random.randint(1, 2)]:
            event = {"id": unique("event"), "time": datetime.now(UTC), "data": {"programs": ["snap"]}}

            def publish(client, kind=kind, event=event):
                return client.publish(f"intake.application.{kind}", application, **event)["disposition"]

            first = self._send("broker", "system", publish)
            self._ledger.inbound.append((event["id"], application, f"workflow.task.{effect}"))
            again = self._send("broker", "system", publish)
            assert first in ("APPLIED", "DUPLICATE") and again == "DUPLICATE", (first, again)

    def story_breached(self):
        deadline = datetime.now(UTC) + timedelta(seconds=3)
        self._ledger.timers.append((self._create(slaDeadline=deadline), "sla_breach"))

    def story_decided_as_it_expires(self):
        approvers = self._random.sample(WORKERS, 2)
        step = {
            "id": "only",
            "approvers": [{"user": user} for user in approvers],
            "timeout": "PT1S",
            "timeoutBehavior": "AUTO_REJECT",
        }
        approval = self._mutate(
            "intake",
            "system",
            lambda client, key: client.mutate(
                "requestApproval", "approval { id }", title="Made up", steps=[step], idempotencyKey=key
            ),
        )["approval"]["id"]
        self._ledger.actions.append((approval, "workflow.approval.requested", "intake"))
        accepted = self._ledger.approvals[approval] = []
        document = "query($id: ID!) { approval(id: $id) { tasks { id assignedToId } } }"
        seats = self._send("intake", "system", lambda client: client.query(document, id=approval))
        task_of = {task["assignedToId"]: task["id"] for task in seats["approval"]["tasks"]}

        def decide(user):
            input = {"taskId": task_of[user], "decision": "APPROVE"}
            self._mutate(
                user,
                "case_worker",
                lambda client, key: client.mutate(
                    "decideApproval", "approval { id }", idempotencyKey=key, **input
                ),
            )
            self._ledger.actions.append((approval, "workflow.approval.decided", user))
            accepted.append(user)

        time.sleep(self._random.choice([0, 0, 0.9, 1.0]))
        self._race(decide, approvers)
