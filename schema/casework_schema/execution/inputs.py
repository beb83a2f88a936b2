"""Checks on values that callers send: JSON text, and the arguments of fields."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import msgspec
from graphql import (
    GraphQLArgument,
    GraphQLInputField,
    GraphQLInputObjectType,
    GraphQLList,
    GraphQLScalarType,
    GraphQLType,
    get_named_type,
    get_nullable_type,
)

from casework.errors import OverLimit
from casework_schema.execution.errors import BadRequest
from casework_schema.execution.limits import Limits

NUL_REFUSED = "Text may not contain the NUL character (U+0000)."

Guard = Callable[[Any], None]


def decode_json(text: bytes | str, limits: Limits) -> Any:
    """Decode a caller's JSON. Raises BadRequest or OverLimit; msgspec itself refuses lone surrogates."""
    try:
        value = msgspec.json.decode(text)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise BadRequest(f"The request is not valid JSON in UTF-8: {error}.") from None
    except RecursionError:
        raise _too_deep(limits) from None
    _check_json(value, limits)
    return value


def _too_deep(limits: Limits) -> OverLimit:
    return OverLimit(f"JSON may be nested at most {limits.max_json_depth} deep.")


def _check_json(value: Any, limits: Limits) -> None:
    level = [value]
    values = depth = 0
    while level:
        values += len(level)
        depth += 1
        if values > limits.max_json_values:
            raise OverLimit(f"JSON may hold at most {limits.max_json_values:,} values.")
        below: list[Any] = []
        for item in level:
            kind = type(item)
            if kind is str:
                if "\0" in item:
                    raise BadRequest(NUL_REFUSED)
            elif kind is dict or kind is list:
                if depth > limits.max_json_depth:
                    raise _too_deep(limits)
                if kind is dict and "\0" in "".join(item):
                    raise BadRequest(NUL_REFUSED)
                below += item.values() if kind is dict else item
            elif kind is float and not math.isfinite(item):
                raise BadRequest("A number is too large for JSON.")
        level = below


def check_repeats(repeats: Mapping[str, int], variables: Mapping[str, Any], limits: Limits) -> None:
    """Each use of a variable is a copy to check and perhaps to store, however short the request."""
    copies = [(variables.get(name), count) for name, count in repeats.items()]
    length = sum(len(msgspec.json.encode(value, enc_hook=str).decode()) * count for value, count in copies)
    if length > limits.max_body_bytes:
        raise OverLimit(f"Repeated variables may add at most {limits.max_body_bytes:,} characters.")
    _check_json([value for value, count in copies for _ in range(count)], limits)


def guard_for(fields: Mapping[str, GraphQLArgument | GraphQLInputField], limits: Limits) -> Guard | None:
    """A check of the lists and JSON values among coerced arguments, or None if there can be none."""
    if not _needs_guard(fields, set()):
        return None

    def check(name: str, type_: GraphQLType, value: Any) -> None:
        if value is None:
            return
        type_ = get_nullable_type(type_)  # type: ignore[call-overload]
        if isinstance(type_, GraphQLList):
            if len(value) > limits.max_list_items:
                raise OverLimit(f"`{name}` has {len(value):,} items; the limit is {limits.max_list_items:,}.")
            for item in value:
                check(name, type_.of_type, item)
        elif isinstance(type_, GraphQLInputObjectType):
            for key, item in value.items():
                check(key, type_.fields[key].type, item)
        elif _is_json(type_):
            _check_json(value, limits)
            if len(msgspec.json.encode(value)) > limits.max_json_bytes:
                raise OverLimit(f"`{name}` is larger than {limits.max_json_bytes:,} bytes of JSON.")

    def guard(arguments: dict[str, Any]) -> None:
        for name, value in arguments.items():
            check(name, fields[name].type, value)

    return guard


def _is_json(type_: object) -> bool:
    return isinstance(type_, GraphQLScalarType) and type_.name == "JSON"


def _needs_guard(fields: Mapping[str, GraphQLArgument | GraphQLInputField], seen: set[str]) -> bool:
    for field in fields.values():
        named = get_named_type(field.type)
        if _is_json(named) or isinstance(get_nullable_type(field.type), GraphQLList):
            return True
        if isinstance(named, GraphQLInputObjectType) and named.name not in seen:
            seen.add(named.name)
            if _needs_guard(named.fields, seen):
                return True
    return False
