"""The text of a mail. Mail is not private, so it holds a link and nothing of the case."""

from datetime import UTC, datetime
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import default
from hashlib import sha256

from casework.mail.notices import Notice, Occasion

_WORDING = {
    Occasion.APPROVAL: (
        "An approval needs your decision",
        "You have been asked to approve or reject a request.",
    ),
    Occasion.HANDED_OVER: ("An approval was handed to you", "A request is now yours to approve or reject."),
    Occasion.REMINDER: (
        "Reminder: an approval expires soon",
        "A request is still waiting for your decision.",
    ),
    Occasion.ESCALATION: (
        "An approval was escalated to you",
        "A request was not decided in time, and is now yours to approve or reject.",
    ),
    Occasion.BREACH: ("A task has breached its SLA", "A task has passed its SLA deadline and is still open."),
    Occasion.STATUTORY_BREACH: (
        "A task has passed its statutory deadline",
        "A task has passed the deadline set by law and is still open.",
    ),
}


def parse_address(text: str) -> Address | None:
    """None unless the text is exactly one address, with or without a name."""
    try:
        header = default.header_factory("To", text)
        (address,) = header.addresses
    except Exception:  # the parser raises several unrelated types
        return None
    found: Address = address
    return found if found.username and found.domain and text.isprintable() else None


def compose(notice: Notice, sender: Address, to: Address, public_url: str) -> EmailMessage:
    subject, sentence = _WORDING[notice.occasion]
    message = EmailMessage()
    message["From"] = sender
    message["To"] = to
    message["Subject"] = f"[Casework] {subject}"
    message["Date"] = datetime.now(UTC)
    # The same on a retry, so that a mail system can drop a repeat.
    message["Message-ID"] = f"<{sha256(f'{notice.id} {to}'.encode()).hexdigest()[:32]}@{sender.domain}>"
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(f"{sentence}\n\n{public_url.rstrip('/')}/tasks/{notice.task_id}\n")
    return message
