"""Partners' API keys. A key keeps its id when its secret is replaced, and with it its approvals."""

import re
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from secrets import token_hex

from msgspec import Struct
from msgspec.structs import replace

from casework.auth.callers import Abilities, Caller
from casework.change import Change, Command, Needs
from casework.checks import LONG, SHORT, optional_text, required_text
from casework.deadlines.durations import Duration, nominal
from casework.errors import forbidden, invalid, not_found, wrong_state
from casework.staff.commands import KEY_PREFIX

SECRET_PREFIX = "cwk_"  # lets the gate, and secret scanners, tell a key from a token
MAX_LISTED = 100
LONGEST_OVERLAP = timedelta(days=30)
_NAME = re.compile(r"[a-z0-9][a-z0-9.-]{0,63}")


class ApiKey(Struct, frozen=True, omit_defaults=True):
    id: str
    digest: str  # of the secret, which is random enough to need no salt or stretching
    abilities: Abilities
    created_at: datetime
    created_by_id: str
    groups: tuple[str, ...] = ()
    description: str | None = None
    revoked_at: datetime | None = None
    # These go by the real clock, as tokens do.
    expires_at: datetime | None = None
    old_digest: str | None = None
    old_expires_at: datetime | None = None

    def objection(self, digest: str) -> str | None:
        """Why the secret with this digest does not work now."""
        now = datetime.now(UTC)
        overlaps = digest == self.old_digest and self.old_expires_at is not None and now < self.old_expires_at
        if digest != self.digest and not overlaps:
            return "The API key's secret has been replaced."
        if self.revoked_at is not None:
            return "The API key has been revoked."
        if self.expires_at is not None and now >= self.expires_at:
            return "The API key has expired."
        return None


def new_secret(key_id: str) -> str:
    return f"{SECRET_PREFIX}{key_id.removeprefix(KEY_PREFIX)}_{token_hex(32)}"


def id_in(secret: str) -> str:
    return KEY_PREFIX + secret.removeprefix(SECRET_PREFIX).rpartition("_")[0]


def digest_of(secret: str) -> str:
    return sha256(secret.encode()).hexdigest()


def overlap_end(overlap: Duration | None) -> datetime:
    """When a secret that is replaced now stops being used."""
    length = nominal(overlap) if overlap else timedelta()
    if length > LONGEST_OVERLAP:
        raise invalid("overlap", f"overlap is at most {LONGEST_OVERLAP.days} days.")
    return datetime.now(UTC) + length


def checked_list(field: str, values: tuple[str, ...] | None, limit: int = SHORT) -> tuple[str, ...]:
    if len(values or ()) > MAX_LISTED:
        raise invalid(field, f"{field} lists at most {MAX_LISTED}.")
    return tuple(dict.fromkeys(required_text(field, value, limit).strip() for value in values or ()))


class KeyCommand(Command, frozen=True, kw_only=True):
    returns = ApiKey
    id: str

    def declare(self, needs: Needs, actor: Caller) -> None:
        needs.records.add((ApiKey, self.id))

    def find(self, change: Change) -> ApiKey | None:
        if not change.actor.is_admin:
            raise forbidden("Only an admin may manage API keys.")
        return change.get(ApiKey, self.id)

    def key(self, change: Change) -> ApiKey:
        if (key := self.find(change)) is None:
            raise not_found("API key")
        if key.revoked_at is not None:
            raise wrong_state("The API key has been revoked.")
        return key

    def save(self, change: Change, key: ApiKey, event: str, **data: object) -> ApiKey:
        change.emit(f"workflow.key.{event}", key.id, data)
        return change.put(key)


class CreateKey(KeyCommand, frozen=True, kw_only=True):
    digest: str
    description: str | None = None
    publish_types: tuple[str, ...] | None = None
    publish_sources: tuple[str, ...] | None = None
    request_approvals: bool | None = None
    read_events: bool | None = None
    groups: tuple[str, ...] | None = None
    expires_at: datetime | None = None

    def decide(self, change: Change) -> ApiKey:
        if self.find(change) is not None:
            raise invalid("name", "A key has or had that name. Choose another, or rotate that key's secret.")
        if not _NAME.fullmatch(self.id.removeprefix(KEY_PREFIX)):
            raise invalid("name", "name takes up to 64 lower-case letters, digits, dots and hyphens.")
        optional_text("description", self.description, LONG)
        if self.expires_at is not None and self.expires_at <= datetime.now(UTC):
            raise invalid("expiresAt", "expiresAt must be in the future.")
        can, groups = self._abilities(), checked_list("groups", self.groups)
        if groups and not can.read_events:
            raise invalid("groups", "groups say which queues' events a key reads, so they need readEvents.")
        key = ApiKey(
            self.id,
            self.digest,
            can,
            change.now,
            change.actor.id,
            groups,
            self.description,
            expires_at=self.expires_at,
        )
        return self.save(
            change,
            key,
            "created",
            publishTypes=can.publish_types,
            publishSources=can.publish_sources,
            requestApprovals=can.request_approvals,
            readEvents=can.read_events,
            groups=groups,
            expiresAt=key.expires_at,
        )

    def _abilities(self) -> Abilities:
        types = checked_list("publishTypes", self.publish_types)
        sources = checked_list("publishSources", self.publish_sources, LONG)
        if bool(types) != bool(sources):
            field = "publishSources" if types else "publishTypes"
            raise invalid(field, "A key that publishes needs both publishTypes and publishSources.")
        if any("*" in type_ for type_ in types):
            raise invalid("publishTypes", "publishTypes are written in full, with no *.")
        abilities = Abilities(types, sources, bool(self.request_approvals), bool(self.read_events))
        if abilities == Abilities():
            raise invalid(None, "Give the key an ability: publishTypes, requestApprovals or readEvents.")
        return abilities


class RotateKey(KeyCommand, frozen=True, kw_only=True):
    digest: str
    overlap: Duration | None = None

    def decide(self, change: Change) -> ApiKey:
        key, ends = self.key(change), overlap_end(self.overlap)
        key = replace(key, digest=self.digest, old_digest=key.digest, old_expires_at=ends)
        return self.save(change, key, "rotated", oldSecretExpiresAt=ends)


class RevokeKey(KeyCommand, frozen=True, kw_only=True):
    def decide(self, change: Change) -> ApiKey:
        return self.save(change, replace(self.key(change), revoked_at=change.now), "revoked")
