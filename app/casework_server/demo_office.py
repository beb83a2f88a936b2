"""The demo's staff, and a way to act as them. Every person here is made up."""

from datetime import timedelta
from typing import Any, NamedTuple

import msgspec

from casework.auth.tokens import issue_token
from casework.service import Service
from casework_schema.context import Context
from casework_schema.execution import Engine, Limits
from casework_schema.schema import schema

_TOKEN_LIFE = timedelta(days=30)


class Person(NamedTuple):
    id: str
    name: str
    title: str
    role: str
    supervisor_id: str | None = None


PEOPLE = {
    person.id: person
    for person in (
        Person("ana", "Ana Example", "Caseworker", "case_worker", "sam"),
        Person("ben", "Ben Sample", "Caseworker", "case_worker", "sam"),
        Person("cho", "Cho Specimen", "Caseworker", "case_worker", "sam"),
        Person("dev", "Dev Fictive", "Caseworker", "case_worker", "sam"),
        Person("eli", "Eli Pretend", "Caseworker", "case_worker", "sam"),
        Person("sam", "Sam Standin", "Supervisor", "supervisor", "mia"),
        Person("mia", "Mia Mockup", "Director", "supervisor"),
        Person("ada", "Ada Placeholder", "Administrator", "admin"),
        Person("intake", "Sample intake system", "System", "system"),
    )
}
WORKERS = [person.id for person in PEOPLE.values() if person.role == "case_worker"]


def demo_tokens(secret: str) -> dict[str, str]:
    return {
        person.id: issue_token(secret, person.id, [person.role], ttl=_TOKEN_LIFE, name=person.name)
        for person in PEOPLE.values()
    }


class Office:
    """Runs mutations as a client would, so sample data obeys every rule that real data does."""

    def __init__(self, service: Service, tokens: dict[str, str]) -> None:
        self.service = service
        self._tokens = tokens
        self._engine = Engine(schema, Limits())

    async def do(self, who: str, mutation: str, selection: str = "", /, **given: Any) -> dict[str, Any]:
        """The mutation's payload, which may be a refusal."""
        kind = f"{mutation[0].upper()}{mutation[1:]}Input"
        document = (
            f"mutation($input: {kind}!) {{ {mutation}(input: $input) {{ error {{ message }} {selection} }} }}"
        )
        call = self._engine.prepare(document, {"input": msgspec.to_builtins(given)})
        caller = await self.service.gate.admit(self._tokens[who])
        reply = msgspec.json.decode(await call.execute(Context(self.service, caller)))
        if "errors" in reply:
            raise RuntimeError(f"{mutation} failed: {reply['errors']}")
        payload: dict[str, Any] = reply["data"][mutation]
        return payload

    async def must(self, who: str, mutation: str, selection: str = "", /, **given: Any) -> dict[str, Any]:
        payload = await self.do(who, mutation, selection, **given)
        if payload["error"]:
            raise RuntimeError(f"{mutation} was refused: {payload['error']['message']}")
        return payload
