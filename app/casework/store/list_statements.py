"""The SQL for a page of a task list, and for its count."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import Column, Integer, Select, and_, bindparam, false, func, literal_column, select, tuple_

from casework.store.dialect import Statement
from casework.store.dialect.full_text import FoundKey
from casework.store.dialect.reading import LIMIT, Columns, in_order, interleaved, unindexed
from casework.store.paging import merged
from casework.store.ranges import Condition, at_priorities, in_bins, ranges, wanted_bins
from casework.store.shapes import Order, Shape
from casework.store.tables.bins import task_bins
from casework.store.tables.tasks import URGENCY, t, tasks
from casework.tasks.model import OPEN, PRIORITIES

_KEYS = {
    Order.URGENCY: URGENCY,
    Order.DEADLINE: URGENCY[1:],
    Order.OLDEST: URGENCY[2:],
    Order.NEWEST: URGENCY[2:],
}
# Bound, not written out: PostgreSQL would sort a range that it expected to read to the end.
_NO_LIMIT = bindparam("no_limit", 2**31 - 1, Integer)
_DUE_BEFORE = bindparam("due_before", type_=t.deadline.type)


class Bound(NamedTuple):
    """Where a page starts or stops."""

    name: str
    priority: int
    is_lower: bool

    def admits(self, key: Sequence[Column[Any]], seeks: bool = True) -> Condition:
        values = tuple_(*(bindparam(f"{self.name}_{c.name}", type_=type(c.type)()) for c in key))
        row = tuple_(key[0] if seeks else unindexed(key[0]), *key[1:])
        return row > values if self.is_lower else row < values


def _by_priority(shape: Shape, order: Order, bounds: tuple[Bound, ...]) -> Iterator[Condition]:
    """Within one priority, an index is in order of deadline and can seek one."""
    for priority in sorted(shape.priorities or PRIORITIES):
        tests = [t.priority == literal_column(str(priority))]
        for bound in bounds:
            if order is Order.DEADLINE or bound.priority == priority:
                tests.append(bound.admits(URGENCY[1:]))
            elif (priority > bound.priority) != bound.is_lower:
                break
        else:
            yield and_(*tests)


def _from_bins(shape: Shape, order: Order, bounds: tuple[Bound, ...], descending: bool) -> Select[Any]:
    key, is_dated = _KEYS[order], "due_before" in shape.conditions

    def stream(bin: Columns) -> Select[Any]:
        tests = [t.bin_id == unindexed(bin.id), *(bound.admits(key) for bound in bounds)]
        if order is Order.DEADLINE:
            tests.append(t.priority == unindexed(bin.priority))
        if is_dated:
            tests.append(unindexed(t.deadline) < _DUE_BEFORE)
        # An index seeks only one upper limit, and a cursor's is the nearer.
        if is_dated and all(bound.is_lower for bound in bounds):
            if order is Order.URGENCY:
                tests.append(tuple_(t.priority, t.deadline) < tuple_(unindexed(bin.priority), _DUE_BEFORE))
            elif order is Order.DEADLINE:
                tests.append(t.deadline < _DUE_BEFORE)
            else:
                tests.append(t.created_at < _DUE_BEFORE - bin.least_time_given)
        return select(*key).where(*tests)

    return interleaved(task_bins, wanted_bins(shape), stream, descending)


@lru_cache(1000)
def page_statement(shape: Shape, order: Order, bounds: tuple[Bound, ...], backward: bool) -> Statement:
    key, descending, by_age = _KEYS[order], backward != (order is Order.NEWEST), order.is_by_age
    priorities = at_priorities(shape.priorities)
    long = [and_(priorities, *(bound.admits(key) for bound in bounds))]
    if not by_age and (order is Order.DEADLINE or shape.priorities or "due_before" in shape.conditions):
        long = list(_by_priority(shape, order, bounds))
    short = [and_(priorities, *(bound.admits(key, seeks=order is Order.URGENCY) for bound in bounds))]
    parts: list[Condition] = [
        part.where & rest for part in ranges(shape, by_age) for rest in (long if part.is_long else short)
    ] or [false()]
    if shape.search.tests_each:
        if shape.binned:
            parts.append(and_(in_bins(shape), *(bound.admits(key, seeks=False) for bound in bounds)))
        # Tested after the merge, or each range would be read until it had a match. A filter keeps the order.
        streams = [select(*key, FoundKey(t.id).label("found_key")).where(part) for part in parts]
        rows = merged(streams, key, descending, _NO_LIMIT).subquery()
        matches = select(*(rows.c[c.name] for c in key)).where(
            shape.search.admits(rows.c.id, rows.c.found_key)
        )
        page = matches.limit(LIMIT).subquery()
    elif "assigned_to_id" in shape.conditions and shape.statuses <= OPEN and order is Order.URGENCY:
        # An inbox returns about every row that it reads.
        return Statement(merged([select(t.doc, *key).where(part) for part in parts], key, descending))
    else:
        streams = [select(*key).where(part) for part in parts]
        if shape.binned:
            streams.append(_from_bins(shape, order, bounds, descending))
        page = merged(streams, key, descending).subquery()
    doc = select(t.doc).where(t.id == page.c.id).scalar_subquery()
    return Statement(select(doc).select_from(page).order_by(*in_order(page.c, descending)))


@lru_cache(1000)
def count_statement(shape: Shape) -> Statement:
    """One row, of numbers to add up."""
    parts: list[Condition] = [part.where & at_priorities(shape.priorities) for part in ranges(shape)]
    if shape.binned:
        parts.append(in_bins(shape))
    counting = select(func.count()).select_from(tasks).where(shape.search.admits(t.id, FoundKey(t.id)))
    return Statement(select(literal_column("0"), *(counting.where(part).scalar_subquery() for part in parts)))
