"""Topics narrow down who must hear of an event."""

from casework.events import Event

Topic = tuple[str, str | None]

EVERYTHING: Topic = ("everything", None)


def topics_of(event: Event) -> set[Topic]:
    topics = {
        ("subject", event.subject),
        ("approval", event.approval_id),
        ("queue", event.queue_id),
        ("queue", event.old_queue_id),
        ("user", event.assigned_to_id),
        ("user", event.old_assigned_to_id),
        ("group", event.group),
        ("group", event.old_group),
    }
    return {EVERYTHING, *(topic for topic in topics if topic[1] is not None)}
