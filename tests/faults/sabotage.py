"""`casework`, broken on purpose: `python sabotage.py NAME[,NAME...] ARGUMENTS`.

The product has no switch for any of this. Each function here patches it before it starts.
"""

import itertools
import sys
from pathlib import Path

from msgspec.structs import replace

from casework.change import Change
from casework.feed import streams, watches
from casework.store import saving, writer
from casework.tasks import firing
from casework.webhooks.outbox import Outbox
from casework_server.cli import main
from casework_workers.timers import FireTimers


def command(*names):
    """For `Deployment(command=...)`."""
    return (sys.executable, __file__, ",".join(names))


def _wrap(owner, name):
    def install(replacement):
        original = getattr(owner, name)
        setattr(owner, name, lambda *args, **options: replacement(original, *args, **options))

    return install


def _every(count):
    return itertools.cycle([True] + [False] * (count - 1))


def poison():
    """Raises an error that quotes the task: when made, or from its timer until `cured` exists."""

    @_wrap(firing, "_fire")
    def _(fire, change, task, timer):
        if task.name.startswith("Poisoned timer") and not Path("cured").exists():
            raise ValueError(task.name)
        return fire(change, task, timer)

    @_wrap(writer, "decide")
    def _(decide, command, change):
        result = decide(command, change)
        for task in change.tasks.values():
            if task.name.startswith("Poisoned request"):
                raise RuntimeError(repr(command)) from KeyError(task.name)
        return result


def lose_actions():
    turn = _every(3)

    @_wrap(writer, "decide")
    def _(decide, command, change):
        result = decide(command, change)
        if any(event.type == "workflow.task.completed" for event in change.events) and next(turn):
            change.tasks.clear()
            change.events.clear()
        return result


def repeat_actions():
    @_wrap(writer, "decide")
    def _(decide, command, change):
        return decide(replace(command, idempotency_key=None), change)


def lose_timers():
    @_wrap(FireTimers, "due_in")
    async def _(due_in, duty):
        return None


def _repeat_events(*types):
    @_wrap(Change, "emit")
    def _(emit, change, type_, *args, **place):
        if type_ in types:
            emit(change, type_, *args, **place)
        return emit(change, type_, *args, **place)


def repeat_timers():
    _repeat_events("workflow.creation_deadline", "workflow.client_timeout", "workflow.verification_timeout")


def repeat_outcomes():
    _repeat_events("workflow.approval.finished")


def skip_events():
    turn = _every(10)

    @_wrap(streams._Stream, "hear")
    def _(hear, *args):
        if not next(turn):
            hear(*args)


def stale_lists():
    watches.LiveQuery.hear = lambda *_: None


def lose_webhooks():
    @_wrap(Outbox, "add")
    def _(add, outbox, tx, new, *span):
        return add(outbox, tx, [delivery for delivery in new if delivery.position % 10], *span)


def break_chains():
    @_wrap(saving, "chain_hash")
    def _(chain_hash, previous, doc):
        return chain_hash(previous if "audit" in sys.argv else "", doc)


if __name__ == "__main__":
    for name in sys.argv.pop(1).split(","):
        globals()[name]()
    main(prog_name="casework")
