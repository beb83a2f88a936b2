"""Installed outside the checkout, with only its declared dependencies, it runs. Needs a package index."""

import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from harness import START, Deployment

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.timeout(900)


def run(*argv, cwd=None):
    result = subprocess.run(argv, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The checkout as it is now, uncommitted work included, in a repository of its own."""
    folder = tmp_path_factory.mktemp("source") / "casework"
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".git", ".venv", "node_modules", ".*cache"))
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run(
        "git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", "Test", cwd=folder
    )
    run("git", "clean", "-dfx", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, with_pip=True)
    return folder / ("Scripts" if sys.platform == "win32" else "bin")


@pytest.fixture(scope="module", params=["wheel", "git"])
def casework(request, repository, programs):
    if request.param == "wheel":
        # This builds the wheel from the source archive, so both are tried.
        run(sys.executable, "-m", "build", "--outdir", repository.parent, repository)
        (target,) = repository.parent.glob("*.whl")
    else:
        target = f"git+{repository.as_uri()}"
    run(programs / "pip", "install", "--constraint", ROOT / "constraints.txt", target)
    yield [programs / "casework"]
    run(programs / "pip", "uninstall", "--yes", "casework")


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_an_installed_copy_migrates_serves_and_fires_timers(request, casework, kind):
    postgres = request.getfixturevalue("postgres") if kind == "postgres" else None
    with Deployment(postgres, command=casework, servers=0, migrated=False) as site:
        site.run("migrate", check=True)
        site.add_server()
        if postgres:
            site.add_worker()
        site.set_clock(START)
        site.system().publish("intake.application.submitted", "application-1", {"programs": ["snap"]})
        site.advance(days=20)
        assert site.worker().tasks("status queue { name }") == [
            {"status": "ESCALATED", "queue": {"name": "snap-intake"}}
        ]
        assert (
            "graphiql" in site.http.get(f"{site.url}/graphql", headers={"Accept": "text/html"}).text.lower()
        )
        assert ("<script" in site.http.get(site.url).text) == bool(shutil.which("npm")), "the console"
        assert all(worker.running for worker in site.workers)
