"""Choosing between two ways to read part of a list, by counting no further than the choice needs.

A choice changes only the cost: the list's own statement finds its bins and approvals again.
"""

from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, Integer, Select, bindparam, false, func, literal_column, select

from casework.store.dialect import Database, Statement
from casework.store.dialect.reading import among_rows
from casework.store.ranges import Shape, wanted_bins
from casework.store.tables.bins import b
from casework.store.tables.tasks import t
from casework.store.visibility import OWN_APPROVALS, Scope
from casework.tasks.model import FINISHED

# Past each of these, so many tasks match that reading in order fills a page sooner.
MOST = {
    "most_bins": 2000,
    "most_checked": 20_000,  # tasks in those bins, when a search must check each one's words
    "most_approvals": 2000,
}


def _at_most(name: str, query: Select[Any]) -> ColumnElement[bool]:
    most = bindparam(name, type_=Integer)
    rows = query.limit(most + literal_column("1")).subquery()
    return select(func.count()).select_from(rows).scalar_subquery() <= most


@lru_cache(1000)
def _probe(shape: Shape) -> Statement | None:
    uses_bins = sees_few_approvals = None
    is_filtered = shape.conditions or shape.priorities or shape.scope is Scope.OWN_QUEUES
    if is_filtered and shape.has_casework and shape.statuses & FINISHED:
        bins = select(b.id).where(wanted_bins(shape))
        uses_bins = _at_most("most_bins", bins)
        if shape.search.checked:
            uses_bins &= _at_most("most_checked", select(t.bin_id).where(among_rows(t.bin_id, bins)))
    if shape.has_approvals and shape.scope is not Scope.EVERYTHING:
        sees_few_approvals = _at_most("most_approvals", OWN_APPROVALS)
    if uses_bins is None and sees_few_approvals is None:
        return None
    return Statement(select(*(false() if test is None else test for test in (uses_bins, sees_few_approvals))))


async def choose_ranges(db: Database, shape: Shape, params: dict[str, Any]) -> Shape:
    if shape.is_narrow or (probe := _probe(shape)) is None:
        return shape
    (row,) = await db.fetch(probe, **params, **MOST)
    return shape._replace(uses_bins=bool(row[0]), sees_few_approvals=bool(row[1]))
