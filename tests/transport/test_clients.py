"""Other people's clients work against the real server."""

import json
import shutil
import subprocess
from pathlib import Path

import gql
import pytest
from gql.transport.httpx import HTTPXTransport
from gql.transport.websockets import WebsocketsTransport

from harness import unique

pytestmark = pytest.mark.only("sqlite")


@pytest.fixture(scope="module")
def node(site, tmp_path_factory):
    if not (shutil.which("node") and shutil.which("npm")):
        pytest.skip("The npm clients need Node 20 or later and npm: apt-get install npm")
    folder = tmp_path_factory.mktemp("npm")
    for name in ("package.json", "package-lock.json", "clients.mjs"):
        shutil.copy(Path(__file__).with_name(name), folder)
    install = ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"]
    installed = subprocess.run(install, cwd=folder, capture_output=True, text=True)
    if installed.returncode:
        pytest.skip(f"npm could not install the clients: {installed.stderr[-300:]}")

    def run(check):
        sam = site.supervisor()
        command = ["node", "clients.mjs", check, sam.url, sam.token]
        return json.loads(subprocess.check_output(command, cwd=folder, timeout=60))

    return run


def test_the_graphql_http_audit_passes(node):
    results = node("audit")
    assert len(results) >= 50
    assert [each for each in results if each["status"] != "ok"] == []


@pytest.mark.parametrize("package", ["ws", "sse"])
def test_npm_clients_subscribe_and_mutate(node, package):
    before, created, after = node(package)
    assert (before, after) == ([], [created])


def test_gql_reads_the_schema_and_queries_over_http(site):
    ana = site.worker()
    transport = HTTPXTransport(ana.url, headers=ana.headers, trust_env=False)
    client = gql.Client(transport=transport, fetch_schema_from_transport=True)
    assert client.execute(gql.gql("{ me { id } }")) == {"me": {"id": "ana"}}
    assert "inbox" in client.schema.query_type.fields


@pytest.mark.parametrize("protocol", ["graphql-transport-ws", "graphql-ws"])
async def test_gql_subscribes_and_mutates_over_a_websocket(site, protocol):
    sam, subject = site.supervisor(), unique()
    transport = WebsocketsTransport(
        sam.url.replace("http", "ws"),
        init_payload=sam.headers,
        subprotocols=[protocol],
        connect_args={"proxy": None},
    )
    watch = f'subscription {{ taskListUpdated(filter: {{subjectId: "{subject}"}}) {{ ids }} }}'
    create = (
        f'mutation {{ createTask(input: {{name: "Made up", subjectId: "{subject}"}}) {{ task {{ id }} }} }}'
    )
    async with gql.Client(transport=transport) as session:
        updates = session.subscribe(gql.gql(watch))
        assert await anext(updates) == {"taskListUpdated": {"ids": []}}
        created = (await session.execute(gql.gql(create)))["createTask"]["task"]["id"]
        assert await anext(updates) == {"taskListUpdated": {"ids": [created]}}
        await updates.aclose()
