import asyncio
import time

import jwt
import msgspec
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from casework.auth.callers import Role
from casework.auth.oidc import claim
from casework.errors import SetupError, Unauthenticated, Unavailable
from casework_server.partner_settings import OIDC_PREFIX, OidcSettings
from casework_server.settings import from_environment
from harness import SECRET, SubscriptionEnded, unique, wait_until
from partners.outside import Endpoint, bearer

RSA = rsa.generate_private_key(65537, 2048)
AUDIENCE = "https://casework.example"
ME = "{ me { id name email roles groups } }"


class Issuer(Endpoint):
    def __init__(self):
        super().__init__(self._serve)
        self.keys = {"rsa": RSA}
        self.is_down = False

    def _serve(self, request):
        public = [
            jwt.get_algorithm_by_name(_algorithm(key)).to_jwk(key.public_key(), as_dict=True) | {"kid": kid}
            for kid, key in list(self.keys.items())
        ]
        pages = {
            "/.well-known/openid-configuration": {"issuer": self.url, "jwks_uri": f"{self.url}/keys"},
            "/keys": {"keys": public},
        }
        return 503 if self.is_down else (200, {}, msgspec.json.encode(pages[request.path]))

    def add_key(self):
        kid = unique("key")
        self.keys[kid] = ec.generate_private_key(ec.SECP256R1())
        return kid

    def token(self, kid="rsa", key=None, algorithm=None, **changes):
        claims = {
            "iss": self.url,
            "aud": ["account", AUDIENCE],
            "sub": "olga",
            "exp": time.time() + 600,
            "realm_access": {"roles": ["offline_access", "Eligibility Staff"]},
        }
        given = {name: value for name, value in (claims | changes).items() if value is not None}
        key = key or self.keys[kid]
        return jwt.encode(given, key, algorithm or _algorithm(key), {"kid": kid})

    def provider(self, **settings):
        return OidcSettings(issuer=self.url, audience=AUDIENCE, **settings).provider()


def _algorithm(key):
    return "RS256" if isinstance(key, rsa.RSAPrivateKey) else "ES256"


@pytest.fixture(scope="module")
def issuer():
    with Issuer() as issuer:
        yield issuer


@pytest.fixture(scope="module")
def site(deploy_module, issuer):
    settings = {
        "ISSUER": issuer.url,
        "AUDIENCE": AUDIENCE,
        "ROLES_CLAIM": "realm_access.roles",
        "GROUPS_CLAIM": "https://agency.example/teams",
        "ROLE_MAP": "Eligibility Staff=case_worker, Leads=supervisor, Leads=admin, Robots=system",
        "JWKS_SECONDS": 1,
    }
    return deploy_module(env={OIDC_PREFIX + name: value for name, value in settings.items()})


def test_a_providers_token_signs_a_person_in(site, issuer):
    teams = {"https://agency.example/teams": ["north", "snap"]}
    olga = bearer(site, issuer.token(name="Olga Made-Up", email="olga@agency.example", **teams))
    assert olga.query(ME)["me"] == {
        "id": "olga",
        "name": "Olga Made-Up",
        "email": "olga@agency.example",
        "roles": ["CASE_WORKER"],
        "groups": ["north", "snap"],
    }
    assert olga.do("claim", olga.create())["assignedToId"] == "olga"
    assert site.admin().query('{ user(id: "olga") { groups } }')["user"] == {"groups": ["north", "snap"]}


def test_one_of_the_providers_roles_may_give_several(site, issuer):
    lead = bearer(site, issuer.token(sub="lee", realm_access={"roles": "Leads"}))
    assert lead.query(ME)["me"]["roles"] == ["ADMIN", "SUPERVISOR"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"aud": "another-api"}, "Audience"),
        ({"aud": None}, "aud"),
        ({"iss": "casework"}, "another issuer"),
        ({"exp": 1000}, "expired"),
        ({"exp": None}, "exp"),
        ({"nbf": 4_000_000_000}, "not yet valid"),
        ({"sub": None}, "no sub claim"),
        ({"sub": "a\0b"}, "sub"),
        ({"https://agency.example/teams": {"a": 1}}, "groups"),
        ({"realm_access": {"roles": ["admin"]}}, "no role"),
        ({"realm_access": ["Leads"]}, "no role"),
        ({"algorithm": "PS256"}, "RS256 or ES256"),
        ({"key": rsa.generate_private_key(65537, 2048)}, "none of the provider's keys"),
        ({"key": ec.generate_private_key(ec.SECP256R1())}, "none of the provider's keys"),
        ({"key": SECRET, "algorithm": "HS256"}, "issuer"),
        ({"key": SECRET[::-1], "algorithm": "HS256", "iss": "casework"}, "Signature"),
        ({"sub": "system", "realm_access": {"roles": ["Robots"]}}, "Casework's own"),
        ({"sub": "key:intake", "realm_access": {"roles": ["Robots"]}}, "Casework's own"),
    ],
)
def test_a_wrong_token_is_refused_with_the_cause(site, issuer, changes, cause):
    response = bearer(site, issuer.token(**changes)).post(ME)
    assert response.status_code == 401
    assert cause in response.json()["errors"][0]["message"]


