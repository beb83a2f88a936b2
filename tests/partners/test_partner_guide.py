"""Runs the examples in docs/partners.md and docs/security.md."""

import re
import shlex

from casework_server.partner_settings import OIDC_PREFIX, OidcSettings
from casework_server.settings import from_environment
from harness import START, wait_until
from harness.manual import examples
from partners.outside import Endpoint


def test_the_partner_guide_runs_from_top_to_bottom(deploy, monkeypatch):
    site = deploy(clock=START, workers=1, env={"CASEWORK_WEBHOOK_ALLOWED_NETWORKS": "127.0.0.1"})
    operations = {re.split(r"\W", text)[1]: text for text in examples("partners.md", "graphql")}

    def as_admin(name, **variables):
        (payload,) = site.admin().query(operations.pop(name), **variables).values()
        assert payload.get("error") is None
        return payload

    monkeypatch.setenv("CASEWORK_URL", site.url)
    monkeypatch.setenv("CASEWORK_KEY", as_admin("MakeKey")["secret"])
    monkeypatch.setenv("no_proxy", "*")
    as_admin("RotateKey")
    guide = {}
    for code in examples("partners.md", "python"):
        exec(code, guide)
    guide["casework"].close()

    with Endpoint(
        lambda request: guide["receive"](made["secret"], request.body, request.headers)
    ) as endpoint:
        made = as_admin("MakeWebhook", url=endpoint.url)
        task = site.system().create()
        wait_until(lambda: guide["handled"])
    assert [event["subject"] for event in guide["handled"].values()] == [task["id"]]
    assert as_admin("Failures", id=made["webhook"]["id"])["deliveries"] == []
    assert as_admin("Replay", id=made["webhook"]["id"])["count"] == 0
    assert operations == {}


def test_the_sign_in_example_is_valid():
    environ = dict(word.split("=", 1) for word in shlex.split(examples("security.md", "sh")[0]))
    assert from_environment(OidcSettings, OIDC_PREFIX, environ).roles()["Team Leads"] == {"supervisor"}
