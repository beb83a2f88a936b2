"""The whole schema. `python -m casework_schema.schema > schema/schema.graphql` updates the committed SDL."""

import strawberry
from graphql import GraphQLScalarType, value_from_ast_untyped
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

# With this, which Strawberry has no option for, a variable inside a JSON literal stands for what the caller
# sent. Without it a DateTime would arrive as a Python object, and a variable left out as Undefined.
_json = schema._schema.type_map["JSON"]
assert isinstance(_json, GraphQLScalarType)
_json.coerce_input_literal = value_from_ast_untyped

if __name__ == "__main__":
    print(schema.as_str())
