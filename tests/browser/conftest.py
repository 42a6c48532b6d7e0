import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.driving import AppServer, find_chromium, launch, watched_context

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("The browser tests need Chromium or Chrome on the PATH.")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="session")
def shared_app(tmp_path_factory):
    server = AppServer(tmp_path_factory.mktemp("shared") / "home").start()
    yield server
    server.stop()


@pytest.fixture
def app(browser, shared_app, monkeypatch):
    """The server that all tests share. Its workspace, which is also this test's, holds other tests' runs."""
    monkeypatch.setenv("MAPRO_HOME", str(shared_app.home))
    shutil.rmtree(shared_app.home / "new-run", ignore_errors=True)
    return shared_app


@pytest.fixture
def fresh_app(browser, tmp_path):
    """A cold server on this test's own empty workspace."""
    server = AppServer(tmp_path / "home").start()
    yield server
    server.stop()


@pytest.fixture
def page(browser):
    """A page at 1366 x 768. `page.context.new_page()` opens a second tab, watched in the same way."""
    faults = []
    context = watched_context(browser, faults)
    yield context.new_page()
    context.close()
    assert not faults
