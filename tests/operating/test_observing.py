"""Logs, request ids, metrics and traces."""

import json
import logging
import queue
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from casework_server.logs import JsonFormatter
from faults import sabotage
from harness import START, reserve_port, wait_until

OPERATING = Path(__file__).parents[2] / "docs" / "operating.md"
PRIVATE = "Poisoned request about the made-up Okafor family"
CREATE = "mutation($name: String!) { createTask(input: {name: $name}) { task { id } } }"


@pytest.fixture(scope="module")
def site(deploy_module):
    env = {"CASEWORK_LOG_LEVEL": "debug", "CASEWORK_METRICS_PORT": reserve_port()}
    return deploy_module(env=env, clock=START, command=sabotage.command("poison"))


def log_lines(site):
    _announcement, *lines = site.servers[0].log.splitlines()
    return [json.loads(line) for line in lines]


def scrape(site):
    text = site.http.get(f"http://127.0.0.1:{site.env['CASEWORK_METRICS_PORT']}/metrics").text
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return {" ".join([sample.name, *sample.labels.values()]): sample.value for sample in samples}


def test_a_failure_is_logged_under_its_request_id_without_token_or_case_text(site):
    intake = site.system()
    response = intake.post(CREATE, name=PRIVATE)
    assert response.json()["errors"][0]["extensions"]["code"] == "INTERNAL_ERROR"
    site.http.get(f"{site.url}/Okafor", params={"token": intake.token})
    site.http.get(intake.url, params={"query": "{ Okafor }"}, headers=intake.headers)

    lines = [line for line in log_lines(site) if line.get("request_id") == response.headers["X-Request-Id"]]
    *_, failure, request = lines
    assert failure["level"] == "error"
    assert [error["type"] for error in failure["errors"]] == ["RuntimeError", "KeyError"]
    assert any(frame.startswith("casework.store.writer:") for frame in failure["errors"][0]["frames"])
    assert (request["route"], request["status"]) == ("/graphql", 200)
    assert "Okafor" not in site.servers[0].log
    assert intake.token not in site.servers[0].log


@pytest.mark.parametrize(
    ("logger", "message", "args", "logged"),
    [
        ("casework.mail", "Mail %s failed: %s", ("7", OSError("Okafor")), "Mail 7 failed: OSError"),
        ("asyncio", "Exception in callback send('Okafor')", (), "Exception in callback send"),
        ("arq.worker", "%s failed", ("Okafor",), "%s failed"),
        ("strawberry.execution", ValueError("Okafor"), (), "ValueError"),
    ],
)
def test_what_a_log_call_quotes_is_left_out(logger, message, args, logged):
    record = logging.LogRecord(logger, logging.ERROR, "", 0, message, args, None)
    assert json.loads(JsonFormatter().format(record))["message"] == logged


@pytest.mark.only("sqlite")
def test_a_plain_request_id_is_kept_and_any_other_replaced(site):
    def echoed(given):
        return site.http.get(f"{site.url}/healthz", headers={"X-Request-Id": given}).headers["X-Request-Id"]

    assert echoed("9f1c-42") == "9f1c-42"
    made = {echoed(given) for given in ("", "two words", "x" * 65)}
    assert len(made) == 3
    assert all(0 < len(one) < 30 and " " not in one for one in made)


def test_metrics_are_on_their_own_port(site):
    assert site.http.get(f"{site.url}/metrics").status_code == 404
    counted = "casework_request_duration_seconds_count /graphql 401"
    before = scrape(site)
    site.http.post(f"{site.url}/graphql")
    with site.worker().subscribe("subscription { inboxUpdated { ids } }") as inbox:
        inbox.next()
        during = scrape(site)
    assert during[counted] == before.get(counted, 0) + 1
    assert (before["casework_sockets"], during["casework_sockets"]) == (0, 1)
    assert (before["casework_listeners"], during["casework_listeners"]) == (0, 1)
    documented = re.findall(r"^\| `(casework_\w+)`", OPERATING.read_text("utf-8"), re.MULTILINE)
    offered = {
        re.sub(r"(_bucket|_count|_sum) .*", "", name) for name in during if name.startswith("casework_")
    }
    assert offered == set(documented)
    assert (during["casework_database_up"], during["casework_feed_lag_seconds"]) == (1, 0)


@pytest.mark.only("postgres")
def test_timer_lag_shows_that_no_worker_runs(site):
    task = site.system().create()
    assert scrape(site)["casework_timer_lag_seconds"] == 0
    site.sql("UPDATE head SET sandbox_now = (SELECT due_at FROM tasks WHERE id = $1) + 90000000", task["id"])
    assert scrape(site)["casework_timer_lag_seconds"] == 90
    site.add_worker()
    wait_until(lambda: scrape(site)["casework_timer_lag_seconds"] == 0, timeout=120)


def test_the_webhook_backlog_counts_what_has_not_arrived(deploy):
    env = {"CASEWORK_METRICS_PORT": reserve_port(), "CASEWORK_WEBHOOK_ALLOWED_NETWORKS": "127.0.0.1"}
    site = deploy(env=env, workers=1)
    nobody_listens = f"http://127.0.0.1:{reserve_port()}/"
    site.admin().mutate("createWebhook", "secret", url=nobody_listens, types=["workflow.task.created"])
    assert scrape(site)["casework_webhook_backlog"] == 0
    for _ in range(2):
        site.system().create()
    wait_until(lambda: scrape(site)["casework_webhook_backlog"] == 2, timeout=120)


@pytest.fixture
def collector():
    bodies = queue.SimpleQueue()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.put(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1/traces", bodies
        server.shutdown()


@pytest.mark.only("sqlite")
def test_traces_continue_the_callers_and_hold_no_case_text(deploy, collector):
    url, bodies = collector
    site = deploy(
        env={"CASEWORK_TRACES_URL": url, "no_proxy": "127.0.0.1"}, command=sabotage.command("poison")
    )
    intake, trace_id = site.system(), "ab" * 16
    intake.headers["traceparent"] = f"00-{trace_id}-{'cd' * 8}-01"
    request_id = intake.post(CREATE, name=PRIVATE).headers["X-Request-Id"]
    assert site.servers[0].stop() == 0

    sent = b"".join(bodies.get() for _ in range(bodies.qsize()))
    resources = ExportTraceServiceRequest.FromString(sent).resource_spans
    spans = {span.name: span for each in resources for scope in each.scope_spans for span in scope.spans}
    assert spans["POST /graphql"].trace_id.hex() == trace_id
    assert request_id in [each.value.string_value for each in spans["POST /graphql"].attributes]
    assert "prune" in spans
    assert b"Okafor" not in sent
    assert intake.token.encode() not in sent
