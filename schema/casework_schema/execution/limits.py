"""Every limit on what a caller may send or hold open. All are counted for each server process."""

from typing import Annotated

import msgspec

from casework.store.paging import DEFAULT_PAGE, MAX_PAGE

Count = Annotated[int, msgspec.Meta(gt=0)]
Seconds = Annotated[float, msgspec.Meta(gt=0)]
# Deeper than this would overflow Python's stack.
Depth = Annotated[int, msgspec.Meta(gt=0, le=50)]


class Limits(msgspec.Struct, frozen=True, kw_only=True):
    # An HTTP body or websocket message. 2 MiB holds a full bulk mutation; each is buffered whole.
    max_body_bytes: Count = 2 * 1024 * 1024
    # One value of the JSON scalar. 256 KiB is four times what CloudEvents asks brokers to carry;
    # such values are stored for good and sent to subscribers.
    max_json_bytes: Count = 256 * 1024
    # Nesting of any JSON input. 32 is far past real payloads and far short of Python's stack.
    max_json_depth: Depth = 32
    # Values in one request's JSON. 200,000 is more than a full body of real data; each is checked in Python.
    max_json_values: Count = 200_000
    # Items in a list argument. 1,000 is one bulk mutation; more would hold its locks for longer.
    max_list_items: Count = 1_000
    # Characters in a document. 500,000 fits a bulk mutation written inline; long texts belong in variables.
    max_document_length: Count = 500_000
    # Tokens in a document. 20,000 fits a bulk mutation written inline; parsing blocks the process.
    max_tokens: Count = 20_000
    # Nesting of fields. 20 leaves room above GraphiQL's introspection, which needs 15.
    max_depth: Depth = 20
    # Selections in a document once its fragments are expanded. 3,000 bounds the time spent planning.
    max_selections: Count = 3_000
    # Times one field, or any fragment, is selected on one object. 50 suits clients that compose
    # many fragments; validation compares every pair.
    max_repeats: Count = 50
    # An operation's cost (see cost.py). 500,000 passes 100 tasks with every field; a higher
    # figure lets one request keep the process from others for longer.
    max_cost: Count = 500_000
    # The largest `first` or `last`. 500 keeps a page's memory and query time small; it can only be lowered.
    max_page: Annotated[int, msgspec.Meta(ge=DEFAULT_PAGE, le=MAX_PAGE)] = MAX_PAGE
    # Requests and websocket operations a second from one caller. 10,000 stops only a runaway loop;
    # lower it to share a process more fairly.
    requests_per_second: Count = 10_000
    # Subscriptions one caller holds, and likewise their sockets. 2,000 allows for a gateway that
    # serves many screens under one identity; each costs memory.
    subscriptions_per_caller: Count = 2_000
    # Operations running at once on one websocket. 1,000 lets a partner keep many in flight.
    operations_per_socket: Count = 1_000
    # How long a websocket may go without `connection_init`. 10 s suits slow links; until then the
    # socket is anonymous.
    init_seconds: Seconds = 10.0
    # How long a client may read nothing, or leave a ping unanswered. 30 s rides out a network
    # hiccup; its unsent messages are held meanwhile.
    stall_seconds: Seconds = 30.0
    # Time between SSE heartbeats and between websocket pings. 15 s is under common proxies' idle limits.
    heartbeat_seconds: Seconds = 15.0
    # Tokens plus planned selections in the document cache. 100,000 holds several hundred everyday
    # operations; a miss costs milliseconds.
    cache_size: Count = 100_000
