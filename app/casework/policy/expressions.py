"""What policy conditions and approval actors share: compiling and running CEL."""

import re
from typing import Any

from cel_expr_python import cel

# CEL's comments and string literals.
_TEXT = re.compile(r"""//[^\n]*|(\"\"\"|'''|"|')(?:\\.|[^\\])*?\1""", re.DOTALL)
LOOP = re.compile(r"\.\s*(?:all|exists|exists_one|filter|map)\s*\([\s(]*(\w*)")
_INT64 = range(-(2**63), 2**63)


def compile_expression(env: cel.Env, source: str) -> cel.Expression:
    """Raises ValueError with a one-line cause."""
    try:
        source.encode()
        return env.compile(source)
    except RuntimeError as error:
        cause = re.sub(r"^.*?<input>:-?\d+:-?\d+: | \(in container.*", "", str(error).splitlines()[0])
        raise ValueError(cause.replace("undeclared reference to", "unknown variable or function")) from None


def evaluate(expression: cel.Expression, variables: dict[str, Any]) -> object:
    """The expression's value, or None if it fails."""
    try:
        result = expression.eval(data=variables)
        return None if result.type() == cel.Type.ERROR else result.plain_value()
    except (RuntimeError, TypeError, ValueError):
        return None


def code_only(source: str) -> str:
    """The source with comments blanked and each string literal as a run of quotes. Positions are kept."""
    return _TEXT.sub(lambda text: (" " if text[0].startswith("//") else '"') * len(text[0]), source)


def as_cel(value: Any) -> Any:
    """One integer past 64 bits would make the whole map around it an error, so it becomes a double."""
    if isinstance(value, dict):
        return {key: as_cel(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_cel(item) for item in value]
    if isinstance(value, int) and value not in _INT64:
        return float(str(value))
    return value
