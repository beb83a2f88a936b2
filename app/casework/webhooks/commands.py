"""Keeping webhooks."""

import re
from base64 import b64encode
from secrets import token_bytes
from typing import Any
from urllib.parse import urlsplit

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from casework.auth.keys import ApiKey, checked_list, overlap_end
from casework.change import Change, Command
from casework.checks import LONG, optional_text, required_text
from casework.deadlines.durations import Duration
from casework.errors import forbidden, invalid, not_found
from casework.webhooks.model import SECRET_PREFIX, SigningSecret, Webhook, subject_of

_HOST = re.compile(rb"[\w:-]+(\.[\w-]+)*\.?")  # httpx escapes a mistyped one instead of refusing it


def _checked_url(text: str | None) -> str:
    import httpx  # large, so left out of processes that have no webhooks

    try:
        url = httpx.URL(required_text("url", text, LONG).strip())
        has_place = _HOST.fullmatch(url.raw_host) and (url.port is None or 0 < url.port < 2**16)
        is_valid = url.scheme in ("https", "http") and has_place
    except (httpx.InvalidURL, UnicodeError):
        is_valid = False
    if not is_valid:
        raise invalid("url", "url must be a URL such as https://partner.example/hooks.")
    if url.userinfo:
        raise invalid("url", "url must hold no user or password. The receiver should check the signature.")
    return str(url)


def _checked_types(given: tuple[str, ...] | None) -> tuple[str, ...]:
    types = checked_list("types", given)
    if not types:
        raise invalid("types", "types must list an event type, or * for all.")
    for type_ in types:
        if "*" in type_[:-1] or not (type_ == "*" or type_.startswith("workflow.")):
            raise invalid("types", f"{type_} is not a type such as workflow.task.created or workflow.task.*.")
    return types


def _new_secret() -> str:
    return SECRET_PREFIX + b64encode(token_bytes(32)).decode()


def _check_admin(change: Change) -> None:
    if not change.actor.is_admin:
        raise forbidden("Only an admin may manage webhooks.")


def _log(change: Change, webhook: Webhook, event: str, **data: Any) -> Webhook:
    change.emit(f"workflow.webhook.{event}", subject_of(webhook.id), data)
    return webhook


def _save(change: Change, webhook: Webhook, event: str) -> Webhook:
    host = urlsplit(webhook.url).hostname  # the rest of a URL is often a secret in itself
    settings = {"types": webhook.types, "keyId": webhook.key_id, "isPaused": webhook.is_paused}
    return _log(change, change.put(webhook), event, host=host, **settings)


class CreateWebhook(Command, frozen=True, kw_only=True):
    returns = Webhook
    url: str
    types: tuple[str, ...]
    description: str | None = None
    key_id: str | None = None

    def decide(self, change: Change) -> Webhook:
        _check_admin(change)
        url, types = _checked_url(self.url), _checked_types(self.types)
        optional_text("description", self.description, LONG)
        if self.key_id is not None:
            key = change.get(ApiKey, self.key_id)
            if key is None or key.revoked_at is not None:
                raise not_found("API key", "keyId")
        webhook = Webhook(change.new_id(), url, types, change.now, self.description, self.key_id)
        change.put(SigningSecret(webhook.id, _new_secret()))
        return _save(change, webhook, "created")


class WebhookCommand(Command, frozen=True, kw_only=True):
    returns = Webhook
    id: str

    def webhook(self, change: Change) -> Webhook:
        _check_admin(change)
        webhook = change.get(Webhook, self.id)
        if webhook is None or webhook.is_deleted:
            raise not_found("webhook")
        return webhook


class UpdateWebhook(WebhookCommand, frozen=True, kw_only=True):
    url: str | UnsetType | None = UNSET
    types: tuple[str, ...] | UnsetType | None = UNSET
    description: str | UnsetType | None = UNSET
    is_paused: bool | UnsetType | None = UNSET

    def decide(self, change: Change) -> Webhook:
        webhook = self.webhook(change)
        if self.url is not UNSET:
            webhook = replace(webhook, url=_checked_url(self.url))
        if self.types is not UNSET:
            webhook = replace(webhook, types=_checked_types(self.types))
        if self.description is not UNSET:
            optional_text("description", self.description, LONG)
            webhook = replace(webhook, description=self.description)
        if isinstance(self.is_paused, bool):
            webhook = replace(webhook, is_paused=self.is_paused)
        return _save(change, webhook, "updated")


class RotateWebhookSecret(WebhookCommand, frozen=True, kw_only=True):
    overlap: Duration | None = None

    def decide(self, change: Change) -> Webhook:
        webhook, ends = self.webhook(change), overlap_end(self.overlap)
        old = change.get(SigningSecret, self.id)
        change.put(SigningSecret(self.id, _new_secret(), old.secret if old else None, ends))
        return _log(change, webhook, "rotated", oldSecretExpiresAt=ends)


class DeleteWebhook(WebhookCommand, frozen=True, kw_only=True):
    def decide(self, change: Change) -> Webhook:
        return _save(change, replace(self.webhook(change), is_deleted=True), "deleted")


class AskForReplay(WebhookCommand, frozen=True, kw_only=True):
    """Checks and logs the request. The outbox carries it out."""

    positions: tuple[int, ...] | None = None

    def decide(self, change: Change) -> Webhook:
        return _log(change, self.webhook(change), "replayed", deliveryIds=self.positions)
