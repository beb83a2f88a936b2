"""The pages that a browser gets."""

from collections.abc import Callable

from starlette.responses import Response
from starlette.routing import BaseRoute

from casework_server.settings import Settings


class Pages:
    def __init__(self, settings: Settings) -> None:
        self.routes: list[BaseRoute] = []
        self.graphiql_page: Callable[[], Response] | None = None
