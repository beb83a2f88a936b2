"""Runs Casework from a checkout, with nothing installed but Python.

    python3 dev.py demo             any `casework` command works here: serve, token, --help ...
    python3 dev.py test [ARGS]      the tests; ARGS go to pytest
    python3 dev.py check            ruff, mypy and the import rules
    python3 dev.py pin              rewrite constraints.txt with the newest versions allowed

The first run makes .venv and installs the versions pinned in constraints.txt into it.
"""

import hashlib
import os
import signal
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
CONSTRAINTS = ROOT / "constraints.txt"
CHECKS = [["ruff", "check", "."], ["ruff", "format", "--check", "."], ["mypy"], ["lint-imports"]]


def program(name, environment=VENV):
    return str(environment / ("Scripts" if os.name == "nt" else "bin") / name)


def pip(*args, environment=VENV):
    return [program("python", environment), "-m", "pip", "--disable-pip-version-check", *args]


def create(environment):
    try:
        venv.create(environment, with_pip=True, symlinks=os.name != "nt")
    except subprocess.CalledProcessError:
        sys.exit("This Python cannot make a virtual environment. On Debian: apt install python3-venv")


def install(target):
    """Installs `target` unless these very requirements are already in .venv."""
    wanted = hashlib.sha256(CONSTRAINTS.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = VENV / f"installed{target}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    # On stderr, so that `dev.py token` prints only the token.
    print("Installing into .venv; later runs skip this.", file=sys.stderr)
    create(VENV)
    command = pip("install", "--quiet", "--constraint", CONSTRAINTS.name, "--editable", target)
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The install failed: pip's reason is above.")
    stamp.write_text(wanted)


def pin():
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        create(scratch)
        subprocess.check_call(
            pip("install", "--quiet", "--editable", ".[test]", environment=scratch), cwd=ROOT
        )
        pins = subprocess.check_output(pip("freeze", "--exclude-editable", environment=scratch), text=True)
    CONSTRAINTS.write_text(f"# The versions that CI tests. To renew them: python3 dev.py pin\n{pins}")


def hand_over(name, args):
    """Becomes the program, so that signals and the exit status are its own."""
    if os.name == "nt":  # Windows has no exec; there Ctrl+C reaches the child by itself.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call([program(name), *args]))
    os.execv(program(name), [program(name), *args])


def main(args):
    if sys.version_info < (3, 11):  # noqa: UP036 - this file is what an older Python meets first
        sys.exit("Casework needs Python 3.11 or later.")
    if not args:
        print(__doc__)
    elif args[0] == "pin":
        pin()
    elif args[0] == "check":
        install(".[test]")
        failed = [name for name, *rest in CHECKS if subprocess.call([program(name), *rest], cwd=ROOT)]
        sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
    elif args[0] == "test":
        install(".[test]")
        os.chdir(ROOT)
        hand_over("pytest", args[1:])
    else:
        install(".")
        hand_over("casework", args)


if __name__ == "__main__":
    main(sys.argv[1:])
