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
    expect(tab.locator(".findings")).to_contain_text("new_model is better than old_model")
    tab.wait_for_load_state("networkidle")
    calls = gateway.calls()
    assert {call["status"] for call in calls if call["caller"]} == {200}
    assert [call["path"] for call in calls if call["method"] == "POST"] == ["/rocserve/columns", "/rocserve/report"]
    expect(tab.locator("#command")).to_contain_text(gateway.url + "report?")


def test_a_request_can_be_tried_in_the_docs_under_the_prefix(gateway, tab, expect):  # noqa: F811
    tab.goto(gateway.url + "docs")
    operation = tab.locator("#operations-evaluation-rocCurve")
    operation.locator(".opblock-summary-path").click()
    operation.get_by_role("button", name="Execute").click()
    expect(operation.locator(".request-url")).to_contain_text(gateway.url + "curves/roc")
    expect(operation.locator(".live-responses-table")).to_contain_text("0.8888888")
