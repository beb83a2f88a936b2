"""Most of a process's memory is its libraries, so each loads only those it uses."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("module", "unused"),
    [
        ("commands.worker", {"graphql", "httpx", "starlette", "uvicorn"}),
        ("commands.serve", {"casework.service", "graphql", "sqlalchemy", "uvicorn"}),
        ("serving", {"alembic", "arq", "httpx", "openpyxl", "redis"}),
    ],
)
def test_large_libraries_are_left_out(module, unused):
    program = f"import sys, casework_server.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert unused.intersection(loaded) == set()
