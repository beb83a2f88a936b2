"""Settings. Each is read from the environment, as CASEWORK_ and its name in capitals."""

import os
import re
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from secrets import token_urlsafe
from tempfile import NamedTemporaryFile
from typing import Annotated, Any, TypeVar, get_origin
from urllib.parse import urlsplit

import msgspec

from casework.errors import SetupError

PREFIX = "CASEWORK_"
_SHORTEST_SECRET = 32
_SCHEMES = {
    "database_url": ("postgresql", "postgres"),
    "redis_url": ("redis", "rediss", "unix"),
    "traces_url": ("http", "https"),
}
_LOG_LEVELS = ("debug", "info", "warning", "error")
_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://[^/\sA-Z*]+")
S = TypeVar("S", bound=msgspec.Struct)


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    # Holds the embedded database and the generated signing key. Keep it on a local disk.
    data_dir: Path = Path("casework-data")
    # PostgreSQL. Unset, the database is SQLite in the data folder, which suits one machine.
    database_url: str | None = None
    # The most connections that a process opens to PostgreSQL for requests. Reports take up to 3 more.
    database_connections: Annotated[int, msgspec.Meta(ge=2, le=1000)] = 10
    # Set, with PostgreSQL, jobs are left to `casework worker`. Unset, each server runs them itself.
    redis_url: str | None = None
    # The policy file. Unset, the built-in policy.
    policy: Path | None = None
    # The key that signs tokens. Unset, one is generated, which suits only processes that share the folder.
    secret: str | None = None
    # Origins whose pages may call the API, separated by commas. None by default.
    cors_origins: tuple[str, ...] = ()
    # How long a retry with the same idempotency key gets the first reply. Each keeps a copy of its reply.
    idempotency_days: Annotated[int, msgspec.Meta(ge=1, le=3650)] = 30
    # "debug" adds a line for every request, which slows each one.
    log_level: str = "info"
    # Where a server offers Prometheus metrics, to anyone who can reach it. Unset, nowhere.
    metrics_port: Annotated[int, msgspec.Meta(ge=1, le=65535)] | None = None
    metrics_host: str = "127.0.0.1"
    # An OTLP/HTTP address for traces, such as http://collector:4318/v1/traces. Unset, there are none.
    traces_url: str | None = None

    def __post_init__(self) -> None:
        for name, schemes in _SCHEMES.items():
            check_url(name, getattr(self, name), *schemes)
        if self.secret is not None and len(self.secret) < _SHORTEST_SECRET:
            raise SetupError(f"{PREFIX}SECRET must have at least {_SHORTEST_SECRET} characters.")
        if self.log_level.lower() not in _LOG_LEVELS:
            raise SetupError(f"{PREFIX}LOG_LEVEL must be one of {', '.join(_LOG_LEVELS)}.")
        for origin in self.cors_origins:
            if not _ORIGIN.fullmatch(origin):
                raise SetupError(
                    f"{PREFIX}CORS_ORIGINS has {origin!r}, which no browser would send. "
                    "Write it as https://app.example.org, in lower case and with no path."
                )
        if self.redis_url:
            _check_redis_options(self.redis_url)

    @property
    def sqlite_path(self) -> Path:
        return self.data_dir / "casework.db"

    @property
    def has_workers(self) -> bool:
        return self.database_url is not None and self.redis_url is not None

    def make_data_dir(self) -> None:
        try:
            self.data_dir.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise SetupError(f"Cannot use {PREFIX}DATA_DIR {self.data_dir}: {error.strerror}.") from None

    def signing_key(self) -> str:
        if self.secret is not None:
            return self.secret
        path = self.data_dir / "secret"
        try:
            if not path.exists():
                self.make_data_dir()
                # Mode 0600. Linked into place, so two processes starting at once get the same key.
                with NamedTemporaryFile("w", dir=self.data_dir) as draft:
                    draft.write(token_urlsafe(48))
                    draft.flush()
                    os.fsync(draft.fileno())
                    os.link(draft.name, path)
        except FileExistsError:
            pass
        except OSError as error:
            raise SetupError(f"Cannot create the signing key {path}: {error.strerror}.") from None
        try:
            key = path.read_text().strip()
        except OSError as error:
            raise SetupError(f"Cannot read the signing key {path}: {error.strerror}.") from None
        if len(key) < _SHORTEST_SECRET:
            raise SetupError(f"The signing key in {path} is too short. Delete the file to get a new one.")
        return key


def check_url(name: str, url: str | None, *schemes: str) -> None:
    """The message never repeats the URL, which may hold a password."""
    try:
        is_valid = url is None or (
            urlsplit(url).scheme in schemes and ("," in url or urlsplit(url).port != 0)
        )
    except ValueError:
        is_valid = False
    if not is_valid:
        raise SetupError(f"{PREFIX}{name.upper()} must be a URL such as {schemes[0]}://host:port.")


def _check_redis_options(url: str) -> None:
    from redis.asyncio import ConnectionPool  # slow to import

    try:
        ConnectionPool.from_url(url).make_connection()  # type: ignore[no-untyped-call]
    except Exception:
        raise SetupError(f"{PREFIX}REDIS_URL has an option that is unknown or not valid.") from None


def from_environment(kind: type[S], prefix: str = PREFIX, environ: Mapping[str, str] = os.environ) -> S:
    """Read a struct's fields from the environment. An empty value counts as unset."""
    fields = {prefix + field.name.upper(): field for field in msgspec.structs.fields(kind)}
    values: dict[str, Any] = {}
    for name, text in environ.items():
        if name in fields and text:
            field = fields[name]
            value = _items(text) if get_origin(field.type) is tuple else text
            try:
                values[field.name] = msgspec.convert(
                    value, field.type, strict=False, dec_hook=lambda t, v: t(v)
                )
            except msgspec.ValidationError as error:
                raise SetupError(f"{name} is not valid: {error}.") from None
        elif name not in fields and name.startswith(prefix):
            # A mistyped name would silently mean the default. Others are left alone: Kubernetes sets some.
            names = [known.removeprefix(prefix) for known in fields]
            if close := get_close_matches(name.removeprefix(prefix), names, 1, 0.85):
                raise SetupError(f"{name} is not a setting. Did you mean {prefix}{close[0]}?")
    return kind(**values)


def _items(text: str) -> list[str]:
    return [item for part in text.split(",") if (item := part.strip())]
