"""A real browser, the built console, and a running demo."""

import json
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from console.browsing import LAPTOP, QUIET, ROOT, Demo

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def built():
    if not shutil.which("npm"):
        pytest.skip("Building the console needs Node.js: `apt install npm` or `brew install node`")
    subprocess.run([sys.executable, ROOT / "hatch_build.py"], check=True)


# Not for the session: Playwright holds the thread's event loop, which async tests need.
@pytest.fixture(scope="module")
def browser(built):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH: `apt install chromium`")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser):
    """`visit(url, token)` opens a page in a browser of its own, far from the policy's time zone.

    The test fails on an uncaught error, or on anything that the Content-Security-Policy had to stop.
    """
    contexts, faults = [], []

    def open_page(url, token=None, viewport=LAPTOP):
        contexts.append(browser.new_context(viewport=viewport, timezone_id="Asia/Tokyo"))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        if token:
            session = json.dumps(json.dumps({"token": token}))
            page.add_init_script(
                f"sessionStorage.length || sessionStorage.setItem('casework.session', {session})"
            )
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="module")
def demo(built, tmp_path_factory):
    with Demo(tmp_path_factory.mktemp("demo")) as running:
        yield running
