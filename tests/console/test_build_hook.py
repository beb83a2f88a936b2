import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from console.browsing import ROOT
from harness import Deployment

PAGE = {"Accept": "text/html"}
SOURCES = ("app", "frontend-queries", "migrations", "schema", "workers")
STATIC = "casework_server/static"


def copy_project(folder, *left_out):
    for name in SOURCES:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("node_modules", *left_out))
    for name in (".gitignore", "README.md", "hatch_build.py", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)


def build_without_node(folder, wanted=""):
    env = os.environ | {"PATH": "", "CASEWORK_BUILD_CONSOLE": wanted}
    argv = [sys.executable, "-m", "hatchling", "build", "-t", "wheel"]
    return subprocess.run(argv, cwd=folder, env=env, capture_output=True, text=True)


def wheel_in(folder):
    return zipfile.ZipFile(next(folder.glob("dist/*.whl")))


def test_the_wheel_carries_the_console_only_while_it_is_up_to_date(built, tmp_path):
    copy_project(tmp_path)
    assert build_without_node(tmp_path, "require").returncode == 0
    with wheel_in(tmp_path) as wheel:
        assert {f"{STATIC}/index.html", f"{STATIC}/graphiql.html"} <= set(wheel.namelist())

    (tmp_path / "frontend-queries" / "operations" / "more.graphql").write_text("query More { now }")
    refused = build_without_node(tmp_path, "require")
    assert refused.returncode != 0
    assert "Node.js" in refused.stderr


def test_without_node_the_server_still_works_and_says_how_to_get_the_console(tmp_path):
    copy_project(tmp_path, "static")
    result = build_without_node(tmp_path)
    assert result.returncode == 0, result.stderr
    with wheel_in(tmp_path) as wheel:
        wheel.extractall(tmp_path / "installed")

    with Deployment(env={"PYTHONPATH": tmp_path / "installed"}) as site:
        assert "install Node.js" in site.http.get(site.url).text
        assert "Strawberry GraphiQL" in site.http.get(f"{site.url}/graphql", headers=PAGE).text
        assert site.worker().create()["status"] == "PENDING"


@pytest.mark.only("sqlite")
@pytest.mark.parametrize("path", ["/", "/tasks/any", "/graphql"])
def test_pages_allow_nothing_from_another_host(built, site, path):
    policy = site.http.get(site.url + path, headers=PAGE).headers["Content-Security-Policy"]
    rules = dict(rule.split(" ", 1) for rule in policy.split("; "))
    assert (rules["default-src"], rules["frame-ancestors"]) == ("'none'", "'none'")
    assert (rules["script-src"], rules["connect-src"]) == ("'self'", "'self'")
