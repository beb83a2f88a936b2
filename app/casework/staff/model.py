"""A person in the staff directory."""

from datetime import datetime

from msgspec import Struct

from casework.auth.callers import STAFF, Role


class Absence(Struct, frozen=True, omit_defaults=True):
    id: str
    start: datetime
    end: datetime  # the first instant back
    delegate_id: str | None = None
    reason: str | None = None


class Claims(Struct, frozen=True, omit_defaults=True):
    """What a token says of its holder."""

    roles: tuple[Role, ...] = ()
    groups: tuple[str, ...] = ()
    name: str | None = None
    email: str | None = None


class User(Struct, frozen=True, omit_defaults=True):
    id: str
    name: str | None = None
    email: str | None = None
    roles: tuple[Role, ...] = ()
    groups: tuple[str, ...] = ()
    supervisor_id: str | None = None
    active: bool = True
    absences: tuple[Absence, ...] = ()
    # The last token's claims. An admin's edit stands until a newer token says something different.
    claims: Claims | None = None
    claims_issued_at: float = 0

    @property
    def may_be_staff(self) -> bool:
        """People whose roles are not known yet are taken on trust."""
        return not self.roles or not STAFF.isdisjoint(self.roles)

    def absence_at(self, time: datetime) -> Absence | None:
        return next((absence for absence in self.absences if absence.start <= time < absence.end), None)
