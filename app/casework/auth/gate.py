"""Turning a bearer token or API key into a caller."""

from collections import defaultdict
from time import time

from casework.auth.callers import STAFF, Caller, Role
from casework.auth.keys import SECRET_PREFIX, ApiKey, digest_of, id_in
from casework.auth.oidc import Provider
from casework.auth.tokens import Identity, is_own, read_token
from casework.errors import Unauthenticated
from casework.policy import Queue
from casework.staff.commands import SignIn
from casework.store.records import Mirror
from casework.store.writer import Writer

_REMEMBERED_TOKENS = 50_000
_SWEEP_SECONDS = 60


class Gate:
    def __init__(
        self,
        secret: str | None,
        writer: Writer,
        queues: dict[str, Queue],
        keys: Mirror[ApiKey],
        provider: Provider | None,
    ) -> None:
        self._secret = secret
        self._keys = keys
        self._provider = provider
        self._writer = writer
        self._directory = writer.directory
        self._queues = queues
        self._callers: dict[str, Caller] = {}
        self._sweep_at = 0.0
        self._reports: dict[str | None, frozenset[str]] = {}
        self._reports_revision = 0
        if provider is not None:
            provider.on_withdrawal = self._callers.clear

    async def admit(self, token: str) -> Caller:
        caller = self._callers.get(token)
        if caller is None or caller.reports != self._reports_of(caller):
            caller = await self._identify(token)
            self._make_room()
            self._callers[token] = caller
        self.check(caller)
        return caller

    def check(self, caller: Caller) -> None:
        """Whether someone admitted earlier may go on."""
        if caller.key_digest is not None:
            if objection := self._keys.rows[caller.id].objection(caller.key_digest):
                raise Unauthenticated(objection)
            return
        if caller.expires_at is not None and time() >= caller.expires_at:
            raise Unauthenticated("The token has expired.")
        user = self._directory.rows.get(caller.id)
        if user is not None and not user.active:
            raise Unauthenticated("This user has been deactivated.")
        if caller.reports and not caller.reports <= self._reports_of(caller):
            raise Unauthenticated("What this user may see has changed. Connect again.")

    def reader(self, key_id: str) -> Caller | None:
        """The caller that an API key stands for, while it is in force."""
        key = self._keys.rows.get(key_id)
        return self._key_holder(key, key.digest) if key and not key.objection(key.digest) else None

    def _make_room(self) -> None:
        """A provider's tokens are long, and each person has a new one every few minutes."""
        if (now := time()) >= self._sweep_at:
            self._sweep_at = now + _SWEEP_SECONDS
            for token, caller in list(self._callers.items()):
                if caller.expires_at is not None and now >= caller.expires_at:
                    del self._callers[token]
        if len(self._callers) >= _REMEMBERED_TOKENS:
            self._callers.clear()

    async def _identify(self, token: str) -> Caller:
        if self._secret is None:
            raise Unauthenticated("This process takes no tokens.")
        if token.startswith(SECRET_PREFIX):
            return await self._show_key(token)
        if self._provider is None or is_own(token):
            return await self._sign_in(read_token(self._secret, token))
        return await self._sign_in(await self._provider.read_token(token))

    async def _show_key(self, secret: str) -> Caller:
        await self._keys.refresh(self._writer.db)  # another server may have made it a moment ago
        key, digest = self._keys.rows.get(id_in(secret)), digest_of(secret)
        if key is None or digest not in (key.digest, key.old_digest):
            raise Unauthenticated("The API key is not valid.")
        return self._key_holder(key, digest)

    def _key_holder(self, key: ApiKey, digest: str) -> Caller:
        groups = frozenset(key.groups)
        queues = self.queues_open_to(groups) if key.abilities.read_events else frozenset()
        return Caller(key.id, groups=groups, queues=queues, abilities=key.abilities, key_digest=digest)

    async def _sign_in(self, identity: Identity) -> Caller:
        user_id, claims = identity.user_id, identity.claims
        roles, groups = frozenset(claims.roles), frozenset(claims.groups)
        queues = self.queues_open_to(groups) if roles & STAFF else frozenset()
        if Role.ADMIN in roles or Role.SYSTEM in roles:
            queues = frozenset(self._queues)
        caller = Caller(user_id, roles, groups, queues, expires_at=identity.expires_at)
        self.check(caller)
        sign_in = SignIn(user_id=user_id, claims=claims, issued_at=identity.issued_at)
        if roles != {Role.SYSTEM} and sign_in.is_news(self._directory.rows.get(user_id)):
            await self._writer.execute(sign_in, caller)
        return Caller(
            user_id, roles, groups, queues, self._reports_of(caller), expires_at=identity.expires_at
        )

    def queues_open_to(self, groups: frozenset[str]) -> frozenset[str]:
        return frozenset(name for name, queue in self._queues.items() if queue.is_open_to(groups))

    def _reports_of(self, caller: Caller) -> frozenset[str]:
        if self._reports_revision != self._directory.revision:
            reports = defaultdict(list)
            for user in self._directory.rows.values():
                reports[user.supervisor_id].append(user.id)
            self._reports = {supervisor: frozenset(ids) for supervisor, ids in reports.items()}
            self._reports_revision = self._directory.revision
        return self._reports.get(caller.id, frozenset())
