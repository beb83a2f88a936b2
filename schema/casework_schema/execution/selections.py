"""An operation's fields as a tree, with fragments merged and @skip and @include applied."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from graphql import (
    FieldNode,
    GraphQLField,
    GraphQLList,
    GraphQLObjectType,
    GraphQLSchema,
    ListValueNode,
    ObjectValueNode,
    OperationDefinitionNode,
    ValueNode,
    VariableNode,
    get_named_type,
    get_nullable_type,
)
from graphql.execution.collect_fields import (
    FragmentDetails,
    GroupedFieldSet,
    collect_fields,
    collect_subfields,
)
from graphql.execution.values import VariableValues


@dataclass(slots=True, eq=False)
class Selection:
    key: str
    name: str
    parent: GraphQLObjectType
    field: GraphQLField
    node: FieldNode
    children: "list[Selection] | None"

    @property
    def is_list(self) -> bool:
        return isinstance(get_nullable_type(self.field.type), GraphQLList)


# The coerced arguments of each selection that takes any.
Arguments = dict[Selection, dict[str, Any]]


def select(
    schema: GraphQLSchema,
    root: GraphQLObjectType,
    operation: OperationDefinitionNode,
    fragments: dict[str, FragmentDetails],
    variables: VariableValues,
) -> list[Selection]:
    def branch(parent: GraphQLObjectType, fields: GroupedFieldSet) -> list[Selection]:
        selections = []
        for key, details in fields.items():
            node = details[0].node
            field = schema.get_field(parent, node.name.value)
            assert field, "the document was validated"
            type_ = get_named_type(field.type)
            children = None
            if isinstance(type_, GraphQLObjectType):
                below = collect_subfields(schema, fragments, variables, operation, type_, details)
                children = branch(type_, below.grouped_field_set)
            selections.append(Selection(key, node.name.value, parent, field, node, children))
        return selections

    return branch(root, collect_fields(schema, fragments, variables, root, operation).grouped_field_set)


def flatten(selections: list[Selection]) -> Iterator[Selection]:
    for selection in selections:
        yield selection
        yield from flatten(selection.children or [])


def variables_in(values: Iterable[ValueNode]) -> Iterator[str]:
    """A name for each use of a variable."""
    for value in values:
        if isinstance(value, VariableNode):
            yield value.name.value
        elif isinstance(value, ListValueNode):
            yield from variables_in(value.values)
        elif isinstance(value, ObjectValueNode):
            yield from variables_in(field.value for field in value.fields)
