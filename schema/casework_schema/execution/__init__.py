"""Runs GraphQL operations within limits: planned once, then executed by generated code."""

from casework_schema.execution.call import Call
from casework_schema.execution.engine import Engine
from casework_schema.execution.errors import BadRequest, RequestError, describe_all
from casework_schema.execution.inputs import decode_json
from casework_schema.execution.limits import Limits

__all__ = ["BadRequest", "Call", "Engine", "Limits", "RequestError", "decode_json", "describe_all"]
