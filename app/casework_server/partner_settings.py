"""Settings for sign-in, webhooks and mail. Each is read from the environment, after its struct's prefix."""

from email.headerregistry import Address
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Annotated
from urllib.parse import urlsplit

import msgspec

from casework.auth.callers import Role
from casework.auth.oidc import Provider, is_protected
from casework.errors import SetupError
from casework.mail.messages import parse_address
from casework_server.settings import PREFIX, check_url, from_environment

OIDC_PREFIX = PREFIX + "OIDC_"
WEBHOOK_PREFIX = PREFIX + "WEBHOOK_"

# Public-key algorithms only: with a shared-key one, anyone who could check a token could also sign one.
_ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
_Seconds = Annotated[float, msgspec.Meta(gt=0, le=30 * 86400)]


class OidcSettings(msgspec.Struct, frozen=True, kw_only=True):
    # The provider, exactly as in its tokens' `iss`. Unset, only Casework's own tokens and keys are taken.
    issuer: str | None = None
    # What a token's `aud` must include. Required, or a token meant for any other API would do here.
    audience: str | None = None
    # The public client that the console signs in as, with PKCE. Unset, the console asks for a token.
    client_id: str | None = None
    # What the console asks the provider for, separated by spaces.
    scopes: str = "openid profile email"
    # Where the signing keys are. Unset, the issuer's discovery document says.
    jwks_url: str | None = None
    # How long keys are used before they are fetched again. A withdrawn key works for at most this long.
    jwks_seconds: _Seconds = 300
    algorithms: tuple[str, ...] = ("RS256", "ES256")
    # Each claim is a name, or a path such as realm_access.roles.
    user_claim: str = "sub"
    roles_claim: str = "roles"
    groups_claim: str = "groups"
    name_claim: str = "name"
    email_claim: str = "email"
    # Pairs such as Eligibility-Staff=case_worker. Set, only the names listed give a role. Unset,
    # case_worker, supervisor and admin are taken as they are; `system` always needs a pair.
    role_map: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.issuer is None:
            if self.audience or self.client_id or self.jwks_url or self.role_map:
                raise SetupError(f"The other {OIDC_PREFIX} settings need {OIDC_PREFIX}ISSUER.")
            return
        if self.audience is None:
            raise SetupError(f"{OIDC_PREFIX}ISSUER needs {OIDC_PREFIX}AUDIENCE: the `aud` of its tokens.")
        for name, url in (("oidc_issuer", self.issuer), ("oidc_jwks_url", self.jwks_url)):
            check_url(name, url, "https", "http")
            if url is not None and not is_protected(url):
                raise SetupError(f"{PREFIX}{name.upper()} must use https, unless it is on this machine.")
        if not set(self.algorithms) <= set(_ALGORITHMS):
            raise SetupError(f"{OIDC_PREFIX}ALGORITHMS may list only {', '.join(_ALGORITHMS)}.")
        self.roles()

    def roles(self) -> dict[str, set[Role]]:
        """The roles that each of the provider's names gives."""
        if not self.role_map:
            return {role.value: {role} for role in Role if role is not Role.SYSTEM}
        roles: dict[str, set[Role]] = {}
        for pair in self.role_map:
            name, _, role = (part.strip() for part in pair.rpartition("="))
            if not name or role.lower() not in set(Role):
                raise SetupError(
                    f"{OIDC_PREFIX}ROLE_MAP has {pair!r}. Write NAME=ROLE, with one of {', '.join(Role)}."
                )
            roles.setdefault(name, set()).add(Role(role.lower()))
        return roles

    def provider(self) -> Provider | None:
        if self.issuer is None or self.audience is None:
            return None
        paths = {
            "sub": self.user_claim,
            "roles": self.roles_claim,
            "groups": self.groups_claim,
            "name": self.name_claim,
            "email": self.email_claim,
        }
        return Provider(
            self.issuer, self.audience, self.algorithms, paths, self.roles(), self.jwks_url, self.jwks_seconds
        )


def oidc_settings() -> OidcSettings:
    return from_environment(OidcSettings, OIDC_PREFIX)


class WebhookSettings(msgspec.Struct, frozen=True, kw_only=True):
    # Private, loopback or link-local addresses and networks that webhooks may go to. None by default.
    allowed_networks: tuple[str, ...] = ()
    # The wait before each retry. The default gives up after about three days; until then, later events of
    # the same subject wait too.
    retry_seconds: tuple[_Seconds, ...] = (5, 30, 120, 600, 1800, 7200, 18000, 36000, 50400, 72000, 86400)
    # How long an endpoint has to answer. A delivery that a dead worker held waits twice this long.
    timeout_seconds: Annotated[float, msgspec.Meta(gt=0, le=300)] = 15
    # How long deliveries that arrived can still be looked up. Failed ones are kept until replayed.
    keep_days: Annotated[float, msgspec.Meta(ge=0, le=36500)] = 7
    # The `source` of the CloudEvents sent. Give each installation its own if one receiver hears several.
    source: str = "/casework"

    def __post_init__(self) -> None:
        self.networks()

    def networks(self) -> list[IPv4Network | IPv6Network]:
        try:
            return [ip_network(network, strict=False) for network in self.allowed_networks]
        except ValueError as error:
            raise SetupError(f"{WEBHOOK_PREFIX}ALLOWED_NETWORKS is not valid: {error}.") from None


def webhook_settings() -> WebhookSettings:
    return from_environment(WebhookSettings, WEBHOOK_PREFIX)


class MailSettings(msgspec.Struct, frozen=True, kw_only=True):
    # smtp://host:port, which uses STARTTLS if offered and insists on it with a password, or smtps://.
    # Unset, no mail is queued.
    smtp_url: str | None = None
    # The sender. Unset, casework@ and the public URL's host.
    smtp_from: str | None = None
    # The wait before each retry. The default gives up after about two days.
    smtp_retry_seconds: tuple[_Seconds, ...] = (5, 30, 120, 600, 1800, 3600, 7200, 14400, 57600, 86400)
    # Where staff reach the console, for the links in mail.
    public_url: str | None = None

    def __post_init__(self) -> None:
        check_url("smtp_url", self.smtp_url, "smtp", "smtps")
        check_url("public_url", self.public_url, "https", "http")
        if self.smtp_url and not self.public_url:
            raise SetupError(f"{PREFIX}SMTP_URL needs {PREFIX}PUBLIC_URL, for the links in mail.")
        if self.smtp_url:
            self.sender()

    def sender(self) -> Address:
        text = self.smtp_from or f"casework@{urlsplit(self.public_url or '').hostname}"
        if (address := parse_address(text)) is None:
            raise SetupError(f"{PREFIX}SMTP_FROM must be an address such as casework@example.org.")
        return address
