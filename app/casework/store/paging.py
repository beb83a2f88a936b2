"""Keyset paging."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Integer, Select, bindparam, select, union_all

from casework.errors import invalid
from casework.store.dialect import Statement

DEFAULT_PAGE = 50
MAX_PAGE = 500


def page_size(field: str, size: int | None) -> int:
    if size is not None and not 0 <= size <= MAX_PAGE:
        raise invalid(field, f"{field} must be from 0 to {MAX_PAGE}.")
    return DEFAULT_PAGE if size is None else size


def merged(streams: Sequence[Select[Any]], key: Sequence[ColumnElement[Any]], descending: bool) -> Statement:
    """The first `limit` rows of several queries that each read one index range in `key` order.

    Neither database turns an OR or IN into such a merge by itself: it would sort every match.
    """

    def first(query: Select[Any], columns: Sequence[ColumnElement[Any]]) -> Select[Any]:
        order = [column.desc() if descending else column for column in columns]
        return query.order_by(*order).limit(bindparam("limit", type_=Integer))

    if len(streams) == 1:
        return Statement(first(streams[0], key))
    names = [f"key_{place}" for place in range(len(key))]
    labelled = [column.label(name) for column, name in zip(key, names, strict=True)]
    rows = union_all(
        *(select(first(stream.add_columns(*labelled), key).subquery()) for stream in streams)
    ).subquery()
    wanted = [column for column in rows.c if column.name not in names]
    return Statement(first(select(*wanted), [rows.c[name] for name in names]))
