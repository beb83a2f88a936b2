"""Full-text search over a task's name, description and subject id.

Text is split into words here, so both databases index the same ones and no query syntax reaches them.
The index finds a rare word's few tasks, which are then sorted. With more, looking at each costs too much, so
the list is read in order and sieved through what the index found. For a common word the index would give most
of the table, so each task's words are checked instead. A sample tells a common word from the rest.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache
from time import monotonic
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary
from zlib import crc32

from sqlalchemy import ColumnElement, and_, func, select, true

from casework.checks import optional_text
from casework.errors import invalid
from casework.store.dialect import Connection, Database, Statement
from casework.store.dialect.full_text import found_by_index, index_query, sieve
from casework.store.dialect.reading import contains
from casework.store.tables.search import IS_SAMPLED, task_words, w
from casework.tasks.model import Task

MAX_WORDS = 40
_WORD_LENGTH = 64  # what follows is ignored
_SAMPLE = Statement(select(func.substr(w.words, 1, 1000)).where(IS_SAMPLED).order_by(w.lot).limit(2000))
_SAMPLE_SECONDS = 600
_samples: WeakKeyDictionary[Database, tuple[float, list[str]]] = WeakKeyDictionary()
_COMMON = 16  # this many hits in the sample stand for about 8,000 tasks
# Past each of these, the next way costs less.
MOST_FOUND = 2500
MOST_SIEVED = 12_000

_WORD = re.compile(r"[^\W_]+")
_ACCENT = re.compile("[\u0300-\u036f]")


def words_of(text: str) -> list[str]:
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
    return [word[:_WORD_LENGTH] for word in _WORD.findall(plain)]


def _text(task: Task) -> str:
    return f"{task.name} {task.description or ''} {task.subject_id or ''}"


def words_row(task: Task) -> tuple[str, int, str]:
    return task.id, crc32(task.id.encode()), f" {' '.join(dict.fromkeys(words_of(_text(task))))} "


async def index(tx: Connection, tasks: Iterable[Task], before: dict[str, Task | None]) -> None:
    """Index the tasks that are new or whose text changed."""
    rows = [
        words_row(task) for task in tasks if (old := before.get(task.id)) is None or _text(old) != _text(task)
    ]
    await tx.put(task_words, rows)


class Search(NamedTuple):
    """How a search is run, which is all that its SQL depends on."""

    is_found: bool = False  # the index's tasks, bound as `found`, are looked up
    checked: int = 0  # how many words are checked task by task
    is_sieved: bool = False  # tasks read in order are tested against `found`

    @property
    def tests_each(self) -> bool:
        return self.is_sieved or self.checked > 0

    def admits(self, task_id: ColumnElement[str], found_key: ColumnElement[Any]) -> ColumnElement[bool]:
        tests = [sieve(found_key, "found")] if self.is_sieved else []
        if self.checked:
            # A scalar subquery, which PostgreSQL cannot turn into a join that starts from the words.
            has_all = select(and_(*_tests(self.checked))).where(w.task_id == task_id)
            tests.append(has_all.correlate_except(task_words).scalar_subquery().is_(True))
        return and_(true(), *tests)


class Plan(NamedTuple):
    search: Search = Search()
    params: Mapping[str, Any] = {}
    share: float = 1  # roughly, of all tasks, those that match


def _tests(count: int) -> list[ColumnElement[bool]]:
    return [contains(w.words, f"word_{place}") for place in range(count)]


def _params(terms: list[str]) -> dict[str, str]:
    return {f"word_{place}": term for place, term in enumerate(terms)}


@cache
def _finding(checked: int) -> Statement:
    return Statement(found_by_index(task_words, *_tests(checked)))


async def _sample(db: Database) -> list[str]:
    """Kept for a while: an old one can make a search slower, but never wrong."""
    renew_at, sample = _samples.get(db, (0, []))
    if monotonic() >= renew_at:
        sample = [row[0] for row in await db.fetch(_SAMPLE)]
        _samples[db] = monotonic() + _SAMPLE_SECONDS, sample
    return sample


def _hits(sample: list[str], terms: list[str]) -> int:
    for term in terms:
        sample = [words for words in sample if term in words]
    return len(sample)


async def plan(db: Database, text: str, among_few: bool = False, reads_all: bool = False) -> Plan | None:
    """None if nothing can match. The last word may be the start of a longer one.

    `among_few` is for a list that is short without the search, and `reads_all` for a count.
    """
    optional_text("search", text, 500)
    words = words_of(text)
    if not words:
        return None if text.strip() else Plan()
    if len(words) > MAX_WORDS:
        raise invalid("search", f"A search has at most {MAX_WORDS} words.")
    whole, prefix = list(dict.fromkeys(words[:-1])), words[-1]
    terms = [*(f" {word} " for word in whole), f" {prefix}"]
    if among_few:
        return Plan(Search(checked=len(terms)), _params(terms))
    sample = await _sample(db)
    with_whole, with_all, with_prefix = (_hits(sample, some) for some in (terms[:-1], terms, terms[-1:]))
    share = (with_all + 1) / (len(sample) + 1)
    if with_all < _COMMON:
        # Beside rare words, a common prefix costs less to check than to look up.
        checked = terms[-1:] if whole and with_whole < _COMMON <= with_prefix else []
        params = index_query(whole, prefix, needs_prefix=not checked) | _params(checked)
        rows = await db.fetch(_finding(len(checked)), limit=MOST_SIEVED + 1, **params)
        if not rows:
            return None
        if len(rows) <= MOST_SIEVED:
            is_found = len(rows) <= MOST_FOUND or reads_all
            found = {"found": [row[0] for row in rows]}
            return Plan(Search(is_found, len(checked), not is_found), found | _params(checked), share)
    return Plan(Search(checked=len(terms)), _params(terms), share)
