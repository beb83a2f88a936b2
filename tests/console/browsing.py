"""What the console's tests share."""

import os
import re
from pathlib import Path

import httpx

from harness import Client, Process
from harness.deployment import CASEWORK

ROOT = Path(__file__).parents[2]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-gpu"]
LAPTOP = {"width": 1366, "height": 800}
TABLET = {"width": 820, "height": 1100}


class Demo(Process):
    """`casework demo`, with its temporary files in `folder`."""

    def __init__(self, folder, **env):
        env = os.environ | {"TMPDIR": str(folder), "PYTHONUNBUFFERED": "1", **env}
        super().__init__([*CASEWORK, "demo", "--port", "0"], folder / "demo.log", env=env, cwd=folder)
        self.http = httpx.Client(trust_env=False, timeout=60)

    def is_ready(self):
        return re.search(r"intake \(system\)\n +\S+\n", self.log)

    def __enter__(self):
        self.start()
        self.url = re.search(r"http://127.0.0.1:\d+", self.log)[0]
        return self

    def __exit__(self, *_):
        self.http.close()
        self.stop()

    def client(self, user):
        """With the token that was printed."""
        return Client(self.http, self.url, re.search(rf"{user} \(\w+\)\n +(\S+)", self.log)[1], user)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def row(page, text):
    return page.get_by_role("row").filter(has_text=text)


def answer(page, press, **fields):
    """Fills in the open dialog by its labels, and presses a button."""
    dialog = page.get_by_role("dialog")
    for label, value in fields.items():
        field = dialog.get_by_label(label.replace("_", " "))
        is_menu = field.evaluate("field => field.tagName") == "SELECT"
        field.select_option(value) if is_menu else field.fill(value)
    button(dialog, press).click()


def add_queue(site, count):
    """Pending tasks in general-intake, named Task 0 and so on, oldest first."""
    system = site.system()
    for start in range(0, count, 100):
        numbers = range(start, min(start + 100, count))
        calls = (f't{n}: createTask(input: {{name: "Task {n}"}}) {{ error {{ code }} }}' for n in numbers)
        system.query(f"mutation {{ {' '.join(calls)} }}")
