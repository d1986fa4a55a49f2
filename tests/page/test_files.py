import re

import httpx


def test_the_page_and_all_that_it_names_are_served_under_a_strict_policy(server):
    page = httpx.get(f"{server.url}/")
    policy = page.headers["content-security-policy"]
    assert policy.startswith("default-src 'none';")
    assert not re.search(r"unsafe|\*|https?:", policy)
    assert "script-src 'self';" in policy
    addresses = re.findall(r'(?:src|href)="([^"]+)"', page.text)
    assert "static/page.js" in addresses
    assert {httpx.get(f"{server.url}/{address}").status_code for address in addresses} == {200}


def test_nothing_else_in_the_package_is_served(server):
    for path in ["/static/", "/static/index.html", "/static/%2e%2e/page.py"]:
        assert httpx.get(server.url + path).status_code == 404
