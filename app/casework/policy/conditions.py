"""The `when` conditions of routing rules and SLA types."""

import re
from functools import lru_cache
from typing import Any

import msgspec
from cel_expr_python import cel

from casework.policy.expressions import LOOP, as_cel, code_only, compile_expression, evaluate

_ENV = cel.NewEnv(
    variables={
        "taskType": cel.Type.STRING,
        "subjectType": cel.Type.STRING,
        "programType": cel.Type.STRING,
        "programs": cel.Type.List(cel.Type.STRING),
        "isExpedited": cel.Type.BOOL,
        "data": cel.Type.Map(cel.Type.STRING, cel.Type.DYN),
    }
)


class Facts(msgspec.Struct, frozen=True):
    """What a condition can see of a task. Text that is not set is empty."""

    task_type: str = ""
    subject_type: str = ""
    program_type: str = ""
    programs: tuple[str, ...] = ()
    is_expedited: bool = False
    data: dict[str, Any] = {}


def check_condition(when: str) -> None:
    """Raises ValueError with the cause."""
    if _compiled(when).return_type() not in (cel.Type.BOOL, cel.Type.DYN):
        raise ValueError("a condition must be true or false")


def holds(when: str, facts: Facts) -> bool:
    """A condition that cannot be worked out, for want of a key in `data` say, does not hold."""
    kind = (facts.task_type, facts.subject_type, facts.program_type, facts.programs, facts.is_expedited)
    if "data" in when:
        return _holds(when, *kind, as_cel(facts.data))
    return _holds_for_kind(when, *kind)


def _holds(
    when: str,
    task_type: str,
    subject_type: str,
    program_type: str,
    programs: tuple[str, ...],
    is_expedited: bool,
    data: dict[str, Any] | None = None,
) -> bool:
    variables = {
        "taskType": task_type,
        "subjectType": subject_type,
        "programType": program_type.lower(),
        "programs": [program.lower() for program in programs],
        "isExpedited": is_expedited,
        "data": data,
    }
    return evaluate(_compiled(when), variables) is True


# Tasks come in few kinds, so a condition that reads no data is nearly always answered from here.
_holds_for_kind = lru_cache(maxsize=4096)(_holds)


@lru_cache(maxsize=4096)
def _compiled(when: str) -> cel.Expression:
    return compile_expression(_ENV, _lower_program_codes(when))


def _lower_program_codes(when: str) -> str:
    """Program codes ignore letter case, so lower the literals in each comparison that involves one."""
    code = code_only(when)
    names = ["programs", "programType"]
    for loop in LOOP.finditer(code):
        # In `programs.exists(p, ...)`, p is a code too, and the body is a comparison of its own.
        if re.search(r"(?<![\w.])programs\s*$", code[: loop.start()]):
            names.append(loop[1])
            code = code[: loop.end(1)] + "?" + code[loop.end(1) + 1 :]
    mentions_program = re.compile(rf"(?<![\w.])(?:{'|'.join(names)})\b")
    for clause in re.finditer(r"[^&|?:]+", code):
        if not mentions_program.search(clause[0]):
            continue
        for literal in re.finditer(r'(?:data|\.\w+|\])\["+\]|("+)', clause[0]):  # Keys keep their case.
            if literal[1]:
                start, end = (clause.start() + position for position in literal.span())
                text = when[start:end]
                if "\\" not in text and len(text.lower()) == len(text):
                    when = when[:start] + text.lower() + when[end:]
    return when
