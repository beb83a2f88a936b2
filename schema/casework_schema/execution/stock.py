"""graphql-core's own executor, for introspection, for errors and for starting subscriptions."""

from collections.abc import AsyncIterable, Callable
from typing import Any

from graphql import (
    DocumentNode,
    ExecutionResult,
    GraphQLError,
    GraphQLResolveInfo,
    GraphQLSchema,
    create_source_event_stream,
    located_error,
)
from graphql.pyutils import Path
from strawberry.schema.schema import StrawberryGraphQLCoreExecutionContext
from strawberry.utils.await_maybe import await_maybe

from casework.errors import ErrorCode
from casework_schema.execution.errors import RequestError, describe_field_errors
from casework_schema.execution.run import Overspent, Run

# A field takes this executor far longer than it takes generated code.
FIELD_COST = 4


class StockExecutor(StrawberryGraphQLCoreExecutionContext):
    """Carries on from a failed run, within a budget."""

    run: Run

    @classmethod
    def prepare(
        cls,
        schema: GraphQLSchema,
        document: DocumentNode,
        operation_name: str | None,
        variables: dict[str, Any],
        run: Run,
        source: object,
    ) -> "StockExecutor":
        def replay(
            resolve: Callable[..., Any], parent: Any, info: GraphQLResolveInfo[Any], /, **given: Any
        ) -> Any:
            outcome = None if info.path.prev else run.outcomes.get(str(info.path.key))
            if outcome is None:
                return resolve(parent, info, **given)
            # graphql-core raises an exception that a resolver returns.
            return await_maybe(outcome.value) if outcome.awaited else outcome.value

        middleware = [replay] if run.outcomes else None
        executor = cls.build(
            schema, document, source, run.context, variables, operation_name, middleware=middleware
        )
        if isinstance(executor, list):
            raise RequestError.of(ErrorCode.INVALID_INPUT, executor)
        assert isinstance(executor, cls)
        executor.run = run
        return executor

    async def respond(self) -> dict[str, Any]:
        result = await await_maybe(self.execute_operation())
        assert isinstance(result, ExecutionResult)
        if self.run.budget < 0:
            raise Overspent
        if result.errors:
            return {"data": result.data, "errors": describe_field_errors(result.errors)}
        return {"data": result.data}

    async def subscribe(self) -> AsyncIterable[Any]:
        source = await await_maybe(create_source_event_stream(self))
        if isinstance(source, ExecutionResult):
            raise RequestError(describe_field_errors(source.errors or []))
        assert isinstance(source, AsyncIterable)
        return source

    def execute_field(
        self, parent_type: Any, source: Any, field_details_list: Any, path: Path, position_context: Any
    ) -> Any:
        if path.prev is None and path.key in self.run.data:
            return self.run.data[str(path.key)]
        self.run.budget -= FIELD_COST
        if self.run.budget < 0:
            return None
        return super().execute_field(parent_type, source, field_details_list, path, position_context)

    def handle_field_error(
        self, raw_error: Exception, return_type: Any, field_details_list: Any, path: Path
    ) -> None:
        if len(field_details_list) > 1 and not isinstance(raw_error, GraphQLError):
            # Given several places at once, graphql-core would pass over the source's index of lines.
            raw_error = located_error(raw_error, None, path.as_list())
            places = (details.node.loc for details in field_details_list)
            raw_error.locations = [place.source.get_location(place.start) for place in places]
        super().handle_field_error(raw_error, return_type, field_details_list, path)

    def complete_list_value(self, *arguments: Any, **named: Any) -> Any:
        return [] if self.run.budget < 0 else super().complete_list_value(*arguments, **named)

    def complete_leaf_value(self, return_type: Any, result: Any) -> Any:  # type: ignore[override]
        return self.run.metered(super().complete_leaf_value(return_type, result))
