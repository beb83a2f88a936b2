"""Who gets in to the real server, from where, and for how long."""

from datetime import timedelta

import graphql
import pytest

from execution.generating import SDL, calling, samples
from harness import PROTOCOLS, Client, SubscriptionEnded, unique

INBOX = "subscription { inboxUpdated { ids } }"
ORIGIN = "https://staff.example"
PREFLIGHT = {
    "Access-Control-Request-Method": "POST",
    "Access-Control-Request-Headers": "authorization,content-type",
}


def every_operation():
    for kind in graphql.OperationType:
        for name in SDL.get_root_type(kind).fields:
            query, arguments = calling(kind.value, name)
            yield query, samples(arguments, {})
    yield from ((query, {}) for query in ("{ __typename }", "{ __schema { types { name } } }"))


def assert_turned_away(ended):
    codes = [error["extensions"]["code"] for error in ended.value.errors]
    assert ended.value.close_code == 4403 or codes == ["UNAUTHENTICATED"]


@pytest.mark.only("sqlite")
@pytest.mark.parametrize("token", [None, "forged"])
def test_no_root_field_is_reachable_without_a_token(site, token):
    stranger = Client(site.http, site.url, token)
    for query, variables in every_operation():
        assert not graphql.validate(SDL, graphql.parse(query))
        by_get = site.http.get(stranger.url, params={"query": query}, headers=stranger.headers)
        for response in (stranger.post(query, **variables), by_get):
            assert (response.status_code, list(response.json())) == (401, ["errors"])
        for protocol in PROTOCOLS:
            with (
                pytest.raises(SubscriptionEnded) as ended,
                stranger.subscribe(query, protocol, **variables) as live,
            ):
                live.next()
            assert_turned_away(ended)


def assert_all_close(client, cause=lambda: None):
    streams = [client.subscribe(INBOX, protocol) for protocol in PROTOCOLS]
    assert [stream.next() for stream in streams] == [{"ids": []}] * 3
    cause()
    for stream in streams:
        with stream, pytest.raises(SubscriptionEnded) as ended:
            stream.next()
        assert_turned_away(ended)
    assert client.post("{ me { id } }").status_code == 401


@pytest.mark.only("sqlite")
def test_idle_streams_close_when_the_token_expires(site):
    assert_all_close(site.worker(unique(), ttl=timedelta(seconds=5)))


def test_idle_streams_close_when_the_user_is_deactivated(site):
    user = site.worker(unique())
    assert_all_close(user, lambda: site.admin().mutate("setUser", "user { id }", id=user.id, active=False))


def allowed_origin(site, origin):
    """What the server allows in a preflight, and in the request that follows."""
    ana, headers = site.worker(), {"Origin": origin}
    preflight = site.http.options(ana.url, headers=headers | PREFLIGHT)
    response = site.http.post(ana.url, json={"query": "{ me { id } }"}, headers=headers | ana.headers)
    return [each.headers.get("access-control-allow-origin") for each in (preflight, response)]


@pytest.mark.only("sqlite")
def test_cors_is_closed_until_origins_are_listed(site, deploy):
    assert allowed_origin(site, ORIGIN) == [None, None]
    opened = deploy(env={"CASEWORK_CORS_ORIGINS": ORIGIN})
    assert allowed_origin(opened, ORIGIN) == [ORIGIN, ORIGIN]
    assert allowed_origin(opened, "https://other.example") == [None, None]
