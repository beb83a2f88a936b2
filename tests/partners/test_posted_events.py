import pytest
from cloudevents.core.bindings.http import to_binary_event, to_structured_event
from cloudevents.core.v1.event import CloudEvent

from harness import unique
from partners.outside import SUBMITTED, partner

STRUCTURED = {"content-type": "application/cloudevents+json"}
BATCH = {"content-type": "application/cloudevents-batch+json"}
BINARY = {
    "ce-specversion": "1.0",
    "ce-id": "1",
    "ce-source": "/tests",
    "ce-type": SUBMITTED,
    "ce-subject": "a",
}


@pytest.fixture(scope="module")
def post(site):
    key = partner(site, publishTypes=[SUBMITTED, "scan.stored"], publishSources=["/tests"])
    return lambda headers, **body: site.http.post(f"{site.url}/events", headers=key.headers | headers, **body)


def submitted(**changes):
    event = {"specversion": "1.0", "id": unique(), "source": "/tests", "type": SUBMITTED, "subject": unique()}
    return event | {"data": {"programs": ["snap"]}} | changes


@pytest.mark.parametrize("encode", [to_structured_event, to_binary_event])
def test_what_the_cloudevents_package_sends_is_applied_once(site, post, encode):
    event = submitted(subject=unique("Año 100%"), datacontenttype="application/json", broker="ours")
    data = event.pop("data")
    message = encode(CloudEvent(dict(event), data))
    replies = [post(message.headers, content=message.body) for _ in range(2)]
    assert [(one.status_code, one.json()["disposition"]) for one in replies] == [
        (200, "APPLIED"),
        (200, "DUPLICATE"),
    ]
    assert site.system().publish(**event, data=data)["disposition"] == "DUPLICATE"
    assert site.admin().tasks("programs", subjectId=event["subject"]) == [{"programs": ["snap"]}]


def test_binary_data_need_not_be_json(post):
    headers = BINARY | {"ce-id": unique(), "ce-type": "scan.stored", "content-type": "image/png"}
    assert post(headers, content=b"\x89PNG\0").json()["disposition"] == "IGNORED"


def test_a_batch_answers_for_each_event_and_fails_if_any_is_refused(site, post):
    good = submitted()
    reply = post(BATCH, json=[submitted(source="/else"), good, good, 5])
    assert reply.status_code == 403
    outcomes = [one["disposition"] or one["error"]["code"] for one in reply.json()]
    assert outcomes == ["FORBIDDEN", "APPLIED", "DUPLICATE", "INVALID_INPUT"]
    assert len(site.admin().tasks("id", subjectId=good["subject"])) == 1
    assert post(BATCH, json=[good, submitted()]).status_code == 200
    assert post(BATCH, json=[]).json() == []


@pytest.mark.parametrize(
    ("headers", "body", "status", "cause"),
    [
        (STRUCTURED | {"Authorization": ""}, {"json": submitted()}, 401, "token"),
        ({"content-type": "text/plain"}, {"content": "hello"}, 415, "cloudevents"),
        (STRUCTURED, {"content": b"\xff{"}, 400, "JSON"),
        (STRUCTURED, {"json": [submitted()]}, 400, "object"),
        (STRUCTURED, {"json": submitted(id=None)}, 400, "id is missing"),
        (STRUCTURED, {"json": submitted(time="0001-01-01T00:00:00Z")}, 400, "years"),
        (STRUCTURED, {"json": submitted(data={"note": "x" * 300_000})}, 413, "An event"),
        (BATCH, {"json": submitted()}, 400, "array"),
        (BATCH, {"json": [{}] * 1001}, 413, "1,000"),
        (BINARY | {"ce-subject": "%ff"}, {"json": {}}, 400, "UTF-8"),
        (BINARY | {"ce-subject": "a%00"}, {"json": {}}, 400, "NUL"),
        (BINARY | {"ce-specversion": "0.3"}, {"json": {}}, 400, "specversion"),
        (BINARY | {"content-type": "text/csv"}, {"content": "snap"}, 400, "data"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(site, post, headers, body, status, cause):
    before = site.sql("SELECT count(*) FROM receipts")
    reply = post(headers, **body)
    assert (reply.status_code, cause in reply.text) == (status, True), reply.text
    assert site.sql("SELECT count(*) FROM receipts") == before


def test_staff_cannot_post_events(site, post):
    assert post(STRUCTURED | site.supervisor().headers, json=submitted()).status_code == 403


def test_a_brokers_handshake_is_answered(site):
    reply = site.http.options(f"{site.url}/events", headers={"WebHook-Request-Origin": "broker.example"})
    assert reply.headers["WebHook-Allowed-Origin"] == "broker.example"


def test_json_data_that_the_cloudevents_package_sends_as_base64_is_read(site, post):
    event = submitted(datacontenttype="application/json")
    del event["data"]
    message = to_structured_event(CloudEvent(dict(event), b'{"programs": ["snap"]}'))
    assert b"data_base64" in message.body
    reply = post(message.headers, content=message.body)
    assert reply.json()["disposition"] == "APPLIED", reply.text
    assert site.admin().tasks("programs", subjectId=event["subject"]) == [{"programs": ["snap"]}]


def test_unreadable_base64_data_is_refused_alone(post):
    encoded = ("é", "bm90IGpzb24=", "eyJhIjoiXHUwMDAwIn0=", 5)  # the third holds a NUL
    bad = [submitted(data=None, datacontenttype="application/json", data_base64=one) for one in encoded]
    results = post(BATCH, json=[*bad, submitted()]).json()
    assert [one["disposition"] or one["error"]["field"] for one in results] == [*["data"] * 4, "APPLIED"]


def test_a_quoted_header_names_the_same_event_and_application_as_a_bare_one(site, post):
    id_, subject = unique(), unique()
    quoted = {"ce-id": f'"{id_}"', "ce-subject": rf'"{subject} \"b\" %22c%22"'}
    assert post(BINARY | quoted, json={}).json()["disposition"] == "APPLIED"
    assert post(BINARY | {"ce-id": id_}, json={}).json()["disposition"] == "DUPLICATE"
    assert len(site.admin().tasks("id", subjectId=f'{subject} "b" "c"')) == 1
