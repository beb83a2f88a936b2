"""What a resolver has to work with. One is made for each operation and each subscription message."""

from collections.abc import Awaitable, Callable, Hashable
from typing import Any, TypeAlias

import strawberry
from strawberry.dataloader import DataLoader

from casework.auth.callers import Caller
from casework.errors import forbidden
from casework.service import Service


class Context:
    __slots__ = ("_caller", "_loaders", "personal", "service")

    def __init__(self, service: Service, caller: Caller) -> None:
        self.service = service
        self.personal = False  # output that never looked at the caller can be shared with others
        self._caller = caller
        self._loaders: dict[Hashable, DataLoader[Any, Any]] = {}

    @property
    def caller(self) -> Caller:
        self.personal = True
        return self._caller

    def member(self) -> Caller:
        """The caller, who must have a role. API keys have none."""
        if not self.caller.roles:
            raise forbidden("This needs a role: case_worker, supervisor, admin or system.")
        return self._caller

    def admin(self) -> Caller:
        if not self.caller.is_admin:
            raise forbidden("Only an admin may do this.")
        return self._caller

    def load(
        self, name: Hashable, key: Any, read: Callable[[list[Any]], Awaitable[dict[Any, Any]]]
    ) -> Awaitable[Any]:
        """Gathers the keys asked for under one name into a single `read`."""
        if name not in self._loaders:

            async def read_in_order(keys: list[Any]) -> list[Any]:
                found = await read(keys)
                return [found.get(key) for key in keys]

            # Not cached: a later mutation in the same operation may change the answer.
            self._loaders[name] = DataLoader(read_in_order, cache=False)
        return self._loaders[name].load(key)


Info: TypeAlias = strawberry.Info[Context, None]
