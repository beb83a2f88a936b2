"""Webhooks and their deliveries."""

import re
from datetime import datetime
from heapq import nsmallest
from operator import attrgetter
from typing import Annotated, Any

import msgspec
import strawberry
from strawberry import ID
from strawberry.scalars import JSON

from casework.deadlines.durations import Duration
from casework.errors import Refusal, invalid
from casework.store.paging import page_size
from casework.store.records import SIGNING_SECRETS
from casework.webhooks import commands, model
from casework.webhooks.outbox import Outbox
from casework.webhooks.upkeep import Backlog, backlogs
from casework_schema.context import Info
from casework_schema.fields import First, argument, describe_enum, field, optional, resolver
from casework_schema.payloads import Idempotent, Outcome, Payload, mutation, result, run

AfterId = Annotated[ID | None, argument("Only ids after this one.")]

describe_enum(
    model.DeliveryStatus,
    "DeliveryStatus",
    "How far one event has got to one webhook.",
    PENDING="To be sent, or to be tried again.",
    DELIVERED="The endpoint answered with a 2xx status.",
    FAILED="Every retry failed. It is kept until replayed.",
)


def _position(name: str, delivery_id: str) -> int:
    if not re.fullmatch("[0-9]{1,18}", delivery_id):
        raise invalid(name, f"{name} takes a delivery's id.")
    return int(delivery_id)


@strawberry.type(description="One event for one webhook. Its times go by the real clock.")
class WebhookDelivery:
    event_id: ID = field("The event's id, which is sent as `webhook-id`.")
    type: str = field("The event's type.")
    subject: ID = field("The event's subject.")
    status: model.DeliveryStatus = field("How far it has got.")
    attempts: int = field("How many times it has been sent, since any replay.")
    attempted_at: datetime | None = field("When the last attempt ended.")
    due_at: datetime | None = field(
        "The next attempt. Null while it waits for an earlier event of its subject.", name="nextAttemptAt"
    )
    response_status: int | None = field("The HTTP status of the last attempt, if there was an answer.")
    error: str | None = field("Why the last attempt failed.")

    @resolver("Its id among this webhook's deliveries.")
    @staticmethod
    def id(root: model.Delivery) -> ID:
        return ID(str(root.position))

    @resolver("The CloudEvent that is sent.", JSON)
    @staticmethod
    def body(root: model.Delivery) -> Any:
        return msgspec.json.decode(root.body)


@strawberry.type(description="A webhook's deliveries that have not arrived.")
class WebhookBacklog:
    pending: int = field("Still to be sent or tried again.")
    failed: int = field("Given up on, until replayed.")


@strawberry.type(description="An endpoint that events are posted to.")
class Webhook:
    id: ID = field("Its id.")
    url: str = field("Where events go.")
    types: list[str] = field("The event types it is sent. One that ends in * stands for all that begin so.")
    description: str | None = field("What it is for.")
    key_id: ID | None = field("If set, it is sent only what this API key may read.")
    is_paused: bool = field("While true nothing is sent, and nothing is lost.")
    created_at: datetime = field("It is sent the events after this.")

    @resolver("How many deliveries have not arrived.", WebhookBacklog)
    @staticmethod
    async def backlog(root: model.Webhook, info: Info) -> Backlog:
        db = info.context.service.db
        found: Backlog = await info.context.load("backlogs", root.id, lambda ids: backlogs(db, ids))
        return found

    @resolver(
        "Its deliveries, oldest first. Those that arrived are kept for a limited time.", list[WebhookDelivery]
    )
    @staticmethod
    async def deliveries(
        root: model.Webhook,
        info: Info,
        status: Annotated[model.DeliveryStatus | None, argument("Only those with this status.")] = None,
        first: First = None,
        after: AfterId = None,
    ) -> list[model.Delivery]:
        outbox = Outbox(info.context.service.db, root.id)
        return await outbox.page(status, _position("after", after or "0"), page_size("first", first))


@strawberry.type(description="The result of changing a webhook.")
class WebhookPayload(Payload):
    webhook: Webhook | None = result("The webhook afterwards.", Webhook | None)


