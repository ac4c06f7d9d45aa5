"""The workbench as a user starts it, and a browser on it."""

import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.needs import missing

PATIENCE_MILLISECONDS = 40_000


@pytest.fixture
def start_workbench(server, database):
    """start_workbench(user=None, *options, **popen) runs the command, and returns its page's address."""
    processes = []

    def start_workbench(user=None, options=("--no-browser",), **popen):
        dsn = server.dsn(database, user) if user else server.dsn(database)
        command = [sys.executable, "-m", "mppostgres_install", "workbench", dsn, *options]
        processes.append(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **popen)
        )
        return processes[-1].stdout.readline().split()[-1]

    yield start_workbench
    for process in processes:
        process.terminate()
        _, errors = process.communicate(timeout=30)
        assert (process.returncode, errors) == (0, "")


@pytest.fixture
def open_page(start_workbench):
    """open_page(user=None) gives a page, which must raise no script error and load nothing from elsewhere."""
    chromium = shutil.which("chromium") or missing("Chromium is not installed")
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    faults = []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:

        def open_page(user=None):
            address = start_workbench(user)
            page = browser.new_page(viewport={"width": 1280, "height": 1100})
            page.set_default_timeout(PATIENCE_MILLISECONDS)
            page.on("pageerror", faults.append)
            page.on("console", lambda message: message.type == "error" and faults.append(message.text))
            page.on(
                "request", lambda sent: sent.url.startswith((address, "blob:")) or faults.append(sent.url)
            )
            page.goto(address)
            return page

        yield open_page
    assert faults == []
