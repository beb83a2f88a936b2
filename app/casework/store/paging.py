"""Keyset paging."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Select, literal_column

from casework.errors import invalid
from casework.store.dialect.reading import LIMIT, Merge, in_order

DEFAULT_PAGE = 50
MAX_PAGE = 500


def page_size(field: str, size: int | None) -> int:
    if size is not None and not 0 <= size <= MAX_PAGE:
        raise invalid(field, f"{field} must be from 0 to {MAX_PAGE}.")
    return DEFAULT_PAGE if size is None else size


def merged(
    streams: Sequence[Select[Any]], key: Sequence[ColumnElement[Any]], descending: bool, limit: Any = LIMIT
) -> Any:
    """The first `limit` rows of several queries that each read one index range in `key` order.

    Each query must select the key. Neither database turns an OR or IN into such a merge by itself:
    it would sort every match.
    """
    ordered = [
        stream.order_by(*in_order((stream.selected_columns[c.name] for c in key), descending)).limit(limit)
        for stream in streams
    ]
    if len(ordered) == 1:
        return ordered[0]
    names: list[ColumnElement[Any]] = [literal_column(column.name) for column in key]
    return Merge(*ordered).order_by(*in_order(names, descending)).limit(limit)
