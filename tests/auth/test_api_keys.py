from datetime import UTC, datetime, timedelta

import pytest

from harness import PROTOCOLS, START, GraphQLFailure, SubscriptionEnded, unique, wait_until
from partners.outside import CLOSED_QUEUE_POLICY, SUBMITTED, bearer, code, partner, request_approval

NOW = "{ now }"
EVENTS = "subscription($after: String) { eventAdded(after: $after) { subject } }"


@pytest.fixture(scope="module")
def site(deploy_module):
    return deploy_module(policy=CLOSED_QUEUE_POLICY, clock=START, servers=2)


def test_a_key_publishes_only_its_types_from_its_sources(site):
    key = partner(site, server=1, publishTypes=[SUBMITTED], publishSources=["/tests"])
    case, other = unique(), unique()
    assert key.publish(SUBMITTED, case, {"programs": ["snap"]})["disposition"] == "APPLIED"
    assert key.publish("intake.application.withdrawn", case)["error"]["field"] == "type"
    assert key.publish(SUBMITTED, other, {"programs": ["snap"]}, source="/else")["error"]["field"] == "source"
    (task,) = site.admin().tasks(subjectId=case)
    assert [event["actorId"] for event in site.admin().events(task)] == [key.id]
    assert site.admin().tasks(subjectId=other) == []
    assert key.events() == []


def test_a_key_is_not_the_system_role(site):
    key = partner(site, readEvents=True)
    task = site.system().create()
    assert code(key.try_create()) == "FORBIDDEN"
    assert key.refusal("cancel", task) == "FORBIDDEN"
    assert key.refusal("update", task, name="Changed") == "FORBIDDEN"
    assert code(key.mutate("commentOnTask", "", id=task["id"], text="Hello")) == "FORBIDDEN"
    assert code(key.mutate("claimNextTask", "")) == "FORBIDDEN"
    assert code(key.publish(SUBMITTED, unique())) == "FORBIDDEN"
    steps = [{"id": "a", "approvers": [{"user": "sam"}]}]
    assert code(key.mutate("requestApproval", "", title="No", steps=steps)) == "FORBIDDEN"
    for field in ("tasks { totalCount }", "users { id }", "apiKeys { id }", "workloads { open }"):
        with pytest.raises(GraphQLFailure) as failure:
            key.query(f"{{ {field} }}")
        assert failure.value.codes == ["FORBIDDEN"]
    assert site.admin().history(task) == ["created"]


def test_a_key_reads_the_events_of_the_queues_open_to_its_groups(site):
    plain, inside = partner(site, readEvents=True), partner(site, readEvents=True, groups=["investigators"])
    start = site.admin().events()[-1]["cursor"]
    with plain.subscribe(EVENTS, after=start) as live:
        closed, open_ = (site.system().create(programType=name)["id"] for name in ("fraud", "snap"))
        assert live.next() == {"subject": open_}
    assert [event["subject"] for event in plain.events(after=start)] == [open_]
    assert [event["subject"] for event in inside.events(after=start)] == [closed, open_]


def test_a_key_follows_its_own_approvals_even_after_rotation(site):
    key, rival = (partner(site, requestApprovals=True) for _ in range(2))
    approval = request_approval(key)
    query = "query($id: ID!) { approval(id: $id) { status } }"
    assert rival.query(query, id=approval["id"]) == {"approval": None}
    assert rival.events() == []

    rotated = bearer(site, site.admin().mutate("rotateApiKey", "secret", id=key.id)["secret"])
    assert rotated.query(query, id=approval["id"]) == {"approval": {"status": "PENDING"}}
    assert key.post(NOW).status_code == 401


def test_an_old_secret_works_during_the_overlap_until_the_key_is_revoked(site):
    old = partner(site, readEvents=True)
    new = bearer(site, site.admin().mutate("rotateApiKey", "secret", id=old.id, overlap="PT1H")["secret"])
    assert [key.post(NOW).status_code for key in (old, new)] == [200, 200]
    site.admin().mutate("revokeApiKey", "", id=old.id)
    assert [key.post(NOW).status_code for key in (old, new)] == [401, 401]
    assert code(site.admin().mutate("rotateApiKey", "", id=old.id)) == "INVALID_STATE"


