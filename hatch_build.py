"""Builds the console into app/casework_server/static/, for wheels and editable installs.

`python hatch_build.py` does the same by hand. Without Node.js the install goes on with no console,
unless CASEWORK_BUILD_CONSOLE=require.
"""

import hashlib
import os
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

STATIC = "app/casework_server/static"


class NoConsole(Exception):
    """The console could not be built. The message says why."""


def build_console(root: Path) -> None:
    """Does nothing if the built files are up to date."""
    source, stamp = root / "frontend-queries", root / STATIC / ".sources"
    inputs = [*source.glob("*"), *source.glob("console/**/*"), *source.glob("operations/*")]
    digest = _digest([*inputs, root / "schema" / "schema.graphql"])
    if _holds(stamp, digest):
        return
    npm = shutil.which("npm")
    if npm is None:
        raise NoConsole("npm is not on PATH. Building the console needs Node.js 20.19 or later.")
    installed, lock = source / "node_modules" / ".lock", _digest([source / "package-lock.json"])
    try:
        if not _holds(installed, lock):
            install = [npm, "ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]
            subprocess.run(install, cwd=source, check=True)
            installed.write_text(lock)
        subprocess.run([npm, "run", "build"], cwd=source, check=True)
    except subprocess.CalledProcessError as error:
        raise NoConsole(f"`npm {' '.join(error.cmd[1:])}` failed; its output is above.") from None
    stamp.write_text(digest)


def _digest(paths: Iterable[Path]) -> str:
    files = sorted(path for path in paths if path.is_file())
    return hashlib.sha256(b"\0".join(path.name.encode() + path.read_bytes() for path in files)).hexdigest()


def _holds(stamp: Path, digest: str) -> bool:
    return stamp.exists() and stamp.read_text() == digest


class ConsoleHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        try:
            build_console(Path(self.root))
        except NoConsole as reason:
            if os.environ.get("CASEWORK_BUILD_CONSOLE") == "require":
                raise
            self.app.display_warning(f"Installing without the console: {reason}")
        else:
            build_data["artifacts"].append(f"/{STATIC}/")  # git ignores it, so hatchling would too


if __name__ == "__main__":
    try:
        build_console(Path(__file__).parent)
    except NoConsole as reason:
        raise SystemExit(str(reason)) from None
