"""Keeping the staff directory."""

from datetime import datetime
from email.headerregistry import Address
from typing import Any

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from casework.auth.callers import SYSTEM, Caller, Role
from casework.change import Change, Command, Needs
from casework.checks import LONG, optional_id, optional_text, required_text
from casework.errors import forbidden, invalid, not_found
from casework.staff.cover import delegates, reachable
from casework.staff.model import Absence, Claims, User

MAX_GROUPS = 500
MAX_ABSENCES = 100
KEY_PREFIX = "key:"


def is_reserved(user_id: str) -> bool:
    """Ids that the log uses for actors who are not people."""
    return user_id == SYSTEM.id or user_id.startswith(KEY_PREFIX)


class UserCommand(Command, frozen=True, kw_only=True):
    returns = User
    user_id: str

    def declare(self, needs: Needs, actor: Caller) -> None:
        needs.records.add((User, self.user_id))

    def user(self, change: Change) -> User:
        if is_reserved(required_text("userId", self.user_id)):
            raise invalid("userId", f"{self.user_id} is not a person's id.")
        return change.get(User, self.user_id) or User(self.user_id)

    def save(self, change: Change, user: User, event: str, data: dict[str, Any]) -> User:
        change.emit(f"workflow.user.{event}", f"user:{user.id}", data)
        return change.put(user)


class SignIn(UserCommand, frozen=True, kw_only=True):
    claims: Claims
    issued_at: float

    def is_news(self, user: User | None) -> bool:
        return user is None or (user.claims != self.claims and self.issued_at >= user.claims_issued_at)

    def decide(self, change: Change) -> User:
        user = self.user(change)
        if not self.is_news(user):
            return user
        last = user.claims or Claims()
        changed = {
            field: getattr(self.claims, field)
            for field in Claims.__struct_fields__
            if getattr(self.claims, field) not in (getattr(last, field), None)
        }
        return change.put(replace(user, claims=self.claims, claims_issued_at=self.issued_at, **changed))


class SetUser(UserCommand, frozen=True, kw_only=True):
    name: str | UnsetType | None = UNSET
    email: str | UnsetType | None = UNSET
    roles: tuple[Role, ...] | UnsetType | None = UNSET
    groups: tuple[str, ...] | UnsetType | None = UNSET
    supervisor_id: str | UnsetType | None = UNSET
    active: bool | UnsetType | None = UNSET

    def decide(self, change: Change) -> User:
        if not change.actor.is_admin:
            raise forbidden("Only an admin may keep the directory.")
        user = self.user(change)
        given: dict[str, Any] = {}
        if self.name is not UNSET:
            optional_text("name", self.name)
            given["name"] = self.name
        if self.email is not UNSET:
            given["email"] = None if self.email is None else _checked_email(self.email)
        if self.roles is not UNSET:
            given["roles"] = tuple(sorted(set(self.roles or ())))
        if self.groups is not UNSET:
            if len(self.groups or ()) > MAX_GROUPS:
                raise invalid("groups", f"A person is in at most {MAX_GROUPS} groups.")
            given["groups"] = tuple(sorted({required_text("groups", group) for group in self.groups or ()}))
        if self.supervisor_id is not UNSET:
            optional_id("supervisorId", self.supervisor_id)
            if self.supervisor_id == user.id:
                raise invalid("supervisorId", "Nobody is their own supervisor.")
            given["supervisor_id"] = self.supervisor_id
        if isinstance(self.active, bool):
            if not self.active and user.id == change.actor.id:
                raise invalid("active", "Ask another admin to deactivate you: you could not undo it.")
            given["active"] = self.active
        data = {field.replace("_id", "Id"): value for field, value in given.items()}
        return self.save(change, replace(user, **given), "updated", data)


def _checked_email(email: str) -> str:
    try:
        return Address(addr_spec=required_text("email", email)).addr_spec
    except Exception:  # the parser raises several unrelated types
        raise invalid("email", "email is not an address such as name@example.org.") from None


class AbsenceCommand(UserCommand, frozen=True, kw_only=True):
    def user(self, change: Change) -> User:
        actor = change.actor
        if not (actor.is_supervisor or actor.is_admin or (actor.is_staff and actor.id == self.user_id)):
            raise forbidden("Only the person, a supervisor or an admin may change an absence.")
        return super().user(change)


class AddAbsence(AbsenceCommand, frozen=True, kw_only=True):
    start: datetime
    end: datetime
    delegate_id: str | None = None
    reason: str | None = None

    def decide(self, change: Change) -> User:
        user = self.user(change)
        optional_id("delegateId", self.delegate_id)
        optional_text("reason", self.reason, LONG)
        if self.end <= max(self.start, change.now):
            raise invalid("end", "An absence must end after it starts, and in the future.")
        coming = [absence for absence in user.absences if absence.end > change.now]
        if any(absence.start < self.end and self.start < absence.end for absence in coming):
            raise invalid("start", f"{user.id} is already away for part of that time.")
        if len(coming) >= MAX_ABSENCES:
            raise invalid("start", f"A person has at most {MAX_ABSENCES} absences to come.")
        absence = Absence(change.new_id(), self.start, self.end, self.delegate_id, self.reason)
        user = replace(user, absences=tuple(sorted([*coming, absence], key=lambda absence: absence.start)))
        if self.delegate_id is not None:
            self._check_delegate(change, user, self.delegate_id)
        data = {"id": absence.id, "start": self.start, "end": self.end, "delegateId": self.delegate_id}
        return self.save(change, user, "absence_added", data | {"reason": self.reason})

    def _check_delegate(self, change: Change, user: User, delegate_id: str) -> None:
        change.lock("delegation")  # or two people could name each other at once
        directory = change.directory()
        if is_reserved(delegate_id) or not directory.get(delegate_id, User(delegate_id)).active:
            raise invalid("delegateId", f"{delegate_id} cannot take work.")
        # A loop can only close at the moment when one of its absences begins.
        begins = max(self.start, change.now)
        starts = {absence.start for other in reachable(directory, delegate_id) for absence in other.absences}
        for time in {begins, *(start for start in starts if begins < start < self.end)}:
            if user.id in (delegate_id, *(other.id for other in delegates(directory, delegate_id, time))):
                raise invalid("delegateId", f"Work sent to {delegate_id} would come back to {user.id}.")


class RemoveAbsence(AbsenceCommand, frozen=True, kw_only=True):
    absence_id: str

    def decide(self, change: Change) -> User:
        user = self.user(change)
        kept = tuple(absence for absence in user.absences if absence.id != self.absence_id)
        if len(kept) == len(user.absences):
            raise not_found("absence", "absenceId")
        return self.save(change, replace(user, absences=kept), "absence_removed", {"id": self.absence_id})
