"""dev.py and the rule that CI skips nothing. CI itself runs through dev.py, which tries the rest."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]


def test_without_arguments_it_explains_itself_and_needs_no_package(tmp_path):
    shutil.copy(ROOT / "dev.py", tmp_path)
    output = subprocess.check_output([sys.executable, "-I", "-S", tmp_path / "dev.py"], text=True)
    assert "python3 dev.py demo" in output
    assert not (tmp_path / ".venv").exists()


def test_every_dependency_is_pinned_to_a_version_that_it_allows():
    lines = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if not line.startswith("#")]
    assert all(re.fullmatch(r"[\w.-]+==[\w.]+", line) for line in lines), "only plain pins: no host or path"
    pins = {canonicalize_name(name): version for name, version in (line.split("==") for line in lines)}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for texts in (project["dependencies"], *project["optional-dependencies"].values()):
        for wanted in map(Requirement, texts):
            if wanted.name != project["name"]:
                pin = pins.get(canonicalize_name(wanted.name))
                assert pin and pin in wanted.specifier, f"{wanted}: run python3 dev.py pin"


@pytest.mark.parametrize(("ci", "status"), [("", 0), ("true", 1)])
def test_a_missing_server_is_a_skip_that_says_what_to_do_and_fails_ci(tmp_path, ci, status):
    test = tmp_path / "test_needs_servers.py"
    test.write_text("def test_it(postgres): pass")
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-ra", "-p", "conftest", test],
        env=os.environ | {"CI": ci, "PATH": str(tmp_path), "PYTHONPATH": str(ROOT / "tests")},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert "apt install redis-server" in result.stdout
    assert result.returncode == status
