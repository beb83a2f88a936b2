"""Puts the engine's responses and Strawberry's own into one form."""

import json

import msgspec

from casework_schema.execution.errors import describe_field_errors


def comparable(response):
    """Keys keep their order. Errors lose theirs, which follows whichever resolver finished first."""
    errors = sorted(json.dumps(error, sort_keys=True) for error in response.get("errors", []))
    return json.dumps(response["data"]), errors


def stock_response(result):
    response = {"data": result.data, "errors": describe_field_errors(result.errors or [])}
    return json.loads(msgspec.json.encode(response))
