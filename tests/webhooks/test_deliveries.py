import random
import threading
from collections import defaultdict
from contextlib import ExitStack

import pytest
from cloudevents.core.bindings.http import HTTPMessage, from_http_event
from standardwebhooks import Webhook, WebhookVerificationError

from harness import START, bring_to, unique, wait_until
from partners.outside import CLOSED_QUEUE_POLICY, Endpoint, code, partner, request_approval

CREATED, CLAIMED = "workflow.task.created", "workflow.task.claimed"
LOOPBACK = {"CASEWORK_WEBHOOK_ALLOWED_NETWORKS": "127.0.0.1"}
DELIVERY = "id type subject status attempts responseStatus error nextAttemptAt body"


@pytest.fixture(scope="module")
def site(deploy_module, database):
    """Two processes send: workers, or embedded servers."""
    env = LOOPBACK | {"CASEWORK_WEBHOOK_RETRY_SECONDS": "0.05,0.05", "CASEWORK_WEBHOOK_TIMEOUT_SECONDS": 300}
    servers = 2 if database == "sqlite" else 1
    return deploy_module(policy=CLOSED_QUEUE_POLICY, clock=START, env=env, servers=servers, workers=2)


class Hook(Endpoint):
    """An endpoint with a webhook that points at it."""

    def __init__(self, site, types, answer=lambda request: 204, **input):
        super().__init__(answer)
        self.admin = site.admin()
        url = f"{self.url}/private-path"
        made = self.admin.mutate("createWebhook", "secret webhook { id }", url=url, types=types, **input)
        self.id, self.secret = made["webhook"]["id"], made["secret"]

    def __exit__(self, *_):
        self.change("deleteWebhook")
        super().__exit__()

    def change(self, mutation, selection="", **input):
        return self.admin.mutate(mutation, selection, id=self.id, **input)

    def read(self, selection):
        return self.admin.query(f"query($id: ID!) {{ webhook(id: $id) {{ {selection} }} }}", id=self.id)[
            "webhook"
        ]

    def deliveries(self, status, count):
        def found():
            listed = self.read(f"deliveries(status: {status}, first: 500) {{ {DELIVERY} }}")["deliveries"]
            return listed if len(listed) == count else None

        return wait_until(found, f"{count} {status} deliveries")

    def heard(self, count, attribute="type"):
        return [request.event[attribute] for request in self.wait_for(count)]


def test_the_standard_packages_accept_what_is_sent(site):
    site.system().create(name="Before the webhook")
    with Hook(site, [CREATED]) as hook:
        task = site.system().create(name="Año 🙂", subjectId="case-7")
        (request,) = hook.wait_for(1)
    assert Webhook(hook.secret).verify(request.body, request.headers)["data"]["name"] == "Año 🙂"
    with pytest.raises(WebhookVerificationError):
        Webhook(hook.secret).verify(request.body + b" ", request.headers)
    event, (logged,) = from_http_event(HTTPMessage(request.headers, request.body)), site.admin().events(task)
    assert (event.get_id(), event.get_type(), event.get_subject()) == (logged["id"], CREATED, task["id"])
    assert (event.get_time(), event.get_source(), event.get_data()) == (START, "/casework", logged["data"])
    extensions = [event.get_extension(name) for name in ("cursor", "actorid", "subjectid")]
    assert extensions == [logged["cursor"], "intake", "case-7"]


def test_only_the_types_asked_for_are_sent(site):
    with Hook(site, [CLAIMED, "workflow.approval.*"]) as hook:
        bring_to(site, "COMPLETED")
        request_approval(site.system())
        sent = [delivery["type"] for delivery in hook.deliveries("DELIVERED", 3)]
    assert sent == [CLAIMED, "workflow.approval.requested", "workflow.approval.step_started"]


def test_each_subjects_events_arrive_in_order_through_failures(site):
    chance, tried, arrived, busy, overlaps = random.Random(5), set(), defaultdict(list), set(), []

    def flaky(request):
        id_, subject = request.event["id"], request.event["subject"]
        if subject in busy:
            overlaps.append(subject)
        busy.add(subject)
        threading.Event().wait(chance.random() / 200)
        fails = id_ not in tried and chance.random() < 0.3
        tried.add(id_)
        if not fails:
            arrived[subject].append(id_)
        busy.discard(subject)
        return 500 if fails else 200

    with Hook(site, ["workflow.task.*"], flaky) as hook:
        ana, tasks = site.worker(), [site.system().create() for _ in range(8)]
        for action in ["claim", "release"] * 4:
            for task in tasks:
                ana.do(action, task, "id")
        hook.deliveries("DELIVERED", 72)
    assert arrived == {task["id"]: [event["id"] for event in ana.events(task)] for task in tasks}
    assert len(hook.requests) > 72
    assert overlaps == []


