"""The CEL expressions that name an approval's actors.

Callers write these, and they run inside a transaction. The CEL library has no cost limit, so the
cost is bounded here, before anything runs: the expression's form when it is requested, and its work
on the actual values when it is resolved.
"""

import re
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
from cel_expr_python import cel

from casework.errors import invalid
from casework.policy.expressions import LOOP, as_cel, code_only, compile_expression, evaluate

MAX_LENGTH = 1000
MAX_LOOPS = 2
MAX_JOINS = 8
# Roughly, bytes read or made. It keeps an expression to tens of milliseconds.
MAX_WORK = 500_000

_RECORD = cel.Type.Map(cel.Type.STRING, cel.Type.DYN)
_VARIABLES = {"context": cel.Type.DYN, "requester": _RECORD}
_ENVS = {
    False: cel.NewEnv(variables=_VARIABLES),
    True: cel.NewEnv(variables=_VARIABLES | {"approver": _RECORD}),
}
# A variable and the fields selected from it, short of a method that is called on them.
_REFERENCE = re.compile(r"\b(?:context|requester|approver)\b(?:\.\w+\b(?!\s*\())*")


class _Plan(NamedTuple):
    expression: cel.Expression
    # What the expression reads once, and what it reads on every turn of a loop.
    once: list[str]
    looped: list[str]
    loop_length: int
    # How many times over it can copy what it reads.
    growth: int


def check_actor_expression(source: str, field: str, *, escalating: bool) -> None:
    if len(source) > MAX_LENGTH:
        raise invalid(field, f"An expression can be at most {MAX_LENGTH} characters long.")
    try:
        result = _plan(source, escalating).expression.return_type().name()
    except ValueError as error:
        raise invalid(field, f"The expression cannot be used: {error}.") from None
    allowed = ("STRING", "DYN") if escalating else ("STRING", "DYN", "LIST", "LIST<STRING>", "LIST<DYN>")
    if result not in allowed:
        wanted = "one user id" if escalating else "a user id or a list of them"
        raise invalid(field, f"The expression must give {wanted}, not {result.lower()}.")


def resolve_actor_expression(source: str, variables: dict[str, Any]) -> list[str]:
    """The distinct user ids that the expression gives. One that fails or costs too much gives nobody."""
    try:
        plan = _plan(source, "approver" in variables)
    except ValueError:
        return []
    if _work(plan, source, variables) > MAX_WORK:
        return []
    value = evaluate(plan.expression, as_cel(variables))
    users: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(user, str) and user.strip() for user in users):
        return []
    return list(dict.fromkeys(users))


@lru_cache(maxsize=512)
def _plan(source: str, escalating: bool) -> _Plan:
    expression = compile_expression(_ENVS[escalating], source)
    code = code_only(source)
    # These are the forms in which the scan below could mistake code for text.
    if re.search(r'[rR][bB]?"|`', code) or re.search(r"\r(?!\n)", source):
        raise ValueError("raw strings, backticks and lone carriage returns are not allowed")
    if re.search(r"\bmatches\s*\(", code):
        raise ValueError("matches() is not allowed; use startsWith(), endsWith() or contains()")
    joins = code.count("+")
    if joins > MAX_JOINS:
        raise ValueError(f"it may use + at most {MAX_JOINS} times")
    loops = list(LOOP.finditer(code))
    if len(loops) > MAX_LOOPS:
        raise ValueError(f"it may have at most {MAX_LOOPS} loops (map, filter, all, exists, exists_one)")
    growth, bodies = 1 + joins, ""
    for loop in loops:
        body = _bracketed(code, code.index("(", loop.start()))
        if LOOP.search(body):
            raise ValueError("one loop may not be inside another")
        growth *= max(1, len(re.findall(rf"\b{loop[1]}\b", body)) - 1)
        bodies += body
    return _Plan(expression, _REFERENCE.findall(code), _REFERENCE.findall(bodies), len(bodies), growth)


def _bracketed(code: str, start: int) -> str:
    depth = 0
    for end in range(start, len(code)):
        depth += {"(": 1, ")": -1}.get(code[end], 0)
        if depth == 0:
            return code[start : end + 1]
    return code[start:]


def _work(plan: _Plan, source: str, variables: dict[str, Any]) -> int:
    """An upper estimate: everything read, as often as it can be read and copied."""
    values = {reference: _selected(reference, variables) for reference in set(plan.once + plan.looped)}
    sizes = {reference: len(msgspec.json.encode(value)) for reference, value in values.items()}
    work = len(source) + sum(sizes[reference] for reference in plan.once)
    if plan.loop_length and work <= MAX_WORK:
        lengths = {reference: _longest(value) for reference, value in values.items()}
        turns = source.count(",") + sum(lengths[reference] for reference in plan.once)
        # The library's map and filter copy their result so far on each turn.
        copying = turns // 3
        work += turns * (copying + plan.loop_length + sum(sizes[reference] for reference in plan.looped))
    return work * plan.growth


def _selected(reference: str, variables: dict[str, Any]) -> object:
    value: object = variables
    for name in reference.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _longest(value: object) -> int:
    """The length of the longest list or map at any depth."""
    if isinstance(value, dict):
        value = list(value.values())
    return max([len(value), *map(_longest, value)]) if isinstance(value, list | tuple) else 0
