from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.manual import PAGES, ROOT, anchors, links, page_id


def broken_links(page):
    for link in links(page.read_text("utf-8")):
        parts = urlsplit(link)
        if parts.scheme:
            continue
        target = page.parent / unquote(parts.path) if parts.path else page
        names_a_heading = parts.fragment and target.suffix == ".md"
        if not target.exists() or (names_a_heading and parts.fragment not in anchors(target.read_text("utf-8"))):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_relative_links_resolve(page):
    assert list(broken_links(page)) == []


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    listed = {(index.parent / link).resolve() for link in links(index.read_text("utf-8"))}
    assert [page for page in PAGES if page.name != "README.md" and page.resolve() not in listed] == []


def test_a_missing_file_or_heading_is_caught(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# `/curves/roc`, twice\n[a](#curvesroc-twice) [b](page.md#gone)\n\n| c |\n|-|\n| ![d](gone.png) |")
    assert list(broken_links(page)) == ["page.md#gone", "gone.png"]
