"""Compiles a tree of selections into Python functions.

The generated code handles success only. It raises on anything else, such as a null where none is
allowed, and the stock executor then reports the error. Nothing a caller wrote reaches the source:
response keys and arguments are passed in as values.
"""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any, NoReturn

import msgspec
from graphql import (
    GraphQLEnumType,
    GraphQLLeafType,
    GraphQLList,
    GraphQLNonNull,
    GraphQLOutputType,
    GraphQLScalarType,
)
from graphql.execution import Executor
from graphql.pyutils import is_iterable
from strawberry.schema.schema_converter import GraphQLCoreConverter
from strawberry.types.field import StrawberryField

from casework_schema.execution.arguments import Converters
from casework_schema.execution.cost import CHARACTERS_PER_UNIT, own_cost
from casework_schema.execution.run import Root
from casework_schema.execution.selections import Selection

# For each scalar, a test that the value `{0}` assigns to `{1}` can go to the encoder unchanged.
READY = {
    "String": f"type({{0}}) is str and len({{1}}) < {CHARACTERS_PER_UNIT}",
    "ID": "type({0}) is str",
    "Boolean": "type({0}) is bool",
    "Int": "type({0}) is int and -2147483648 <= {1} <= 2147483647",
}
READY_DATETIME = "type({0}) is datetime and {1}.tzinfo is UTC"
SAMPLE_TIMES = [datetime(2030, 1, 2, 3, 4, 5, micro, UTC) for micro in (0, 120_000, 123_456)]


class Unsupported(Exception):
    """Only the stock executor handles this."""


def compile_roots(roots: list[Selection], converters: Converters, *, subscription: bool) -> list[Root]:
    module = _Module(converters)
    names = [
        (
            root.key,
            module.function(["return o" if subscription else f"return {module.read(root)}"]),
            module.function([f"return {module.render(root, root.field.type, 'o')}"]),
        )
        for root in roots
    ]
    exec(compile("\n".join(module.lines), "<operation>", "exec"), module.scope)
    return [Root(key, module.scope[resolve], module.scope[render]) for key, resolve, render in names]


class _Module:
    """Generated source. Every function takes an object `o` and the run `r`."""

    def __init__(self, converters: Converters) -> None:
        self.converters = converters
        self.lines: list[str] = []
        self.scope: dict[str, Any] = {"datetime": datetime, "UTC": UTC, "refuse": _refuse, "listed": _listed}
        self.names = 0

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def constant(self, value: object) -> str:
        name = self.name("k")
        self.scope[name] = value
        return name

    def function(self, body: list[str]) -> str:
        name = self.name("f")
        self.lines += [f"def {name}(o, r):", *(f"    {line}" for line in body)]
        return name

    def read(self, selection: Selection) -> str:
        """An expression for the field's value on `o`."""
        if selection.name == "__typename":
            return self.constant(selection.parent.name)
        field = _definition(selection)
        if field is None or field.extensions or field.permission_classes:
            raise Unsupported
        resolver = field.base_resolver
        if resolver is None:
            return f"o.{field.python_name}"
        given = ["o"] if resolver.self_parameter else []
        given += [f"{each.name}=o" for each in (resolver.root_parameter, resolver.parent_parameter) if each]
        if resolver.info_parameter:
            given.append(f"{resolver.info_parameter.name}=r")
        if selection.field.args:
            convert = self.constant(self.converters.for_field(field))
            given.append(f"**{convert}(r.arguments[{self.constant(selection)}])")
        return f"{self.constant(resolver.wrapped_func)}({', '.join(given)})"

    def render(self, selection: Selection, type_: GraphQLOutputType, value: str) -> str:
        """An expression that evaluates `value` once and gives what the encoder should see."""
        v = self.name("v")
        assign = f"({v} := {value})"
        required = isinstance(type_, GraphQLNonNull)
        inner: Any = type_.of_type if isinstance(type_, GraphQLNonNull) else type_
        if isinstance(inner, GraphQLList):
            present = self.items(selection, inner.of_type, v)
        elif selection.children is not None:
            present = f"{self.record(selection)}({v}, r)"
        elif isinstance(inner, GraphQLEnumType):
            present = f"{self.constant(_enum_names(inner))}[{v}]"
        elif isinstance(inner, GraphQLScalarType):
            present = f"r.metered({self.constant(partial(_serialize, inner))}({v}))"
            if ready := _ready(inner):
                if required:
                    return f"({v} if {ready.format(assign, v)} else {present})"
                present = f"({v} if {ready.format(v, v)} else {present})"
        else:
            raise Unsupported
        return f"({'refuse()' if required else 'None'} if {assign} is None else {present})"

    def items(self, selection: Selection, type_: GraphQLOutputType, v: str) -> str:
        items = f"({v} if type({v}) is tuple or type({v}) is list else listed({v}))"
        body = [
            f"r.spend(len(o) * {own_cost(selection)})",
            "out = []",
            f"for x in o: out.append({self.render(selection, type_, 'x')})",
            "return out",
        ]
        return f"{self.function(body)}({items}, r)"

    def record(self, selection: Selection) -> str:
        """A function that renders one object as a Struct, which builds and encodes faster than a dict."""
        children = selection.children or []
        keys = {f"a{index}": child.key for index, child in enumerate(children)}
        struct = self.constant(msgspec.defstruct("Rendered", list(keys), rename=keys, gc=False))
        values, computed = [], []
        for attribute, child in zip(keys, children, strict=True):
            field = _definition(child)
            if field is None or field.base_resolver is None:
                values.append(self.render(child, child.field.type, self.read(child)))
                continue
            values.append("None")
            rendered = self.render(child, child.field.type, "x")
            later = self.function(["x = o", f"return {rendered}"])
            computed += [
                f"x = {self.read(child)}",
                f"if hasattr(x, '__await__'): r.pending.append((x, out, '{attribute}', {later}))",
                f"else: out.{attribute} = {rendered}",
            ]
        # To graphql-core, an exception in place of an object is that field's error.
        check = "if isinstance(o, Exception): refuse()"
        return self.function([check, f"out = {struct}({', '.join(values)})", *computed, "return out"])


def _definition(selection: Selection) -> StrawberryField | None:
    field: StrawberryField | None = selection.field.extensions.get(GraphQLCoreConverter.DEFINITION_BACKREF)
    return field


def _ready(scalar: GraphQLScalarType) -> str | None:
    if scalar.name != "DateTime":
        return READY.get(scalar.name)
    agrees = all(scalar.coerce_output_value(time) == msgspec.to_builtins(time) for time in SAMPLE_TIMES)
    return READY_DATETIME if agrees else None


def _enum_names(enum: GraphQLEnumType) -> dict[object, str]:
    name_of: Callable[[object], str] = enum.coerce_output_value
    return {member: name_of(member) for member in getattr(enum, "wrapped_cls", ())}


def _serialize(type_: GraphQLLeafType, value: object) -> object:
    if value is None or isinstance(value, Exception) or hasattr(value, "__await__"):
        _refuse()
    return Executor.complete_leaf_value(type_, value)


def _listed(value: Any) -> list[Any]:
    # An iterator could not be read again by the stock executor, so it gets it unread.
    if not is_iterable(value) or iter(value) is value:
        _refuse()
    return list(value)


def _refuse() -> NoReturn:
    raise Unsupported
