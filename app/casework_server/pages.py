"""The pages that a browser gets: the console and GraphiQL, if they were built into this installation."""

import gzip
from collections.abc import Callable
from functools import cache, partial
from mimetypes import MimeTypes
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp

from casework_server.commands.policy import load_policy
from casework_server.partner_settings import oidc_settings
from casework_server.settings import Settings

STATIC = Path(__file__).with_name("static")

# The console's own routes, so that a link to any of them survives a reload.
_CONSOLE_PATHS = (
    "/",
    "/approvals",
    "/escalated",
    "/queues/{id:path}",
    "/reports",
    "/review",
    "/search",
    "/tasks/{id}",
    "/team",
    "/team/{id:path}",
)
# Python's own table. Windows' registry may call scripts text/plain, which browsers then refuse to run.
_MEDIA_TYPES = MimeTypes()
_POLICY = (
    "default-src 'none'; script-src 'self'; img-src 'self' data:; font-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {"X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer"}
_NOT_BUILT = """<!doctype html>
<html lang="en">
<title>Casework</title>
<h1>Casework is running, without its console</h1>
<p>The API is at <a href="/graphql">/graphql</a>.</p>
<p>This copy was installed from source without building the console. To get it, install a built wheel, or
install Node.js 20.19 or later and then install Casework again.</p>
</html>
"""


class DemoPerson(msgspec.Struct):
    id: str
    name: str
    title: str
    token: str


class Demo(msgspec.Struct, rename="camel"):
    """Given to whoever opens the console, so only `casework demo` makes one."""

    people: list[DemoPerson]
    clock_token: str


class Pages:
    def __init__(self, settings: Settings, demo: Demo | None = None, static: Path = STATIC) -> None:
        self._demo = demo
        self.graphiql_page: Callable[[], Response] | None = None
        oidc = oidc_settings()
        sign_in, provider = None, ""
        if oidc.issuer and oidc.client_id:
            sign_in = {
                "issuer": oidc.issuer,
                "clientId": oidc.client_id,
                "scopes": oidc.scopes,
                "audience": oidc.audience,
            }
            provider = " {0.scheme}://{0.netloc}".format(urlsplit(oidc.issuer))
        timezone = load_policy(settings.policy).calendar.timezone
        self._config = msgspec.json.encode({"timezone": timezone, "oidc": sign_in, "demo": demo})

        console = _NOT_BUILT
        if (static / "index.html").exists():
            console = (static / "index.html").read_text(encoding="utf-8")
            self.graphiql_page = partial(
                _page,
                (static / "graphiql.html").read_text(encoding="utf-8"),
                "style-src 'self' 'unsafe-inline'; connect-src 'self'",
            )
        self._console_page = partial(_page, console, f"style-src 'self'; connect-src 'self'{provider}")
        self._assets = {path.name: path for path in static.glob("assets/*")}
        self.routes: list[BaseRoute] = [
            Route("/console.json", self._configuration),
            Route("/assets/{name}", self._asset),
            *(Route(path, self._console) for path in _CONSOLE_PATHS),
        ]

    def guard(self, app: ASGIApp) -> ASGIApp:
        """The demo hands out tokens. Without this, any site could read them by pointing its name here."""
        return TrustedHostMiddleware(app, ["127.0.0.1", "localhost"]) if self._demo else app

    async def _console(self, request: Request) -> Response:
        return self._console_page()

    async def _configuration(self, request: Request) -> Response:
        return Response(self._config, 200, _HEADERS | {"Cache-Control": "no-store"}, "application/json")

    def _asset(self, request: Request) -> Response:
        path = self._assets.get(request.path_params["name"])
        if path is None:
            return PlainTextResponse("Not Found", 404)
        # A file's name holds a hash of its content.
        headers = _HEADERS | {"Cache-Control": "max-age=31536000, immutable", "Vary": "Accept-Encoding"}
        media_type = _MEDIA_TYPES.guess_type(path)[0]
        if "gzip" not in request.headers.get("Accept-Encoding", ""):
            return FileResponse(path, headers=headers, media_type=media_type)
        return Response(_gzipped(path), 200, headers | {"Content-Encoding": "gzip"}, media_type)


def _page(html: str, sources: str) -> Response:
    policy = {"Content-Security-Policy": f"{_POLICY}; {sources}", "Cache-Control": "no-cache"}
    return HTMLResponse(html, headers=_HEADERS | policy | {"Vary": "Accept"})


@cache
def _gzipped(path: Path) -> bytes:
    return gzip.compress(path.read_bytes())
