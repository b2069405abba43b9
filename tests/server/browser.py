"""The system's Chromium, for the page's tests and its screenshot."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.processes import PATIENCE_SECONDS

CHROMIUM = shutil.which("chromium")
FLAGS = [  # so that it calls nobody by itself
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
]


@contextmanager
def chromium():
    expect.set_options(timeout=1000 * PATIENCE_SECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


def settle(page):
    """Wait until the page has nothing more to compute."""
    expect(page.locator("#activity")).to_be_hidden()