@strawberry.type(description="A webhook and the secret that signs what it is sent.")
class WebhookSecretPayload(WebhookPayload):
    @resolver("The secret, for a Standard Webhooks library. No query shows it.")
    @staticmethod
    async def secret(root: Outcome, info: Info) -> str | None:
        found = await SIGNING_SECRETS.read(info.context.service.db, [root.result.id] if root.result else [])
        return next((one.secret for one in found.values()), None)


@strawberry.type(description="The result of replaying deliveries.")
class ReplayDeliveriesPayload(Payload):
    count: int | None = result("How many were queued again.", int | None)


@strawberry.input(description="A new webhook.")
class CreateWebhookInput(Idempotent):
    url: str = field("Where to post. It must be https and public, unless the operator lists its network.")
    types: list[str] = field("Event types, in full or ending in *.")
    description: str | None = optional("What it is for.")
    key_id: ID | None = optional("Send only what this API key may read. Without it, nothing is held back.")


@strawberry.input(description="Which webhook.")
class WebhookInput(Idempotent):
    id: ID = field("The webhook.")


@strawberry.input(description="Changes to a webhook. Left out means unchanged.")
class UpdateWebhookInput(WebhookInput):
    url: str | None = optional("Where to post, for deliveries that are waiting too.")
    types: list[str] | None = optional("Event types, in full or ending in *.")
    description: str | None = optional("What it is for.")
    is_paused: bool | None = optional("Stop sending, or go on from where it stopped.")


@strawberry.input(description="A webhook that needs a new secret.")
class RotateWebhookSecretInput(WebhookInput):
    overlap: Duration | None = optional("How long to sign with the old secret as well, up to 30 days.")


@strawberry.input(description="A webhook to remove.")
class DeleteWebhookInput(WebhookInput):
    pass


@strawberry.input(description="Failed deliveries to send again.")
class ReplayDeliveriesInput:
    id: ID = field("The webhook.")
    delivery_ids: list[ID] | None = optional("Which ones. All that have failed, unless given.")


async def _webhooks(info: Info) -> list[model.Webhook]:
    info.context.admin()
    await info.context.service.look()
    return [one for one in info.context.service.mirrors[model.Webhook].rows.values() if not one.is_deleted]


@strawberry.type
class Query:
    @resolver("Webhooks, oldest first. Admins only.", list[Webhook])
    @staticmethod
    async def webhooks(info: Info, first: First = None, after: AfterId = None) -> list[model.Webhook]:
        found = (one for one in await _webhooks(info) if one.id > (after or ""))
        return nsmallest(page_size("first", first), found, key=attrgetter("id"))

    @resolver("One webhook. Admins only.", Webhook | None)
    @staticmethod
    async def webhook(info: Info, id: Annotated[ID, argument("Its id.")]) -> model.Webhook | None:
        return next((one for one in await _webhooks(info) if one.id == id), None)


@strawberry.type
class Mutation:
    create_webhook: WebhookSecretPayload = mutation(
        CreateWebhookInput,
        commands.CreateWebhook,
        WebhookSecretPayload,
        "Post events from now on to an endpoint. Admins only.",
    )
    update_webhook: WebhookPayload = mutation(
        UpdateWebhookInput, commands.UpdateWebhook, WebhookPayload, "Edit or pause a webhook. Admins only."
    )
    rotate_webhook_secret: WebhookSecretPayload = mutation(
        RotateWebhookSecretInput,
        commands.RotateWebhookSecret,
        WebhookSecretPayload,
        "Replace a webhook's signing secret. Admins only.",
    )
    delete_webhook: WebhookPayload = mutation(
        DeleteWebhookInput,
        commands.DeleteWebhook,
        WebhookPayload,
        "Remove a webhook, and its deliveries with it. Admins only.",
    )

    @resolver(
        "Send failed deliveries again, with a fresh set of retries. Admins only.", ReplayDeliveriesPayload
    )
    @staticmethod
    async def replay_deliveries(
        info: Info, input: Annotated[ReplayDeliveriesInput, argument("What to do it with.")]
    ) -> Outcome:
        ids = input.delivery_ids
        try:
            positions = tuple(_position("deliveryIds", one) for one in ids) if isinstance(ids, list) else None
        except Refusal as refusal:
            return Outcome(refusal)
        asked = await run(info, commands.AskForReplay(id=input.id, positions=positions))
        return (
            asked
            if asked.error
            else Outcome(await Outbox(info.context.service.db, input.id).replay(positions))
        )
