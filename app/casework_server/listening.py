"""The server's listening socket."""

import socket
import sys
from contextlib import suppress

from casework.errors import SetupError

BACKLOG = 4096


def listen(host: str, port: int) -> socket.socket:
    if sys.platform != "win32":
        import resource

        # The usual soft limit, 1,024, is fewer sockets than one office opens.
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=BACKLOG)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise SetupError(f"Cannot listen on {host} port {port}: {cause}.") from None


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"
