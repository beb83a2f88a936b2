"""The words of each task, apart from its row so that actions never rewrite them.

The migrations put each database's own full-text index on this table. SQLite's knows a task by its row number
in `tasks`. No task is ever deleted, so those have no gaps, and a VACUUM or a dump gives each its own again.
"""

from sqlalchemy import BigInteger, Column, Table, Text, literal_column

from casework.store.tables.columns import Code, metadata
from casework.store.tables.tasks import partial_index

task_words = Table(
    "task_words",
    metadata,
    Column("task_id", Code, primary_key=True),
    Column("lot", BigInteger, nullable=False),  # 32 bits of a hash of the id
    Column("words", Text, nullable=False),  # with a space before and after each
    sqlite_with_rowid=False,
)
w = task_words.c

IS_SAMPLED = w.lot < literal_column(str(2**32 // 512))
partial_index("task_words_sample", w.lot, where=IS_SAMPLED)
