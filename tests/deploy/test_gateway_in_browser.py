"""Chromium answers the gateway's challenge with the key as the user name, as a person does in the dialog."""

import pytest

from tests.deploy.gateway import KEY
from tests.page.conftest import browser, expect  # noqa: F401

pytestmark = pytest.mark.system("nginx and Chromium")


@pytest.fixture
def tab(browser):  # noqa: F811
    with browser.new_context(http_credentials={"username": KEY, "password": ""}) as context:
        yield context.new_page()


def test_the_page_evaluates_its_example_under_the_prefix(gateway, tab, expect):  # noqa: F811
    tab.goto(gateway.url.rstrip("/"))
    tab.locator("#example").click()
    expect(tab.locator(".verdict")).to_contain_text("Verdict: better")
    tab.wait_for_load_state("networkidle")
    calls = gateway.calls()
    # The page learns a file's columns and labels from refusals.
    failed = {(call["method"], call["status"]) for call in calls if call["caller"] and call["status"] != 200}
    assert failed <= {("POST", 422)}
    assert any((call["path"], call["status"]) == ("/rocserve/compare", 200) for call in calls)


def test_a_request_can_be_tried_in_the_docs_under_the_prefix(gateway, tab, expect):  # noqa: F811
    tab.goto(gateway.url + "docs")
    operation = tab.locator("#operations-evaluation-rocCurve")
    operation.locator(".opblock-summary-path").click()
    operation.get_by_role("button", name="Try it out").click()
    operation.get_by_role("button", name="Execute").click()
    expect(operation.locator(".request-url")).to_contain_text(gateway.url + "curves/roc")
    expect(operation.locator(".live-responses-table")).to_contain_text("0.8888888")