def test_unsigned_and_malformed_tokens_are_refused(site, issuer):
    claims = jwt.decode(issuer.token(), options={"verify_signature": False})
    quoted = jwt.utils.base64url_encode(rb'{"alg": "HS256", "crit": ["\ud800"]}').decode() + ".e30.AAAA"
    for token in (jwt.encode(claims, None, "none"), "a.b.c", "e30.e30.", "nonsense", quoted):
        assert bearer(site, token).post(ME).status_code == 401


def test_a_new_key_works_at_once_and_a_withdrawn_one_stops(site, issuer):
    kid = issuer.add_key()
    olga = bearer(site, issuer.token(kid))
    assert olga.post(ME).status_code == 200
    del issuer.keys[kid]
    wait_until(lambda: olga.post(ME).status_code == 401)


def test_an_idle_socket_closes_when_its_token_expires(site, issuer):
    olga = bearer(site, issuer.token(exp=time.time() + 3))
    with olga.subscribe("subscription { inboxUpdated { ids } }") as inbox:
        inbox.next()
        with pytest.raises(SubscriptionEnded) as ended:
            inbox.next()
    assert ended.value.close_code == 4403


async def test_known_keys_outlast_an_outage_of_the_provider():
    with Issuer() as issuer:
        provider = issuer.provider()
        await provider.refresh()
        issuer.is_down = True
        with pytest.raises(Unavailable):
            await provider.read_token(issuer.token(issuer.add_key(), roles=["admin"]))
        assert (await provider.read_token(issuer.token(roles=["admin"]))).user_id == "olga"


async def test_a_provider_that_never_finishes_its_answer_is_given_up_on(issuer, monkeypatch):
    async def trickle(reader, writer):
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 1000000\r\n\r\n")
        while not writer.is_closing():
            writer.write(b" ")
            await asyncio.sleep(0.01)

    monkeypatch.setattr("casework.auth.oidc._FETCH_SECONDS", 0.2)
    async with await asyncio.start_server(trickle, "127.0.0.1") as server, asyncio.timeout(10):
        provider = issuer.provider(jwks_url=f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}")
        with pytest.raises(Unavailable):
            await provider.read_token(issuer.token(roles=["admin"]))


async def test_without_a_map_the_system_role_is_not_given():
    with Issuer() as issuer:
        provider = issuer.provider(user_claim="employee")
        identity = await provider.read_token(issuer.token(employee=1042, roles=["system", "supervisor"]))
        assert (identity.user_id, identity.claims.roles) == ("1042", (Role.SUPERVISOR,))
        with pytest.raises(Unauthenticated, match="no role"):
            await provider.read_token(issuer.token(employee=1042, roles=["system"]))


def test_a_claims_path_may_cross_names_with_dots():
    claims = {"resource_access": {"casework": {}, "casework.agency.example": {"roles": ["a"]}}}
    assert claim(claims, "resource_access.casework.agency.example.roles") == ["a"]
    assert claim(claims, "resource_access.other.roles") is None


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"AUDIENCE": ""}, "AUDIENCE"),
        ({"ISSUER": ""}, "ISSUER"),
        ({"ISSUER": "http://id.example"}, "https"),
        ({"ALGORITHMS": "RS256,HS256"}, "ALGORITHMS"),
        ({"ROLE_MAP": "Leads=boss"}, "ROLE_MAP"),
    ],
)
def test_unsafe_settings_are_refused(changes, named):
    settings = {"ISSUER": "https://id.example", "AUDIENCE": AUDIENCE} | changes
    with pytest.raises(SetupError, match=named):
        from_environment(OidcSettings, OIDC_PREFIX, {OIDC_PREFIX + k: v for k, v in settings.items()})


async def test_a_lone_role_with_a_space_in_its_name_is_not_split(issuer):
    with pytest.raises(Unauthenticated, match="no role"):
        await issuer.provider().read_token(issuer.token(roles="printer admin"))
    mapped = issuer.provider(role_map=("Leads=supervisor", "Former Leads=case_worker"))
    identity = await mapped.read_token(issuer.token(roles="Former Leads"))
    assert identity.claims.roles == (Role.CASE_WORKER,)


@pytest.mark.parametrize("name", ["scope", "scp"])
async def test_scopes_are_separated_by_spaces(issuer, name):
    identity = await issuer.provider(roles_claim=name).read_token(issuer.token(**{name: "openid supervisor"}))
    assert identity.claims.roles == (Role.SUPERVISOR,)


async def test_a_token_that_leaves_out_its_groups_for_being_too_many_is_refused(issuer):
    elsewhere = {"_claim_names": {"groups": "src1"}, "_claim_sources": {"src1": {"endpoint": issuer.url}}}
    with pytest.raises(Unauthenticated, match="groups"):
        await issuer.provider().read_token(issuer.token(roles=["case_worker"], **elsewhere))
