from datetime import timedelta
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller

from casework.errors import SetupError
from casework_server.partner_settings import MailSettings
from harness import START, reserve_port, unique, wait_until
from partners.outside import CLOSED_QUEUE_POLICY, request_approval


class Postbox:
    def __init__(self):
        self.port = reserve_port()
        self.messages = []
        self.sign_ins = []
        self.refusals = {}  # by name, the replies to give before accepting

    def start(self):
        self.controller = Controller(
            self,
            "127.0.0.1",
            self.port,
            server_hostname="localhost",
            auth_require_tls=False,
            authenticator=lambda *given: self.sign_ins.append(given),
        )
        self.controller.start()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if replies := self.refusals.get(address.partition("@")[0]):
            return replies.pop()
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.messages.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        return "250 OK"


@pytest.fixture(scope="module")
def postbox():
    postbox = Postbox()
    postbox.start()
    yield postbox
    postbox.controller.stop()


@pytest.fixture(scope="module")
def site(deploy_module, postbox, database):
    env = {
        "CASEWORK_SMTP_URL": f"smtp://127.0.0.1:{postbox.port}",
        "CASEWORK_PUBLIC_URL": "https://casework.example/",
        "CASEWORK_SMTP_RETRY_SECONDS": ",".join(["0.2"] * 200),
    }
    servers = 2 if database == "sqlite" else 1
    return deploy_module(policy=CLOSED_QUEUE_POLICY, clock=START, env=env, servers=servers, workers=2)


@pytest.fixture
def sent(site, postbox):
    """All that has been mailed since the last call, as sorted (name, subject)."""

    def take():
        wait_until(lambda: not site.sql("SELECT 1 FROM notices"), "an empty mail queue")
        messages, postbox.messages = postbox.messages, []
        take.messages = [message for _, message in messages]
        return sorted(
            (to.partition("@")[0], one["Subject"].removeprefix("[Casework] ")) for (to,), one in messages
        )

    return take


def person(site, role="CASE_WORKER", **input):
    name = unique("person")
    record = {"id": name, "email": f"{name}@agency.example", "roles": [role]} | input
    assert site.admin().mutate("setUser", "", **record)["error"] is None
    return name


def test_an_approval_mails_its_approver_a_reminder_and_then_the_escalation_actor(site, sent):
    manager, director = person(site), person(site)
    step = {"timeout": "P2D", "reminders": ["P1D"], "timeoutBehavior": "ESCALATE"}
    approval = request_approval(site.system(), {"user": manager}, escalationActor={"user": director}, **step)
    assert sent() == [(manager, "An approval needs your decision")]
    (message,) = sent.messages
    assert message["From"] == "casework@casework.example"
    assert message.get_content().split()[-1] == f"https://casework.example/tasks/{approval['tasks'][0]['id']}"
    assert "family" not in message.as_string()

    site.advance(days=1)
    assert sent() == [(manager, "Reminder: an approval expires soon")]
    site.advance(days=1)
    assert sent() == [(director, "An approval was escalated to you")]
    (task,) = site.worker(director).inbox("id")
    assert task["id"] in sent.messages[0].get_content()
    site.worker(director).mutate("decideApproval", "", taskId=task["id"], decision="APPROVE")
    site.advance(days=2)
    assert sent() == []


def test_a_groups_task_mails_those_who_could_decide_it(site, sent):
    group = unique("group")
    first, second, requester = (person(site, groups=[group]) for _ in range(3))
    person(site, groups=[group], active=False)
    person(site, groups=[group], email=None)
    person(site, "ADMIN", groups=[group])
    request_approval(site.worker(requester, groups=[group]), {"group": group})
    assert [name for name, _ in sent()] == sorted([first, second])


def test_handing_over_mails_the_new_holder_and_a_refusal_mails_nobody(site, sent):
    holder, colleague = person(site), person(site)
    (task,) = request_approval(site.system(), {"user": holder})["tasks"]
    sent()
    assert site.worker(holder).refusal("assign", task, assignedToId=colleague, expectedVersion=99)
    site.worker(holder).do("set-priority", task, priority=2)
    assert sent() == []
    site.worker(holder).do("assign", task, assignedToId=colleague)
    assert sent() == [(colleague, "An approval was handed to you")]


def test_a_breach_mails_the_assignee_and_their_supervisor_else_the_queues_supervisors(site, sent):
    inside, outside = person(site, "SUPERVISOR", groups=["investigators"]), person(site, "SUPERVISOR")
    holder = person(site, supervisorId=outside)
    due = {"name": "A made-up family", "slaDeadline": site.now + timedelta(days=3)}
    site.worker(holder).do("claim", site.system().create(**due))
    site.system().create(programType="fraud", **due)
    site.advance(days=2)
    assert sent() == []
    site.advance(days=2)
    assert sent() == [(name, "A task has breached its SLA") for name in sorted([holder, outside, inside])]
    assert all("family" not in message.as_string() for message in sent.messages)


def test_a_deferred_recipient_is_retried_alone_and_a_bad_one_dropped(site, postbox, sent):
    group = unique("group")
    quick, slow, gone = (person(site, groups=[group]) for _ in range(3))
    site.worker(unique(), groups=[group], email="a@agency.example\r\nBcc: b@agency.example").query("{ now }")
    postbox.refusals = {slow: ["451 Later"] * 2, gone: ["550 No such mailbox"]}
    request_approval(site.system(), {"group": group})
    assert [name for name, _ in sent()] == sorted([quick, slow])


def test_mail_waits_out_an_outage_and_is_sent_once(site, postbox, sent):
    people = sorted(person(site) for _ in range(60))
    postbox.controller.stop()
    try:
        request_approval(site.system(), *({"user": name} for name in people))
        wait_until(lambda: site.sql("""SELECT 1 FROM notices WHERE doc LIKE '%"attempts"%'"""))
    finally:
        postbox.start()
    assert [name for name, _ in sent()] == people


@pytest.mark.only("sqlite")
def test_a_password_is_not_sent_to_a_server_without_tls(deploy, postbox):
    url = f"smtp://casework:made-up-password@127.0.0.1:{postbox.port}"
    site = deploy(env={"CASEWORK_SMTP_URL": url, "CASEWORK_PUBLIC_URL": "https://casework.example"})
    request_approval(site.system(), {"user": person(site)})
    wait_until(lambda: "Mail could not be sent" in site.logs())
    assert (postbox.sign_ins, postbox.messages) == ([], [])
    assert "made-up-password" not in site.logs()


def test_nothing_is_queued_without_a_mail_server(deploy):
    site = deploy()
    request_approval(site.system(), {"user": person(site)})
    assert site.sql("SELECT 1 FROM notices") == []


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"public_url": None}, "PUBLIC_URL"),
        ({"smtp_url": "mail:25"}, "SMTP_URL"),
        ({"smtp_from": "us"}, "SMTP_FROM"),
    ],
)
def test_wrong_settings_are_named(changes, named):
    with pytest.raises(SetupError, match=named):
        MailSettings(
            **{"smtp_url": "smtp://mail.example", "public_url": "https://casework.example"} | changes
        )