def test_a_delivery_is_retried_then_kept_as_failed_until_replayed(site):
    with Hook(site, [CREATED, CLAIMED], lambda request: 503) as hook:
        bring_to(site, "IN_PROGRESS")
        first, second = hook.deliveries("FAILED", 2)
        assert hook.heard(6) == [CREATED] * 3 + [CLAIMED] * 3
        assert len({(request.headers["webhook-id"], request.body) for request in hook.requests}) == 2
        assert (first["attempts"], first["responseStatus"], first["nextAttemptAt"]) == (3, 503, None)
        assert first["body"] == hook.requests[0].event
        assert hook.read("backlog { pending failed }")["backlog"] == {"pending": 0, "failed": 2}

        hook.answer = lambda request: 200
        assert hook.change("replayDeliveries", "count", deliveryIds=[second["id"]])["count"] == 1
        hook.deliveries("DELIVERED", 1)
        pages = hook.read(f"all: deliveries {{ status }} rest: deliveries(after: {first['id']}) {{ id }}")
        assert pages == {
            "all": [{"status": "FAILED"}, {"status": "DELIVERED"}],
            "rest": [{"id": second["id"]}],
        }
        assert hook.change("replayDeliveries", "count")["count"] == 1
        hook.deliveries("DELIVERED", 2)
        assert hook.heard(8)[6:] == [CLAIMED, CREATED]
        assert hook.change("replayDeliveries", "count", deliveryIds=[first["id"]])["count"] == 0
        assert code(hook.change("replayDeliveries", deliveryIds=["x"])) == "INVALID_INPUT"


def test_an_endpoint_that_hangs_delays_no_other_and_holds_no_transaction(site):
    released = threading.Event()
    with ExitStack() as stack:
        stuck = stack.enter_context(Hook(site, [CREATED], lambda request: released.wait() and 204))
        well = stack.enter_context(Hook(site, [CREATED]))
        stack.callback(released.set)
        ids = {site.system().create("id")["id"] for _ in range(40)}
        stuck.wait_for(16)
        ids.add(site.system().create("id")["id"])
        assert set(well.heard(41, "subject")) == ids
        if site.scaled:
            held = "SELECT 1 FROM pg_stat_activity WHERE state = 'idle in transaction'"
            wait_until(lambda: not site.sql(held), timeout=3)
        released.set()
        stuck.deliveries("DELIVERED", 41)


def test_a_paused_webhook_loses_nothing_however_long_the_log_grows(site):
    with Hook(site, ["workflow.task.priority_*", "workflow.task.cancel*"]) as hook:
        task = site.system().create()
        hook.change("updateWebhook", isPaused=True)
        site.supervisor().do("set-priority", task, priority=2)
        inputs = [{"id": task["id"], "assignedToId": name} for name in ["ana", "bo"] * 300]
        assign = "mutation($inputs: [AssignTaskInput!]!) { assignTasks(inputs: $inputs) { error { code } } }"
        assert not any(map(code, site.supervisor().query(assign, inputs=inputs)["assignTasks"]))
        site.supervisor().do("cancel", task)
        assert hook.requests == []
        hook.change("updateWebhook", isPaused=False)
        assert hook.heard(2) == ["workflow.task.priority_changed", "workflow.task.cancelled"]


def test_a_webhook_tied_to_a_key_is_sent_only_what_the_key_may_read(site):
    key = partner(site, readEvents=True, requestApprovals=True)
    with Hook(site, [CREATED, "workflow.approval.requested"], keyId=key.id) as hook:
        site.system().create(programType="fraud")
        request_approval(site.system())
        task, own = site.system().create(), request_approval(key)
        sent = [delivery["subject"] for delivery in hook.deliveries("DELIVERED", 3)]
        assert sent == [task["id"], own["id"], own["tasks"][0]["id"]]

        site.admin().mutate("revokeApiKey", "", id=key.id)
        with Hook(site, [CREATED]) as witness:
            site.system().create()
            witness.deliveries("DELIVERED", 1)
        assert len(hook.requests) == 3


