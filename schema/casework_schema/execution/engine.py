"""Turns a request into a call that is ready to run, doing once per document whatever it can."""

from collections import Counter, OrderedDict
from typing import Any

import strawberry
from graphql import GraphQLError, Undefined, get_argument_values, get_variable_values, is_abstract_type
from graphql.execution.values import VariableValues

from casework.errors import ErrorCode
from casework_schema.execution.arguments import Converters
from casework_schema.execution.call import Call
from casework_schema.execution.compiler import Unsupported, compile_roots
from casework_schema.execution.cost import Estimator, is_sized
from casework_schema.execution.documents import MAX_ERRORS, read_document
from casework_schema.execution.errors import RequestError
from casework_schema.execution.inputs import check_repeats, guard_for
from casework_schema.execution.limits import Limits
from casework_schema.execution.operation import Operation, Plan
from casework_schema.execution.selections import Arguments, flatten, select, variables_in

# Text weighs on the cache too: a token takes about as much memory as this many characters.
CHARACTERS_PER_TOKEN = 200


class Engine:
    def __init__(self, schema: strawberry.Schema, limits: Limits) -> None:
        self._schema = schema._schema
        if schema.extensions or any(map(is_abstract_type, self._schema.type_map.values())):
            raise TypeError("Plans and costs do not cover schema extensions, interfaces or unions.")
        self._limits = limits
        self._estimator = Estimator(self._schema, limits)
        self._converters = Converters(schema)
        self._operations: OrderedDict[tuple[str, str | None], Operation] = OrderedDict()
        self.cached_weight = 0

    def prepare(self, query: str, variables: dict[str, Any] | None = None, name: str | None = None) -> Call:
        """Raises RequestError, or a CaseworkError for a limit. Variables come from `decode_json`."""
        operation = self._operation(query, name or None)
        variables = variables or {}
        definitions = operation.node.variable_definitions or ()
        values = get_variable_values(self._schema, definitions, variables, MAX_ERRORS)
        if isinstance(values, list):
            raise RequestError.of(ErrorCode.INVALID_INPUT, values)
        try:
            plan = self._plan(operation, values)
        except GraphQLError as error:
            raise RequestError.of(ErrorCode.INVALID_INPUT, [error]) from None
        if plan.repeats:
            check_repeats(plan.repeats, values.coerced, self._limits)

        arguments: Arguments = {}
        for selection, guard in plan.with_arguments:
            try:
                arguments[selection] = get_argument_values(selection.field, selection.node, values)
            except GraphQLError:
                # This is the field's error, not the request's. Generated code fails on the missing
                # entry, and the stock executor reports it.
                continue
            if guard:
                guard(arguments[selection])

        lengths = [self._estimator.length(selection, arguments) for selection in plan.sized]
        if plan.priced is None or plan.priced[0] != lengths:
            plan.priced = lengths, self._estimator.total(plan.selections, arguments)
        return Call(self._schema, operation, plan.roots, variables, arguments, self._limits, plan.priced[1])

    def _operation(self, query: str, name: str | None) -> Operation:
        key = query, name
        if operation := self._operations.get(key):
            self._operations.move_to_end(key)
            return operation
        document, tokens = read_document(self._schema, query, self._limits)
        operation = self._operations[key] = Operation(self._schema, document, query, name)
        self._weigh(operation, tokens + len(query) // CHARACTERS_PER_TOKEN)
        return operation

    def _plan(self, operation: Operation, values: VariableValues) -> Plan:
        key = tuple([values.coerced.get(name, Undefined) for name in operation.conditions])
        if plan := operation.plans.get(key):
            return plan
        selections = select(self._schema, operation.root, operation.node, operation.fragments, values)
        every = list(flatten(selections))
        uses = Counter(variables_in(given.value for each in every for given in each.node.arguments or ()))
        try:
            roots = compile_roots(selections, self._converters, subscription=operation.kind == "subscription")
        except Unsupported:
            roots = None
        plan = operation.plans[key] = Plan(
            selections,
            [(each, guard_for(each.field.args, self._limits)) for each in every if each.field.args],
            [each for each in every if is_sized(each)],
            {name: count - 1 for name, count in uses.items() if count > 1},
            roots,
        )
        self._weigh(operation, 1 + len(key) + 2 * len(every))
        return plan

    def _weigh(self, operation: Operation, weight: int) -> None:
        """Count more of the newest operation against the cache, and evict the least recently used."""
        if operation is not next(reversed(self._operations.values()), None):
            return
        operation.weight += weight
        self.cached_weight += weight
        while self.cached_weight > self._limits.cache_size:
            self.cached_weight -= self._operations.popitem(last=False)[1].weight
