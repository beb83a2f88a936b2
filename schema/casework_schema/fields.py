"""Short ways to declare described fields.

Output types only describe: the objects behind them are the product's own structs, passed as `root`.
"""

from collections.abc import Callable
from enum import Enum
from typing import Annotated, Any, TypeVar, cast

import strawberry

F = TypeVar("F")


def field(description: str, graphql_type: Any = None, **options: Any) -> Any:
    return strawberry.field(description=description, graphql_type=graphql_type, **options)


def resolver(description: str, graphql_type: Any = None) -> Callable[[F], F]:
    """Give `graphql_type` where the function returns the struct behind that type."""
    return cast("Callable[[F], F]", field(description, graphql_type))


def subscription(description: str) -> Callable[[F], F]:
    return cast("Callable[[F], F]", strawberry.subscription(description=description))


def optional(description: str) -> Any:
    """An input field that may be left out, which is not the same as null."""
    return strawberry.field(description=description, default=strawberry.UNSET)


def argument(description: str) -> Any:
    return strawberry.argument(description=description)


def describe_enum(kind: type[Enum], name: str, description: str, **values: str) -> None:
    definition = strawberry.enum(kind, name=name, description=description).__strawberry_definition__  # type: ignore[attr-defined]
    for value in definition.values:
        value.description = values[value.name]


def given(values: object) -> dict[str, Any]:
    """An input object's fields that were not left out, with lists as tuples."""
    return {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in vars(values).items()
        if value is not strawberry.UNSET
    }


First = Annotated[int | None, argument("How many, from the start: 50 unless given, 500 at most.")]
Last = Annotated[int | None, argument("How many, from the end: 500 at most.")]
After = Annotated[str | None, argument("Only what comes after this cursor.")]
Before = Annotated[str | None, argument("Only what comes before this cursor.")]
