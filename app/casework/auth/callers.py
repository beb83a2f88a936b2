"""Who is asking."""

from enum import StrEnum

from msgspec import Struct


class Role(StrEnum):
    CASE_WORKER = "case_worker"
    SUPERVISOR = "supervisor"
    ADMIN = "admin"
    SYSTEM = "system"


STAFF = frozenset({Role.CASE_WORKER, Role.SUPERVISOR})


class Abilities(Struct, frozen=True, omit_defaults=True):
    """All that a partner's API key may do."""

    publish_types: tuple[str, ...] = ()
    publish_sources: tuple[str, ...] = ()
    request_approvals: bool = False
    read_events: bool = False


class Caller(Struct, frozen=True, cache_hash=True):
    id: str
    roles: frozenset[Role] = frozenset()
    groups: frozenset[str] = frozenset()
    queues: frozenset[str] = frozenset()  # those open to the caller
    reports: frozenset[str] = frozenset()  # the people whose supervisor the caller is
    abilities: Abilities | None = None  # set for an API key, which has no roles
    expires_at: float | None = None  # seconds since 1970, on the real clock
    key_digest: str | None = None  # which of an API key's secrets was shown

    @property
    def is_staff(self) -> bool:
        return not STAFF.isdisjoint(self.roles)

    @property
    def is_supervisor(self) -> bool:
        return Role.SUPERVISOR in self.roles

    @property
    def is_admin(self) -> bool:
        return Role.ADMIN in self.roles

    @property
    def is_system(self) -> bool:
        return Role.SYSTEM in self.roles


# Casework itself, when a timer fires or work is pushed.
SYSTEM = Caller("system", frozenset({Role.SYSTEM}))