def test_a_key_expires_by_the_real_clock(site):
    key = partner(site, readEvents=True, expiresAt=datetime.now(UTC) + timedelta(seconds=2))
    wait_until(lambda: "has expired" in key.post(NOW).text)


def test_a_secret_is_stored_nowhere_and_cannot_be_guessed_at(site):
    key = partner(site, readEvents=True)
    stored = [site.sql(f"SELECT doc FROM {table}") for table in ("api_keys", "events", "replies")]
    assert key.token[-64:] not in f"{stored} {site.logs()}"
    for wrong in (key.token[:-1], key.token[:-64], "cwk_", "cwk_nobody_" + key.token[-64:]):
        assert bearer(site, wrong).post(NOW).json()["errors"][0]["message"] == "The API key is not valid."
    assert site.system(key.id).post(NOW).status_code == 401


def test_only_an_admin_keeps_keys_and_the_log_says_who(site):
    key, sam = partner(site, readEvents=True), site.supervisor()
    for caller in (sam, site.system(), key):
        refused = caller.mutate("createApiKey", "secret", name=unique(), readEvents=True)
        assert (code(refused), refused["secret"]) == ("FORBIDDEN", None)
        assert code(caller.mutate("rotateApiKey", "", id=key.id)) == "FORBIDDEN"
        assert code(caller.mutate("revokeApiKey", "", id=key.id)) == "FORBIDDEN"
    site.admin().mutate("revokeApiKey", "", id=key.id)
    listed = site.admin(server=1).query("{ apiKeys(first: 500) { id readEvents revokedAt } }")["apiKeys"]
    assert {"id": key.id, "readEvents": True, "revokedAt": "2026-09-02T14:00:00Z"} in listed
    assert site.admin().events(key.id, "type actorId") == [
        {"type": f"workflow.key.{what}", "actorId": "ada"} for what in ("created", "revoked")
    ]
    assert sam.events(key.id) == []


@pytest.mark.parametrize(
    ("input", "field"),
    [
        ({"name": "Two Words", "readEvents": True}, "name"),
        ({}, None),
        ({"publishTypes": [SUBMITTED]}, "publishSources"),
        ({"publishTypes": ["intake.*"], "publishSources": ["/a"]}, "publishTypes"),
        ({"requestApprovals": True, "groups": ["investigators"]}, "groups"),
        ({"readEvents": True, "expiresAt": "2001-01-01T00:00:00Z"}, "expiresAt"),
    ],
)
def test_a_key_that_could_not_work_is_refused(site, input, field):
    error = site.admin().mutate("createApiKey", "", **{"name": unique(), **input})["error"]
    assert (error["code"], error["field"]) == ("INVALID_INPUT", field)


def test_a_name_is_never_used_twice(site):
    key = partner(site, readEvents=True)
    again = site.admin().mutate("createApiKey", "", name=key.id.removeprefix("key:"), requestApprovals=True)
    assert again["error"]["field"] == "name"
    assert key.post(NOW).status_code == 200


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("who", ["key", "person"])
def test_shutting_a_caller_out_closes_their_sockets_on_every_server(site, who, protocol):
    caller = partner(site, server=1, readEvents=True) if who == "key" else site.worker(unique(), server=1)
    partner(site, readEvents=True)
    with caller.subscribe(EVENTS, protocol, after=site.admin().events()[-1]["cursor"]) as live:
        site.system().create()
        live.next()
        if who == "key":
            site.admin().mutate("revokeApiKey", "", id=caller.id)
        else:
            site.admin().mutate("setUser", "", id=caller.id, active=False)
        with pytest.raises(SubscriptionEnded) as ended:
            live.next()
    assert ended.value.close_code == 4403 or "UNAUTHENTICATED" in str(ended.value.errors)
    assert caller.post(NOW).status_code == 401
