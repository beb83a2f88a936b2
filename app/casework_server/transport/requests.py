"""Reads what a client asks for: the operation's parameters, and the form of the response."""

from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

import msgspec
from starlette.types import Receive

from casework_schema.execution import BadRequest, Limits, decode_json
from casework_server.transport.responses import GRAPHQL_JSON, JSON, HTTPRefusal, TooLarge

EVENT_STREAM = "text/event-stream"


class Parameters(msgspec.Struct, rename="camel"):
    query: str
    variables: dict[str, Any] | None = None
    operation_name: str | None = None
    extensions: dict[str, Any] | None = None


class Accepted(NamedTuple):
    # The JSON media type the client prefers, if it takes one.
    json: str | None
    events: bool
    page: bool


def parameters_from(value: object) -> Parameters:
    try:
        return msgspec.convert(value, Parameters)
    except msgspec.ValidationError as error:
        raise BadRequest(f"This is not a GraphQL request: {error}.") from None


def parameters_from_url(query_string: bytes, limits: Limits) -> Parameters:
    try:
        given: dict[str, Any] = dict(parse_qsl(query_string.decode(), errors="strict"))
    except UnicodeError:
        raise BadRequest("The URL's parameters are not valid UTF-8.") from None
    for name in given.keys() & {"variables", "extensions"}:
        given[name] = decode_json(given[name], limits)
    return parameters_from(given)


async def read_body(receive: Receive, declared: bytes, limit: int) -> bytes:
    chunks = []
    size = 0
    fits = not declared.isdigit() or int(declared) <= limit
    while fits:
        message = await receive()
        if message["type"] != "http.request":
            raise BadRequest("The connection closed before the body was complete.")
        chunks.append(message.get("body", b""))
        size += len(chunks[-1])
        fits = size <= limit
        if fits and not message.get("more_body"):
            return b"".join(chunks)
    raise TooLarge(f"A request's body may be at most {limit:,} bytes.")


@lru_cache(maxsize=64)
def require_json(content_type: bytes) -> None:
    media_type, options = split_media_type(content_type.decode("latin-1"))
    if media_type != JSON or options.get("charset", "utf-8") not in ("utf-8", "utf8"):
        raise HTTPRefusal(415, f"Send the body in UTF-8 with `Content-Type: {JSON}`.")


@lru_cache(maxsize=64)
def accepted(accept: bytes) -> Accepted:
    quality: dict[str, float] = {}
    for entry in (accept.decode("latin-1") or JSON).split(","):
        media_type, options = split_media_type(entry)
        try:
            quality[media_type] = float(options.get("q", 1))
        except ValueError:
            continue
    plain = quality.get(JSON, quality.get("application/*", quality.get("*/*", 0)))
    specific = quality.get(GRAPHQL_JSON, 0)
    json = GRAPHQL_JSON if specific > 0 and specific >= plain else JSON if plain > 0 else None
    return Accepted(json, quality.get(EVENT_STREAM, 0) > 0, quality.get("text/html", 0) > 0)


def split_media_type(text: str) -> tuple[str, dict[str, str]]:
    media_type, *options = text.lower().split(";")
    pairs = (option.partition("=") for option in options)
    return media_type.strip(), {name.strip(): value.strip(' "') for name, _, value in pairs}
