"""Choosing between two ways to read part of a list, by counting no further than the choice needs.

A choice changes only the cost: the list's own statement finds its bins and approvals again.
"""

from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, Integer, Select, bindparam, false, func, literal_column, select

from casework.store.dialect import Database, Statement
from casework.store.dialect.reading import among_rows
from casework.store.ranges import wanted_bins
from casework.store.shapes import Order, Shape
from casework.store.tables.bins import b
from casework.store.tables.tasks import t
from casework.store.visibility import OWN_APPROVALS, Scope
from casework.tasks.model import FINISHED, Status

# Past each of these, so many tasks match that reading in order fills a page sooner.
MOST_BINS = 2000
MOST_APPROVALS = 2000
MOST_SORTED = 15_000  # tasks in those bins, for a search that tests each

_FINISHED = sorted(FINISHED)


def _at_most(name: str, query: Select[Any]) -> ColumnElement[bool]:
    most = bindparam(name, type_=Integer)
    rows = query.limit(most + literal_column("1")).subquery()
    return select(func.count()).select_from(rows).scalar_subquery() <= most


def _suits_bins(shape: Shape, status: Status) -> ColumnElement[bool] | None:
    is_filtered = shape.conditions or shape.priorities or shape.scope is Scope.OWN_QUEUES
    if not (is_filtered and shape.has_casework and status in shape.statuses):
        return None
    bins = select(b.id).where(wanted_bins(shape._replace(binned=frozenset({status}))))
    are_few = _at_most("most_bins", bins)
    if shape.search.tests_each:
        # In order, or PostgreSQL may make a bitmap of them all before it counts one.
        in_them = select(t.bin_id).where(among_rows(t.bin_id, bins)).order_by(t.bin_id)
        return are_few & _at_most("most_sorted", in_them)
    return are_few


@lru_cache(1000)
def _probe(shape: Shape) -> Statement | None:
    tests = [_suits_bins(shape, status) for status in _FINISHED]
    has_badges = shape.has_approvals and shape.scope is not Scope.EVERYTHING
    tests.append(_at_most("most_approvals", OWN_APPROVALS) if has_badges else None)
    if all(test is None for test in tests):
        return None
    return Statement(select(*(false() if test is None else test for test in tests)))


async def choose_ranges(
    db: Database, shape: Shape, order: Order, share: float, params: dict[str, Any]
) -> Shape:
    """`share` is that of all tasks which match the search."""
    if shape.is_narrow or (probe := _probe(shape)) is None:
        return shape
    # Only bins can turn a limit on the deadline into one on age.
    needs_bins = order.is_by_age and "due_before" in shape.conditions
    (row,) = await db.fetch(
        probe,
        most_bins=MOST_BINS * (10 if needs_bins else 1),
        most_approvals=MOST_APPROVALS,
        most_sorted=round(MOST_SORTED * max(1, 0.2 / share**0.5)),  # a rarer word is further to read to
        **params,
    )
    binned = frozenset(status for place, status in enumerate(_FINISHED) if row[place])
    return shape._replace(binned=binned, sees_few_approvals=bool(row[len(_FINISHED)]))
