import os
import stat
import time

import jwt
import pytest

from harness import SECRET, Client, GraphQLFailure

pytestmark = pytest.mark.only("sqlite")


def test_it_prints_a_working_token_and_nothing_else(site):
    result = site.run(
        "token", "sue", "--role", "supervisor", "--role", "admin", "--group", "audit", check=True
    )
    (token,) = result.stdout.splitlines()
    me = Client(site.http, site.url, token).query("{ me { id roles groups } }")["me"]
    assert (me["id"], sorted(me["roles"]), me["groups"]) == ("sue", ["ADMIN", "SUPERVISOR"], ["audit"])


@pytest.mark.parametrize(("arguments", "seconds"), [([], 8 * 3600), (["--ttl", "PT10M"], 600)])
def test_its_lifetime(site, arguments, seconds):
    before = int(time.time())
    token = site.run("token", "ana", "--role", "case_worker", *arguments, check=True).stdout.strip()
    claims = jwt.decode(token, SECRET, algorithms=["HS256"], options={"verify_aud": False})
    assert before <= claims["exp"] - seconds <= time.time()


@pytest.mark.parametrize(
    ("arguments", "named"),
    [([], "--role"), (["--role", "boss"], "boss"), (["--role", "admin", "--ttl", "8"], "ISO 8601")],
)
def test_bad_arguments_are_named(site, arguments, named):
    result = site.run("token", "ana", *arguments)
    assert (result.returncode != 0, result.stdout) == (True, "")
    assert named in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(("user", "role"), [("system", "admin"), ("key:intake", "system")])
def test_it_prints_no_token_that_the_server_would_refuse(site, user, role):
    result = site.run("token", user, "--role", role)
    assert (result.returncode, result.stdout) == (1, "")
    assert f"{user} is not a person's id" in result.stderr
    assert site.client(user, role).post("{ now }").status_code == 401


def test_without_a_secret_a_private_one_is_made_and_kept(deploy):
    site = deploy(env={"CASEWORK_SECRET": None})
    token = site.run("token", "ana", "--role", "case_worker", check=True).stdout.strip()
    site.restart()
    assert Client(site.http, site.url, token).query("{ me { id } }") == {"me": {"id": "ana"}}
    for stranger in (site.worker(), Client(site.http, site.url, None)):
        with pytest.raises(GraphQLFailure) as failure:
            stranger.query("{ me { id } }")
        assert failure.value.codes == ["UNAUTHENTICATED"]
    if os.name == "posix":
        assert {stat.S_IMODE(path.stat().st_mode) for path in site.data_dir.glob("*secret*")} == {0o600}
