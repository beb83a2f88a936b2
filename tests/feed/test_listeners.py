"""A subscription that ends, in any way, leaves nothing behind in the server."""

import pytest
from prometheus_client.parser import text_string_to_metric_families

from harness import PROTOCOLS, reserve_port, unique, wait_until

DOCUMENTS = [
    "subscription { inboxUpdated { ids } }",
    'subscription { taskListUpdated(filter: {queueId: "snap-intake"}) { ids } }',
    "subscription { eventAdded { id } }",
]


@pytest.fixture(scope="module")
def site(deploy_module):
    return deploy_module(env={"CASEWORK_METRICS_PORT": reserve_port()})


def await_listeners(site, count):
    def listeners():
        page = site.http.get(f"http://127.0.0.1:{site.env['CASEWORK_METRICS_PORT']}/metrics").text
        (gauge,) = (f for f in text_string_to_metric_families(page) if f.name == "casework_listeners")
        return gauge.samples[0].value

    wait_until(lambda: listeners() == count, f"{count} listeners")


@pytest.mark.parametrize("ending", ["drop", "close"])
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_ended_connections_leave_no_listeners(site, protocol, ending):
    caller = site.worker(unique())
    subscriptions = [caller.subscribe(document, protocol) for document in DOCUMENTS * 4]
    # Each event stream listens for itself, and equal lists share one listener.
    await_listeners(site, 4 + 2)
    for subscription in subscriptions:
        getattr(subscription, ending)()
    await_listeners(site, 0)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_connections_dropped_while_starting_leave_none(site, protocol):
    caller = site.worker(unique())
    for document in DOCUMENTS * 10:
        caller.subscribe(document, protocol).drop()
    with caller.subscribe(DOCUMENTS[0], protocol) as inbox:
        inbox.next()
        await_listeners(site, 1)
    await_listeners(site, 0)


def test_a_shared_list_goes_on_for_those_who_stay(site):
    ana = site.worker(unique())
    with ana.subscribe(DOCUMENTS[0]) as leaver, ana.subscribe(DOCUMENTS[0]) as stayer:
        assert leaver.next() == stayer.next() == {"ids": []}
        leaver.close()
        task = ana.do("claim", ana.create())
        assert stayer.next() == {"ids": [task["id"]]}
    await_listeners(site, 0)
