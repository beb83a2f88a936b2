"""GraphQL over HTTP, server-sent events and websockets."""

from casework_server.transport.endpoint import GraphQLEndpoint
from casework_server.transport.protocols import uvicorn_options
from casework_server.transport.responses import HTTPRefusal, error_response

__all__ = ["GraphQLEndpoint", "HTTPRefusal", "error_response", "uvicorn_options"]
