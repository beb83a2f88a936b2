"""Fixtures for tests of the running product. Each one runs its test on SQLite, then on PostgreSQL.

    site           a sandbox with the built-in policy, shared by the module. Prefer it: a server takes over a
                   second to start. Its clock begins at `harness.START` and only moves on (`site.advance`),
                   so count from `site.now`, and name things with `harness.unique`
    deploy         `deploy(policy=..., workers=1, ...)` starts a `harness.Deployment` for this test alone
    deploy_module  the same, for a module-scoped fixture

`@pytest.mark.only("sqlite")` or `only("postgres")` keeps a test to one database; `-k sqlite` does so for a
run. `postgres` is the one shared server: a test that stops it must start its own `harness.Postgres`.
A failed test shows its deployments' logs. With CI=true, a skip fails the run.
"""

import contextlib
import os

import pytest

from harness import START, Deployment, Postgres, Unavailable
from harness.services import find_redis

_running = []


@pytest.fixture(scope="session")
def postgres():
    try:
        find_redis()
        server = Postgres()
    except Unavailable as missing:
        pytest.skip(str(missing))
    with server:
        yield server


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def database(request):
    return request.param


def _deployments(request, database):
    postgres = request.getfixturevalue("postgres") if database == "postgres" else None
    with contextlib.ExitStack() as stack:

        def deploy(**options):
            deployment = stack.enter_context(Deployment(postgres, **options))
            _running.append(deployment)
            stack.callback(_running.remove, deployment)
            return deployment

        yield deploy


@pytest.fixture
def deploy(request, database):
    yield from _deployments(request, database)


@pytest.fixture(scope="module")
def deploy_module(request, database):
    yield from _deployments(request, database)


@pytest.fixture(scope="module")
def site(deploy_module):
    return deploy_module(clock=START)


def pytest_configure(config):
    config.addinivalue_line("markers", "only(database): run on 'sqlite' or 'postgres' alone")


def pytest_collection_modifyitems(items):
    def wanted(item):
        only = item.get_closest_marker("only")
        return only is None or item.callspec.params["database"] == only.args[0]

    items[:] = filter(wanted, items)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.failed:
        report.sections += [("Deployment logs", deployment.logs()) for deployment in _running]
    return report


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") == "true" and reporter.stats.get("skipped"):
        reporter.write_line("\nIn CI every test must run, and some were skipped.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
