"""Turns coerced arguments into a resolver's Python arguments, looking each type up only once."""

from collections.abc import Callable
from dataclasses import MISSING
from functools import partial
from typing import Any

import strawberry
from strawberry.types.arguments import convert_argument
from strawberry.types.base import StrawberryList, StrawberryMaybe, StrawberryOptional, get_object_definition
from strawberry.types.enum import StrawberryEnumDefinition
from strawberry.types.field import StrawberryField
from strawberry.types.maybe import Some

Convert = Callable[[Any], Any]


class Converters:
    def __init__(self, schema: strawberry.Schema) -> None:
        self._config = schema.config
        self._scalars = schema.schema_converter.scalar_registry
        self._fields: dict[int, Convert] = {}
        self._building: set[type] = set()

    def for_field(self, field: StrawberryField) -> Convert:
        if id(field) not in self._fields:
            name_of = self._config.name_converter.from_argument
            members = {
                name_of(each): (each.python_name, self._for_type(each.type)) for each in field.arguments
            }
            self._fields[id(field)] = partial(_convert_members, members)
        return self._fields[id(field)]

    def _for_type(self, type_: Any) -> Convert | None:
        """None when the value is used as it is."""
        if isinstance(type_, StrawberryMaybe):
            if isinstance(type_.of_type, StrawberryOptional):
                inner = self._for_type(type_.of_type)
                return (lambda value: Some(inner(value))) if inner else Some
        elif isinstance(type_, StrawberryOptional):
            return self._for_type(type_.of_type)
        elif isinstance(type_, StrawberryList):
            item = self._for_type(type_.of_type)
            return lambda value: None if value is None else list(map(item, value) if item else value)
        elif isinstance(type_, StrawberryEnumDefinition) or type_ in (str, int, float, bool, strawberry.ID):
            return None
        elif convert := self._for_input(type_):
            return convert
        return partial(convert_argument, type_=type_, scalar_registry=self._scalars, config=self._config)

    def _for_input(self, type_: Any) -> Convert | None:
        definition = get_object_definition(type_)
        if definition is None or definition.from_input or type_ in self._building:
            return None
        self._building.add(type_)
        members = {
            self._config.name_converter.from_field(field): (
                field.python_name,
                self._for_type(field.resolve_type(type_definition=definition)),
            )
            for field in definition.fields
        }
        self._building.remove(type_)
        absent = {
            field.python_name: None
            for field in definition.fields
            if field.default_value is MISSING and field.default_factory is MISSING
        }
        return lambda value: None if value is None else type_(**absent | _convert_members(members, value))


def _convert_members(
    members: dict[str, tuple[str, Convert | None]], values: dict[str, Any]
) -> dict[str, Any]:
    converted = {}
    for name, value in values.items():
        python_name, convert = members[name]
        converted[python_name] = convert(value) if convert else value
    return converted
