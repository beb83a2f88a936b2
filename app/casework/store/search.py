"""Full-text search over a task's name, description and subject id."""

from collections.abc import Iterable

from casework.store.dialect import Connection
from casework.tasks.model import Task


async def index(tx: Connection, tasks: Iterable[Task], before: dict[str, Task | None]) -> None:
    """Index the tasks that are new or whose text changed."""
