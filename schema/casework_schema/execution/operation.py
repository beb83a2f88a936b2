"""One operation of a valid document, and the plans made for it."""

import hashlib
from dataclasses import dataclass

from graphql import (
    DirectiveNode,
    DocumentNode,
    FragmentDefinitionNode,
    GraphQLError,
    GraphQLSchema,
    VariableNode,
    Visitor,
    get_operation_ast,
    print_ast,
    visit,
)
from graphql.execution.collect_fields import FragmentDetails

from casework_schema.execution.errors import VALIDATION_FAILED, RequestError
from casework_schema.execution.inputs import Guard
from casework_schema.execution.run import Root
from casework_schema.execution.selections import Selection


@dataclass(slots=True)
class Plan:
    """How to run an operation for one setting of its @skip and @include conditions."""

    selections: list[Selection]
    with_arguments: list[tuple[Selection, Guard | None]]
    sized: list[Selection]
    # Variables that arguments use more than once, and how many more times.
    repeats: dict[str, int]
    # None when only the stock executor can run it.
    roots: list[Root] | None
    # The lengths last asked for, and what they cost. Clients seldom vary them.
    priced: tuple[list[int], int] | None = None


class Operation:
    def __init__(self, schema: GraphQLSchema, document: DocumentNode, text: str, name: str | None) -> None:
        node = get_operation_ast(document, name)
        if node is None:
            raise _invalid(
                f"Unknown operation named '{name}'."
                if name
                else "Must provide operation name if query contains multiple operations."
            )
        root = schema.get_root_type(node.operation)
        if root is None:
            raise _invalid(f"This schema has no {node.operation.value}s.")
        self.document = document
        self.name = name
        self.node = node
        self.root = root
        self.kind: str = node.operation.value
        self.digest = hashlib.sha256(f"{name} {text}".encode()).digest()
        self.fragments = {
            each.name.value: FragmentDetails(each)
            for each in document.definitions
            if isinstance(each, FragmentDefinitionNode)
        }
        conditions = _Conditions()
        if "@" in text:
            visit(document, conditions)
        # Another operation in the document may use the same name for a variable of another type.
        self.conditions = tuple(
            each.variable.name.value
            for each in node.variable_definitions or ()
            if each.variable.name.value in conditions.variables
            and print_ast(each.type) in ("Boolean", "Boolean!")
        )
        self.plans: dict[tuple[object, ...], Plan] = {}
        # Its share of the cache, which grows with its plans.
        self.weight = 0


class _Conditions(Visitor):
    """Finds the variables that decide which fields are selected."""

    def __init__(self) -> None:
        super().__init__()
        self.variables: set[str] = set()

    def enter_directive(self, node: DirectiveNode, *_: object) -> None:
        for argument in node.arguments or ():
            if isinstance(argument.value, VariableNode):
                self.variables.add(argument.value.name.value)


def _invalid(message: str) -> RequestError:
    return RequestError.of(VALIDATION_FAILED, [GraphQLError(message)])
