"""Access tokens from the agency's own identity provider."""

import asyncio
import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from time import monotonic
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import jwt
import msgspec

from casework.auth.callers import Role
from casework.auth.tokens import Identity, identity_from, not_valid
from casework.errors import Unauthenticated, Unavailable
from casework.staff.commands import is_reserved

if TYPE_CHECKING:
    from httpx import AsyncClient

log = logging.getLogger(__name__)

_FETCH_SECONDS = 5
_BETWEEN_FETCHES = 1.0  # so that tokens naming unknown keys cannot make Casework flood the provider
_CLOCK_SKEW_SECONDS = 60  # for `nbf` only: nothing outlives its `exp`
# Only these are lists of words. Splitting any other would make an admin of a "printer admin".
_SCOPE_CLAIMS = ("scope", "scp")


class _Discovery(msgspec.Struct):
    issuer: str
    jwks_uri: str


class _KeySet(msgspec.Struct):
    keys: list[dict[str, Any]]


def is_protected(url: str) -> bool:
    """Whether nobody on the network can alter what is fetched from it."""
    parts = urlsplit(url)
    if parts.scheme == "https" or parts.hostname == "localhost":
        return True
    with suppress(ValueError):
        return ip_address(parts.hostname or "").is_loopback
    return False


def claim(claims: object, path: str) -> Any:
    """A claim by name or dotted path. A name may itself hold dots, as one that is a URL does."""
    if not isinstance(claims, dict):
        return None
    if path in claims:
        return claims[path]
    nested = (claim(claims[key], path[len(key) + 1 :]) for key in claims if path.startswith(f"{key}."))
    return next((value for value in nested if value is not None), None)


def _listed(value: object) -> list[Any]:
    """Some providers send a list of one as a plain string."""
    return value if isinstance(value, list) else [value] if value else []


@dataclass
class Provider:
    issuer: str
    audience: str
    algorithms: Sequence[str]
    paths: Mapping[str, str]  # where to find sub, roles, groups, name and email
    roles: Mapping[str, set[Role]]  # by the provider's names
    jwks_url: str | None
    jwks_seconds: float
    on_withdrawal: Callable[[], None] = lambda: None
    _keys: list[dict[str, Any]] = field(default_factory=list)
    _fetching: asyncio.Lock = field(default_factory=asyncio.Lock)
    _fetched_at: float = float("-inf")  # when the last attempt began
    _is_reachable: bool = False

    async def read_token(self, token: str) -> Identity:
        try:
            claims = await self._verified(token)
        except (jwt.PyJWTError, ValueError) as error:
            raise not_valid(error) from None
        found = {name: claim(claims, path) for name, path in self.paths.items()}
        if not found["sub"]:
            raise Unauthenticated(f"The token has no {self.paths['sub']} claim.")
        for name in ("roles", "groups"):
            # Entra ID sends this pointer for someone in too many groups. It does not mean "none".
            if found[name] is None and claim(claims.get("_claim_names"), self.paths[name]):
                raise Unauthenticated(
                    f"The provider left the {self.paths[name]} claim out of the token. "
                    "Have it send only the groups assigned to Casework."
                )
        names = _listed(found["roles"])
        if isinstance(found["roles"], str) and self.paths["roles"] in _SCOPE_CLAIMS:
            names = found["roles"].split()
        roles = {role for name in names if isinstance(name, str) for role in self.roles.get(name, ())}
        if not roles:
            raise Unauthenticated(f"The token's {self.paths['roles']} claim gives no role in Casework.")
        identity = identity_from(
            {
                "sub": str(found["sub"]) if type(found["sub"]) is int else found["sub"],
                "exp": claims["exp"],
                "iat": claims.get("iat", 0),
                "roles": list(roles),
                "groups": _listed(found["groups"]),
                "name": found["name"] or None,
                "email": next(iter(_listed(found["email"])), None),
            }
        )
        if is_reserved(identity.user_id):
            raise Unauthenticated(f"The id {identity.user_id} is Casework's own.")
        return identity

    async def _verified(self, token: str) -> dict[str, Any]:
        unchecked = jwt.decode_complete(token, options={"verify_signature": False})
        algorithm, key_id = unchecked["header"].get("alg"), unchecked["header"].get("kid")
        if algorithm not in self.algorithms:
            raise ValueError(f"it must be signed with {' or '.join(self.algorithms)}")
        if unchecked["payload"].get("iss") != self.issuer:
            raise ValueError("it is from another issuer")
        claims = self._decode(token, algorithm, key_id)
        if claims is None:  # the provider may have a new key
            await self.refresh()
            claims = self._decode(token, algorithm, key_id)
        if claims is not None:
            return claims
        if not self._is_reachable:
            raise Unavailable("The identity provider's keys cannot be fetched. Try again shortly.")
        raise ValueError("none of the provider's keys signed it")

    def _decode(self, token: str, algorithm: str, key_id: str | None) -> dict[str, Any] | None:
        for key in self._keys:
            fits = key.get("use", "sig") == "sig" and key.get("alg", algorithm) == algorithm
            if fits and key_id in (None, key.get("kid")):
                with suppress(jwt.InvalidSignatureError, jwt.InvalidKeyError, jwt.PyJWKError):
                    return jwt.decode(
                        token,
                        jwt.PyJWK(key, algorithm),
                        self.algorithms,
                        # The gate checks expiry, to the instant and on every use.
                        {"require": ["exp"], "verify_exp": False, "verify_iat": False, "verify_sub": False},
                        audience=self.audience,
                        issuer=self.issuer,
                        leeway=_CLOCK_SKEW_SECONDS,
                    )
        return None

    async def keep_fresh(self) -> None:
        while True:
            await self.refresh()
            await asyncio.sleep(self.jwks_seconds)

    async def refresh(self) -> None:
        """Those who ask at once share a fetch. If it fails, the keys already known stay in use."""
        import httpx  # large, so left out of processes that have no provider

        asked_at = monotonic()
        async with self._fetching:
            if self._fetched_at >= asked_at:
                return
            await asyncio.sleep(max(0, self._fetched_at + _BETWEEN_FETCHES - monotonic()))
            self._fetched_at = monotonic()
            try:
                # httpx's own timeout starts afresh with every byte.
                async with (
                    asyncio.timeout(2 * _FETCH_SECONDS),
                    httpx.AsyncClient(timeout=_FETCH_SECONDS) as http,
                ):
                    keys = await self._fetch(http)
            except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
                log.warning("Cannot fetch the keys of %s: %s", self.issuer, repr(error))
                self._is_reachable = False
                return
            known, self._keys, self._is_reachable = self._keys, keys, True
            if any(key not in keys for key in known):
                self.on_withdrawal()

    async def _fetch(self, http: "AsyncClient") -> list[dict[str, Any]]:
        async def get(url: str) -> bytes:
            return (await http.get(url)).raise_for_status().content

        url = self.jwks_url
        if url is None:
            document = await get(f"{self.issuer.rstrip('/')}/.well-known/openid-configuration")
            discovery = msgspec.json.decode(document, type=_Discovery)
            if discovery.issuer != self.issuer:
                raise ValueError(f"the provider calls itself {discovery.issuer}")
            if not is_protected(url := discovery.jwks_uri):
                raise ValueError(f"{url} does not use https")
        return msgspec.json.decode(await get(url), type=_KeySet).keys
