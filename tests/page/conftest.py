import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on PATH"
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_page(browser):
    """Opens a URL. A script's error, a breach of the security policy or a request to anywhere else fails the test."""
    contexts, faults = [], []

    def open_at(url, **options):
        contexts.append(browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        # The browser also logs each refusal, and the page asks for some of those on purpose.
        page.on("console", lambda said: said.text.startswith("Failed to load resource") or faults.append(said.text))
        page.on("request", lambda sent: sent.url.startswith((url, "blob:")) or faults.append(sent.url))
        page.goto(url)
        return page

    yield open_at
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(open_page, server):
    return open_page(f"{server.url}/")


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    return expect
