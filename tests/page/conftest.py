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
    """Opens a URL, whose page lists its `uploads`. Any word in the console, or a request to elsewhere, fails the test.

    The browser logs each error response too, so a test that brings one about sets `may_fail` on the page.
    """
    contexts, faults = [], []

    def open_at(url, **options):
        contexts.append(browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options))
        page = contexts[-1].new_page()
        page.uploads, page.may_fail = [], False

        def on_console(said):
            if not (page.may_fail and said.text.startswith("Failed to load resource")):
                faults.append(said.text)

        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", on_console)
        page.on("request", lambda sent: sent.url.startswith((url, "blob:", "data:")) or faults.append(sent.url))
        page.on("request", lambda sent: sent.method == "POST" and page.uploads.append(sent.url))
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
