"""The whole schema. `python -m casework_schema.schema > schema/schema.graphql` updates the committed SDL."""

import strawberry
from strawberry.schema.config import StrawberryConfig

from casework_schema import (
    actions,
    admin,
    approvals,
    bulk,
    deadlines,
    events,
    keys,
    lists,
    people,
    queues,
    reports,
    webhooks,
)
from casework_schema.scalars import SCALARS

_FEATURES = (
    lists,
    actions,
    bulk,
    queues,
    events,
    deadlines,
    approvals,
    people,
    reports,
    keys,
    webhooks,
    admin,
)


def _root(name: str, description: str) -> type:
    parts = tuple(getattr(feature, name) for feature in reversed(_FEATURES) if hasattr(feature, name))
    return strawberry.type(type(name, parts, {}), description=description)


schema = strawberry.Schema(
    _root("Query", "Queues, inboxes, tasks and their history."),
    _root("Mutation", "Actions. A refusal is data, in the payload's `error`."),
    _root("Subscription", "Live updates, over websockets or server-sent events."),
    config=StrawberryConfig(scalar_map=SCALARS),
)

if __name__ == "__main__":
    print(schema.as_str())
