"""Stopping, and several processes behind one port."""

import http.client
import json
import os
import signal
import socket
import sqlite3
from collections import Counter
from contextlib import ExitStack, closing

import pytest

from harness import PROTOCOLS, SubscriptionEnded, wait_until

CREATE = b'{"query": "mutation { createTask(input: {name: \\"Made up\\"}) { task { id } } }"}'
TWO = {"serve_args": ["--processes", "2"], "env": {"CASEWORK_LOG_LEVEL": "debug"}}


def refuses(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.port)) != 0


def requests_by_process(server, request_id):
    lines = [json.loads(line) for line in server.log.splitlines() if line.startswith("{")]
    return Counter(line["pid"] for line in lines if line.get("request_id") == request_id)


def use_connections(server, count):
    """Returns how many of them each process got."""
    with ExitStack() as stack:
        for _ in range(count):
            connection = stack.enter_context(closing(http.client.HTTPConnection("127.0.0.1", server.port)))
            connection.request("GET", "/healthz", headers={"X-Request-Id": "counted"})
            assert connection.getresponse().status == 200
    return requests_by_process(server, "counted")


@pytest.mark.parametrize("options", [{}, TWO], ids=["one", "two"])
def test_a_request_under_way_is_finished_and_streams_are_told_to_reconnect(deploy, options):
    site = deploy(**options)
    server, ana = site.servers[0], site.worker()
    with ExitStack() as stack:
        inbox = "subscription { inboxUpdated { ids } }"
        streams = [stack.enter_context(ana.subscribe(inbox, protocol=name)) for name in PROTOCOLS]
        for stream in streams:
            stream.next()
        slow = stack.enter_context(closing(http.client.HTTPConnection("127.0.0.1", server.port)))
        headers = {
            "Content-Type": "application/json",
            "Content-Length": len(CREATE),
            "Expect": "100-continue",
        }
        slow.request("POST", "/graphql", headers=site.system().headers | headers)
        assert slow.sock.recv(100).startswith(b"HTTP/1.1 100")

        server.popen.terminate()
        codes = []
        for stream in streams:
            with pytest.raises(SubscriptionEnded) as ended:
                stream.next()
            codes.append(ended.value.close_code)
        assert codes == [1012, 1012, None]
        wait_until(lambda: refuses(server), "the port to close")
        slow.send(CREATE)
        task = json.load(slow.getresponse())["data"]["createTask"]["task"]

    assert server.popen.wait(30) == 0
    assert '"level":"error"' not in server.log
    assert "Traceback" not in server.log
    assert site.sql("SELECT id FROM tasks") == [(task["id"],)]


@pytest.mark.only("sqlite")
def test_a_mutation_sent_as_an_event_stream_is_answered(deploy):
    """graphql-sse would send it again if its stream were cut."""
    site = deploy()
    server = site.servers[0]
    headers = site.system().headers | {"Content-Type": "application/json", "Accept": "text/event-stream"}
    with (
        closing(sqlite3.connect(site.sqlite_path)) as obstacle,
        site.worker().subscribe("subscription { inboxUpdated { ids } }", protocol="sse") as inbox,
    ):
        inbox.next()
        obstacle.execute("BEGIN IMMEDIATE")
        with site.http.stream("POST", f"{site.url}/graphql", content=CREATE, headers=headers) as response:
            server.popen.terminate()
            with pytest.raises(SubscriptionEnded):
                inbox.next()
            obstacle.rollback()
            answer = response.read().decode()
    assert server.popen.wait(30) == 0
    ((task_id,),) = site.sql("SELECT id FROM tasks")
    assert task_id in answer
    assert "event: complete" in answer


@pytest.mark.only("sqlite")
def test_ctrl_c_stops_every_process_quietly(deploy):
    server = deploy(serve_args=TWO["serve_args"]).servers[0]
    os.killpg(server.pid, signal.SIGINT)
    assert server.popen.wait(30) == 0
    assert [line for line in server.log.splitlines() if '"Request"' not in line] == [
        f"Casework is serving {server.url}/graphql as a sandbox"
    ]


@pytest.mark.only("sqlite")
def test_children_share_connections_evenly_and_end_with_a_killed_parent(deploy):
    site = deploy(**TWO)
    server = site.servers[0]
    assert list(use_connections(server, 16).values()) == [8, 8]
    log = site.sqlite_path.with_name("casework.db-wal")
    assert log.exists()
    server.popen.kill()  # the parent alone
    wait_until(lambda: refuses(server), "the port to close")

    def is_unused():
        site.sql("SELECT 1 FROM head")  # SQLite removes its log when the last connection closes
        return not log.exists()

    wait_until(is_unused, "the children to stop")


@pytest.mark.only("sqlite")
def test_when_one_child_dies_all_stop(deploy):
    server = deploy(**TWO).servers[0]
    first, second = use_connections(server, 2)
    os.kill(first, signal.SIGKILL)
    assert server.popen.wait(30) == 1
    assert "A server process stopped" in server.log
    with pytest.raises(ProcessLookupError):
        os.kill(second, 0)


@pytest.mark.only("postgres")
def test_a_worker_stops_cleanly_even_without_redis(deploy):
    site = deploy(servers=0, workers=2)
    for worker in site.workers:
        wait_until(lambda worker=worker: "is running" in worker.log)
    assert site.workers[0].stop() == 0
    site.redis.kill()
    assert site.workers[1].stop() == 0
    assert '"level":"error"' not in site.logs()
