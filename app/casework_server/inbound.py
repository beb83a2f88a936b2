"""POST /events: CloudEvents over HTTP, in structured, binary or batch mode."""

import re
from base64 import b64decode, b64encode
from contextlib import suppress
from typing import Any
from urllib.parse import unquote_to_bytes

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from casework.errors import CaseworkError, Refusal
from casework.intake.commands import PublishEvent
from casework.intake.model import Receipt
from casework.service import Service
from casework_schema.execution import BadRequest, Limits, decode_json
from casework_server.transport import GraphQLEndpoint, HTTPRefusal, error_response
from casework_server.transport.requests import split_media_type
from casework_server.transport.responses import JSON, REFUSAL_STATUS, TooLarge

_STRUCTURED = "application/cloudevents+json"
_BATCH = "application/cloudevents-batch+json"
_QUOTED = re.compile(rb'"((?:[^"\\]|\\.)*)"')
_ESCAPED = re.compile(rb"\\(.)")


def events_route(service: Service, graphql: GraphQLEndpoint, limits: Limits) -> Route:
    """Tokens, rates and sizes are checked by `graphql`, so both ways in share one allowance."""

    async def publish(request: Request) -> Response:
        if request.method == "OPTIONS":
            return _consent(request)
        try:
            caller, body = await graphql.receive(request.scope, request.receive)
            events, is_batch = _events(request, body, limits)
            outcomes = await service.writer.execute_many([PublishEvent(event=one) for one in events], caller)
        except Exception as error:
            return error_response(error)
        # A broker reads only the status, so a batch is a success only if nothing in it was refused.
        refusals = (one for one in outcomes if isinstance(one, Refusal))
        status = next((REFUSAL_STATUS.get(refusal.code, 400) for refusal in refusals), 200)
        results = [_result(one) for one in outcomes]
        return Response(msgspec.json.encode(results if is_batch else results[0]), status, media_type=JSON)

    return Route("/events", publish, methods=["POST", "OPTIONS"])


def _consent(request: Request) -> Response:
    """The handshake by which some brokers ask whether they may deliver. The token still decides."""
    headers = {"Allow": "POST, OPTIONS"}
    if "webhook-request-origin" in request.headers:
        headers |= {"WebHook-Allowed-Origin": request.headers["webhook-request-origin"]}
        headers |= {"WebHook-Allowed-Rate": "*"}
    return Response(headers=headers)


def _events(request: Request, body: bytes, limits: Limits) -> tuple[list[Any], bool]:
    media_type, _ = split_media_type(request.headers.get("content-type", ""))
    if "ce-specversion" in request.headers and not media_type.startswith("application/cloudevents"):
        events, is_batch = [_from_binary(request, media_type, body, limits)], False
    elif media_type in (_STRUCTURED, _BATCH, JSON):
        value = decode_json(body, limits)
        is_batch = media_type == _BATCH or (media_type == JSON and isinstance(value, list))
        if is_batch and not isinstance(value, list):
            raise BadRequest("A batch must be a JSON array of events.")
        events = value if is_batch else [value]
    else:
        raise HTTPRefusal(415, f"Send {_STRUCTURED}, {_BATCH}, or the attributes as ce- headers.")
    if len(events) > limits.max_list_items:
        raise TooLarge(f"A batch may hold at most {limits.max_list_items:,} events.")
    if any(len(msgspec.json.encode(event)) > limits.max_json_bytes for event in events):
        raise TooLarge(f"An event may be at most {limits.max_json_bytes:,} bytes.")
    return [_with_plain_data(event, limits) for event in events], is_batch


def _is_json(media_type: str) -> bool:
    return not media_type or media_type.endswith(("/json", "+json"))


def _with_plain_data(event: Any, limits: Limits) -> Any:
    """SDKs and brokers that hold JSON as bytes send it as `data_base64`."""
    match event:
        case {"data_base64": str(encoded), **rest} if rest.get("data") is None:
            if _is_json(split_media_type(str(rest.get("datacontenttype") or ""))[0]):
                with suppress(ValueError, CaseworkError):  # refused later, if its type needs the data
                    return rest | {"data": decode_json(b64decode(encoded, validate=True), limits)}
    return event


def _header_value(raw: bytes) -> str:
    if quoted := _QUOTED.fullmatch(raw):
        raw = _ESCAPED.sub(rb"\1", quoted[1])
    return unquote_to_bytes(raw).decode()


def _from_binary(request: Request, media_type: str, body: bytes, limits: Limits) -> dict[str, Any]:
    try:
        event: dict[str, Any] = {
            name[3:].decode(): _header_value(value)
            for name, value in request.headers.raw
            if name.startswith(b"ce-")
        }
    except UnicodeError:
        raise BadRequest("A ce- header is not valid UTF-8.") from None
    if media_type:
        event["datacontenttype"] = request.headers["content-type"]
    if body and _is_json(media_type):
        event["data"] = decode_json(body, limits)
    elif body:
        event["data_base64"] = b64encode(body).decode()
    return event


def _result(outcome: Receipt | Refusal) -> dict[str, Any]:
    """The same shape as the payload of `publishEvent`."""
    if isinstance(outcome, Refusal):
        error = {"code": outcome.code, "message": outcome.message, "field": outcome.field}
        return {"disposition": None, "reason": None, "error": error}
    return {"disposition": outcome.disposition.name, "reason": outcome.reason, "error": None}
