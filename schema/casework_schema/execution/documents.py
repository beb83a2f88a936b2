"""Parses and validates a document, refusing an oversized one before the costly steps."""

import re
from bisect import bisect_right
from collections import Counter
from functools import cached_property

from graphql import (
    DocumentNode,
    ExecutableDefinitionNode,
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
    GraphQLError,
    GraphQLSchema,
    InlineFragmentNode,
    Lexer,
    OperationDefinitionNode,
    SelectionSetNode,
    Source,
    SourceLocation,
    TokenKind,
    parse,
    specified_rules,
    validate,
)
from strawberry.schema.validation_rules.maybe_null import MaybeNullValidationRule

from casework.errors import OverLimit
from casework_schema.execution.errors import PARSE_FAILED, VALIDATION_FAILED, BadRequest, RequestError
from casework_schema.execution.inputs import NUL_REFUSED
from casework_schema.execution.limits import Limits

# Strawberry's own @oneOf rule is left out: graphql-core checks the same, and Strawberry's raises
# KeyError on an undefined variable.
RULES = (*specified_rules, MaybeNullValidationRule)
MAX_ERRORS = 20
# An alias is repeated for every row of a response.
LONGEST_NAME = 128

OPENING = (TokenKind.BRACE_L, TokenKind.BRACKET_L)
CLOSING = (TokenKind.BRACE_R, TokenKind.BRACKET_R)


class _IndexedSource(Source):
    """graphql-core counts lines from the top for each error, and a field may fail on every row."""

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(r"\r\n|[\n\r]", self.body))]

    def get_location(self, position: int) -> SourceLocation:
        line = bisect_right(self._line_starts, position)
        return SourceLocation(line, position + 1 - self._line_starts[line - 1])


def read_document(schema: GraphQLSchema, text: str, limits: Limits) -> tuple[DocumentNode, int]:
    """The valid document and its number of tokens. Raises RequestError or a CaseworkError."""
    try:
        tokens = _count_tokens(text, limits)
        document = parse(_IndexedSource(text))
    except GraphQLError as error:
        raise RequestError.of(PARSE_FAILED, [error]) from None
    _Expansion(document, limits).check()
    if errors := validate(schema, document, RULES, MAX_ERRORS):
        raise RequestError.of(VALIDATION_FAILED, errors)
    return document, tokens


def _count_tokens(text: str, limits: Limits) -> int:
    if len(text) > limits.max_document_length:
        raise OverLimit(
            f"A document may have at most {limits.max_document_length:,} characters. Use variables."
        )
    # Comments are tokens too, but the lexer skips any number of them in one step.
    if text.count("\n") + text.count("\r") > 2 * limits.max_tokens:
        raise OverLimit(f"A document may have at most {2 * limits.max_tokens:,} line breaks.")
    lexer = Lexer(Source(text))
    deepest = limits.max_depth + limits.max_json_depth
    count = depth = 0
    while (token := lexer.advance()).kind is not TokenKind.EOF:
        count += 1
        depth += (token.kind in OPENING) - (token.kind in CLOSING)
        if count > limits.max_tokens:
            raise OverLimit(f"A document may have at most {limits.max_tokens:,} tokens. Use variables.")
        if depth > deepest:
            raise OverLimit(f"Brackets in a document may be nested at most {deepest} deep.")
        if token.kind is TokenKind.NAME and token.end - token.start > LONGEST_NAME:
            raise OverLimit(f"A name may have at most {LONGEST_NAME} characters.")
        if token.value and "\0" in token.value:
            raise BadRequest(NUL_REFUSED)
    return count + text.count("#")


class _Expansion:
    """Walks a document as if its fragments were written out, and stops at the first limit passed."""

    def __init__(self, document: DocumentNode, limits: Limits) -> None:
        self.limits = limits
        self.definitions = [
            node for node in document.definitions if isinstance(node, ExecutableDefinitionNode)
        ]
        self.fragments = {
            node.name.value: node for node in self.definitions if isinstance(node, FragmentDefinitionNode)
        }
        self.reached: set[int] = set()
        self.repeats: Counter[tuple[str, ...]] = Counter()
        self.selections = 0

    def check(self) -> None:
        # Operations go first. Fragments they do not reach are invalid, but validation still reads them.
        for node in sorted(self.definitions, key=lambda node: not isinstance(node, OperationDefinitionNode)):
            if id(node) not in self.reached:
                self.repeats.clear()
                self.walk(node.selection_set, (), ())

    def walk(self, selections: SelectionSetNode, path: tuple[str, ...], within: tuple[int, ...]) -> None:
        limits = self.limits
        if len(path) >= limits.max_depth:
            raise OverLimit(f"Fields may be nested at most {limits.max_depth} deep.")
        if len(within) > 2 * limits.max_depth:
            raise OverLimit(f"Fragments may be nested at most {2 * limits.max_depth} deep.")
        for node in selections.selections:
            here = self.count(path, (node.alias or node.name).value if isinstance(node, FieldNode) else "...")
            if isinstance(node, FieldNode) and node.selection_set:
                self.walk(node.selection_set, here, within)
            elif isinstance(node, InlineFragmentNode):
                self.walk(node.selection_set, path, (*within, id(node)))
            elif isinstance(node, FragmentSpreadNode):
                fragment = self.fragments.get(node.name.value)
                # Validation reports unknown fragments and cycles.
                if fragment and id(fragment) not in within:
                    self.reached.add(id(fragment))
                    self.walk(fragment.selection_set, path, (*within, id(fragment)))

    def count(self, path: tuple[str, ...], key: str) -> tuple[str, ...]:
        limits = self.limits
        here = (*path, key)
        self.selections += 1
        self.repeats[here] += 1
        if self.selections > limits.max_selections:
            raise OverLimit(f"A document may make at most {limits.max_selections:,} selections.")
        if self.repeats[here] > limits.max_repeats:
            raise OverLimit(f"`{key}` may be selected at most {limits.max_repeats} times on one object.")
        return here
