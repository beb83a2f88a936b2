"""The migrations build what the models describe."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sqlalchemy import create_mock_engine

import casework_migrations
from casework.store.tables import metadata
from migrations.catalog import catalog


def test_they_equal_the_models(deploy):
    migrated, modelled = deploy(servers=0, migrated=False), deploy(servers=0, migrated=False)
    migrated.run("migrate", check=True)

    modelled.data_dir.mkdir()
    (modelled.data_dir / "casework.db").touch()
    engine = create_mock_engine(
        "postgresql+asyncpg://" if modelled.scaled else "sqlite://",
        lambda statement, *_: modelled.sql(str(statement.compile(dialect=engine.dialect))),
    )
    metadata.create_all(engine, checkfirst=False)

    assert "tasks_by_timer" in catalog(modelled)
    assert catalog(migrated) == catalog(modelled)


def test_they_import_nothing_from_the_product():
    versions = list((Path(casework_migrations.__file__).parent / "versions").glob("*.py"))
    assert len(versions) == len(casework_migrations.REVISIONS)
    for path in versions:
        assert not re.search(r"(from|import) casework", path.read_text("utf-8")), path.name


def test_several_may_start_at_once(deploy):
    site = deploy(servers=0, migrated=False)
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda _: site.run("migrate", check=True), range(3)))
    assert site.sql("SELECT version_num FROM alembic_version") == [(casework_migrations.REVISIONS[-1],)]


def test_one_that_fails_leaves_nothing(deploy):
    site = deploy(servers=0, migrated=False)
    site.data_dir.mkdir()
    (site.data_dir / "casework.db").touch()
    site.sql("CREATE TABLE webhooks (belongs_to_another_program TEXT)")
    before = catalog(site)
    (line,) = site.run("migrate").stderr.splitlines()
    assert "already exists" in line
    assert catalog(site) == before


def test_a_newer_format_is_refused(deploy):
    site = deploy(servers=0)
    site.run("migrate", check=True)
    site.sql("UPDATE alembic_version SET version_num = '9999'")
    for arguments in (["migrate"], ["serve", "--port", 0]):
        assert "needs a newer Casework" in site.run(*arguments).stderr
