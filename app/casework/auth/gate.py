"""Turning a bearer token into a caller."""

from collections import defaultdict
from time import time

from casework.auth.callers import STAFF, Caller, Role
from casework.auth.tokens import Identity, read_token
from casework.errors import Unauthenticated
from casework.policy import Queue
from casework.staff.commands import SignIn, is_reserved
from casework.store.writer import Writer

_REMEMBERED_TOKENS = 50_000


class Gate:
    def __init__(self, secret: str | None, writer: Writer, queues: dict[str, Queue]) -> None:
        self._secret = secret
        self._writer = writer
        self._directory = writer.directory
        self._queues = queues
        self._callers: dict[str, Caller] = {}
        self._reports: dict[str | None, frozenset[str]] = {}
        self._reports_revision = 0

    async def admit(self, token: str) -> Caller:
        caller = self._callers.get(token)
        if caller is None or caller.reports != self._reports_of(caller):
            if self._secret is None:
                raise Unauthenticated("This process takes no tokens.")
            caller = await self._sign_in(read_token(self._secret, token))
            if len(self._callers) >= _REMEMBERED_TOKENS:
                self._callers.clear()
            self._callers[token] = caller
        self.check(caller)
        return caller

    def check(self, caller: Caller) -> None:
        """Whether someone admitted earlier may go on."""
        if caller.expires_at is not None and time() >= caller.expires_at:
            raise Unauthenticated("The token has expired.")
        user = self._directory.rows.get(caller.id)
        if user is not None and not user.active:
            raise Unauthenticated("This user has been deactivated.")
        if caller.reports and not caller.reports <= self._reports_of(caller):
            raise Unauthenticated("What this user may see has changed. Connect again.")

    async def _sign_in(self, identity: Identity) -> Caller:
        user_id, claims = identity.user_id, identity.claims
        roles, groups = frozenset(claims.roles), frozenset(claims.groups)
        is_person = roles != {Role.SYSTEM}
        if is_person and is_reserved(user_id):
            raise Unauthenticated(f"{user_id} is not a person's id.")
        queues = self.queues_open_to(groups) if roles & STAFF else frozenset()
        if Role.ADMIN in roles or Role.SYSTEM in roles:
            queues = frozenset(self._queues)
        caller = Caller(user_id, roles, groups, queues, expires_at=identity.expires_at)
        self.check(caller)
        sign_in = SignIn(user_id=user_id, claims=claims, issued_at=identity.issued_at)
        if is_person and sign_in.is_news(self._directory.rows.get(user_id)):
            await self._writer.execute(sign_in, caller)
        return Caller(
            user_id, roles, groups, queues, self._reports_of(caller), expires_at=identity.expires_at
        )

    def queues_open_to(self, groups: frozenset[str]) -> frozenset[str]:
        return frozenset(
            name for name, queue in self._queues.items() if not queue.groups or groups & {*queue.groups}
        )

    def _reports_of(self, caller: Caller) -> frozenset[str]:
        if self._reports_revision != self._directory.revision:
            reports = defaultdict(list)
            for user in self._directory.rows.values():
                reports[user.supervisor_id].append(user.id)
            self._reports = {supervisor: frozenset(ids) for supervisor, ids in reports.items()}
            self._reports_revision = self._directory.revision
        return self._reports.get(caller.id, frozenset())
