"""Casework's own signed tokens."""

from collections.abc import Iterable
from datetime import timedelta
from time import time
from typing import Annotated, Any, NamedTuple

import jwt
import msgspec

from casework.auth.callers import Role
from casework.checks import SHORT
from casework.errors import Unauthenticated
from casework.staff.commands import KEY_PREFIX, is_reserved
from casework.staff.model import Claims

ISSUER = "casework"
_ALGORITHM = "HS256"
_Text = Annotated[str, msgspec.Meta(min_length=1, max_length=SHORT, pattern=r"^[^\x00]*$")]


class Identity(NamedTuple):
    """What a valid token proves."""

    user_id: str
    claims: Claims
    issued_at: float
    expires_at: float


class _Payload(msgspec.Struct):
    sub: _Text
    exp: float
    iat: float = 0
    roles: tuple[Role, ...] = ()
    groups: tuple[_Text, ...] = ()
    name: _Text | None = None
    email: _Text | None = None


def issue_token(
    secret: str,
    user: str,
    roles: Iterable[str],
    groups: Iterable[str] = (),
    ttl: timedelta = timedelta(hours=8),
    name: str | None = None,
    email: str | None = None,
) -> str:
    now = time()
    payload = {"iss": ISSUER, "sub": user, "iat": now, "exp": now + ttl.total_seconds()}
    details = {"roles": list(roles), "groups": list(groups), "name": name, "email": email}
    return jwt.encode(payload | {key: value for key, value in details.items() if value}, secret, _ALGORITHM)


def is_own(token: str) -> bool:
    """Which way to check it. Only Casework's own tokens are signed with a shared key."""
    try:
        return jwt.get_unverified_header(token).get("alg") == _ALGORITHM
    except (jwt.PyJWTError, ValueError) as error:
        raise not_valid(error) from None


def read_token(secret: str, token: str) -> Identity:
    try:
        # The gate checks expiry, to the instant and on every use.
        checked = jwt.decode(
            token, secret, [_ALGORITHM], {"verify_exp": False, "verify_iat": False}, issuer=ISSUER
        )
    except (jwt.PyJWTError, ValueError) as error:
        raise not_valid(error) from None
    identity = identity_from(checked)
    user_id, is_person = identity.user_id, identity.claims.roles != (Role.SYSTEM,)
    if user_id.startswith(KEY_PREFIX) or (is_person and is_reserved(user_id)):
        raise Unauthenticated(f"{user_id} is not a person's id.")
    return identity


def identity_from(checked: dict[str, Any]) -> Identity:
    try:
        payload = msgspec.convert(checked, _Payload)
    except ValueError as error:
        raise not_valid(error) from None
    claims = Claims(
        tuple(sorted(set(payload.roles))), tuple(sorted(set(payload.groups))), payload.name, payload.email
    )
    return Identity(payload.sub, claims, payload.iat, payload.exp)


def not_valid(error: Exception) -> Unauthenticated:
    # PyJWT may quote the token, whose JSON can hold a lone surrogate.
    cause = str(error).encode(errors="replace").decode().rstrip(".")
    return Unauthenticated(f"The token is not valid: {cause}.")