def test_both_secrets_sign_during_an_overlap_and_neither_is_logged(site):
    with Hook(site, [CREATED]) as hook:
        second = hook.change("rotateWebhookSecret", "secret", overlap="PT1H", idempotencyKey=unique())[
            "secret"
        ]
        site.system().create()
        (request,) = hook.wait_for(1)
        for secret in (hook.secret, second):
            Webhook(secret).verify(request.body, request.headers)
        third = hook.change("rotateWebhookSecret", "secret")["secret"]
        site.system().create()
        request = hook.wait_for(2)[1]
    Webhook(third).verify(request.body, request.headers)
    with pytest.raises(WebhookVerificationError):
        Webhook(second).verify(request.body, request.headers)
    logged = f"{site.sql('SELECT doc FROM events')} {site.logs()}"
    assert "private-path" not in logged
    assert "whsec_" not in f"{logged} {site.sql('SELECT doc FROM replies')}"


def test_only_an_admin_keeps_webhooks(site):
    with Hook(site, [CREATED]) as hook:
        for caller in (site.supervisor(), site.system(), partner(site, readEvents=True)):
            assert code(caller.mutate("createWebhook", "secret", url=hook.url, types=["*"])) == "FORBIDDEN"
            for mutation in ("updateWebhook", "rotateWebhookSecret", "deleteWebhook", "replayDeliveries"):
                assert code(caller.mutate(mutation, "", id=hook.id)) == "FORBIDDEN"
            assert "FORBIDDEN" in caller.post("{ webhooks { url } }").text
        assert site.admin().query("{ webhooks { id } }") == {"webhooks": [{"id": hook.id}]}
    assert site.admin().history(f"webhook:{hook.id}") == [
        "workflow.webhook.created",
        "workflow.webhook.deleted",
    ]
    assert hook.read("id") is None


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(
            ("url", url)
            for url in ("", "hooks", "ftp://127.0.0.1", "http://", "http://127.0.0.1:99999", "http://[")
        ),
        ("url", "http://user:password@127.0.0.1/"),
        ("url", "http://127.0.0.1/a\r\nb"),
        *(("types", types) for types in ([], ["task.created"], ["workflow.*.created"])),
    ],
)
def test_a_webhook_that_could_not_work_is_refused(site, field, value):
    input = {"url": "http://127.0.0.1/never-called", "types": ["workflow.never"], field: value}
    error = site.admin().mutate("createWebhook", "", **input)["error"]
    assert (error["code"], error["field"]) == ("INVALID_INPUT", field)


def test_by_default_a_loopback_endpoint_is_refused(deploy):
    site = deploy(workers=1, env={"CASEWORK_WEBHOOK_RETRY_SECONDS": "0.01"})
    with Hook(site, [CREATED]) as hook:
        site.system().create()
        assert "CASEWORK_WEBHOOK_ALLOWED_NETWORKS" in hook.deliveries("FAILED", 1)[0]["error"]
        assert hook.connections == 0


def test_what_a_killed_sender_held_is_sent_again_first_and_pruned_later(deploy):
    env = LOOPBACK | {"CASEWORK_WEBHOOK_TIMEOUT_SECONDS": 1, "CASEWORK_WEBHOOK_KEEP_DAYS": 0}
    site = deploy(workers=1, clock=START, env=env)
    (sender,) = site.workers or site.servers
    killed = threading.Event()
    with Hook(site, [CREATED, CLAIMED], lambda request: killed.wait() and 204) as hook:
        bring_to(site, "IN_PROGRESS")
        hook.wait_for(1)
        sender.kill()
        killed.set()
        sender.start()
        wait_until(lambda: CLAIMED in hook.heard(3))
        assert hook.heard(3) == [CREATED, CREATED, CLAIMED]

        hook.answer = lambda request: 500
        site.system().create()
        hook.deliveries("PENDING", 1)
        site.advance(minutes=2)
        wait_until(lambda: site.sql("SELECT status FROM webhook_deliveries") == [("pending",)])
    site.advance(minutes=2)
    wait_until(lambda: not site.sql("SELECT 1 FROM webhook_secrets UNION SELECT 1 FROM webhook_deliveries"))


@pytest.mark.only("sqlite")
def test_a_429_holds_back_other_subjects_too_until_the_url_changes(deploy):
    site = deploy(env=LOOPBACK)
    with Hook(site, [CREATED], lambda _: (429, {"retry-after": 600}, b"")) as hook, Endpoint() as other:
        site.system().create()
        wait_until(lambda: hook.deliveries("PENDING", 1)[0]["attempts"])
        second = site.system().create()
        hook.deliveries("PENDING", 2)
        hook.change("updateWebhook", url=other.url)
        assert other.wait_for(1)[0].event["subject"] == second["id"]
    assert len(hook.requests) == 1
