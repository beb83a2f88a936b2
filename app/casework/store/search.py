"""Full-text search over a task's name, description and subject id.

Text is split into words here, so both databases index the same ones and no query syntax reaches them.
The index finds a rare word's few tasks, which are then sorted. For a common word that would be most of the
table, so the list is read in order instead and each task's words are checked. A sample keeps the most common
words away from the index, which may read all their entries before it gives the first.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple
from zlib import crc32

from sqlalchemy import ColumnElement, and_, func, literal_column, select

from casework.checks import optional_text
from casework.errors import invalid
from casework.store.dialect import Connection, Database, Statement, among
from casework.store.dialect.reading import contains, found_by_index, index_query
from casework.store.tables.search import IS_SAMPLED, task_words, w
from casework.store.tables.tasks import t, tasks
from casework.tasks.model import Task

MAX_WORDS = 40
_WORD_LENGTH = 64  # what follows is ignored
_SAMPLE_SIZE = 2000
_COMMON = 16  # this many hits in the sample stand for about 8,000 tasks
MOST_FOUND = 3000  # where the two ways cost about the same

_WORD = re.compile(r"[^\W_]+")
_ACCENT = re.compile("[\u0300-\u036f]")


def words_of(text: str) -> list[str]:
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
    return [word[:_WORD_LENGTH] for word in _WORD.findall(plain)]


def _text(task: Task) -> str:
    return f"{task.name} {task.description or ''} {task.subject_id or ''}"


def words_row(task: Task) -> tuple[str, int, str]:
    return task.id, crc32(task.id.encode()), f" {' '.join(dict.fromkeys(words_of(_text(task))))} "


async def index(tx: Connection, saved: Iterable[Task], before: dict[str, Task | None]) -> None:
    """Index the tasks that are new or whose text changed."""
    rows = [
        words_row(task) for task in saved if (old := before.get(task.id)) is None or _text(old) != _text(task)
    ]
    await tx.put(task_words, rows)


class Search(NamedTuple):
    """How a search is run, which is all that its SQL depends on."""

    is_found: bool = False  # its tasks' ids are bound as `found`
    checked: int = 0  # otherwise, how many words are checked task by task

    def conditions(self) -> list[ColumnElement[bool]]:
        if self.checked:
            # A scalar subquery, which PostgreSQL cannot turn into a join that starts from the words.
            has_all = and_(*_tests(w.words, self.checked))
            return [select(has_all).where(w.task_id == t.id).correlate(tasks).scalar_subquery().is_(True)]
        return [among(t.id, "found")] if self.is_found else []


def _tests(words: ColumnElement[Any], count: int) -> list[ColumnElement[bool]]:
    return [contains(words, f"word_{place}") for place in range(count)]


def _params(terms: list[str]) -> dict[str, str]:
    return {f"word_{place}": term for place, term in enumerate(terms)}


@cache
def _sampling(count: int) -> Statement:
    sample = (
        select(w.words).where(IS_SAMPLED).order_by(w.lot).limit(literal_column(str(_SAMPLE_SIZE))).subquery()
    )
    tests = _tests(sample.c.words, count)
    return Statement(select(*(func.count().filter(test) for test in (and_(*tests), *tests))))


@cache
def _finding(checked: int) -> Statement:
    return Statement(found_by_index(task_words, *_tests(w.words, checked)))


async def plan(db: Database, text: str) -> tuple[Search, dict[str, Any]] | None:
    """None if nothing can match. The last word may be the start of a longer one."""
    optional_text("search", text, 500)
    words = words_of(text)
    if not words:
        return None if text.strip() else (Search(), {})
    if len(words) > MAX_WORDS:
        raise invalid("search", f"A search has at most {MAX_WORDS} words.")
    terms = [*(f" {word} " for word in dict.fromkeys(words[:-1])), f" {words[-1]}"]
    (hits,) = await db.fetch(_sampling(len(terms)), **_params(terms))
    if hits[0] < _COMMON:
        rare = [term for place, term in enumerate(terms, 1) if hits[place] < _COMMON] or terms
        common = [term for term in terms if term not in rare]
        whole = [term.strip() for term in rare if term.endswith(" ")]
        query = index_query(whole, words[-1] if terms[-1] in rare else None)
        rows = await db.fetch(_finding(len(common)), limit=MOST_FOUND + 1, **query, **_params(common))
        if len(rows) <= MOST_FOUND:
            return (Search(is_found=True), {"found": [row[0] for row in rows]}) if rows else None
    return Search(checked=len(terms)), _params(terms)
