"""The report as a page: self-contained, bounded in size, and with a caller's text as text."""

import re
import subprocess
import sys
from base64 import b64decode
from html.parser import HTMLParser
from xml.etree import ElementTree

import httpx
import numpy as np
import polars as pl

import rocserve
from tests.answers import class_rows, saved
from tests.endpoints.report.rows import DAY, START, drawn, probabilities

RANDOM, LABELS, OTHERS = drawn()
SCORES = probabilities(RANDOM, LABELS)


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data

    def values(self, *names):
        return [value for name, value in self.attributes if name in names]


def page_of(**fields):
    return saved(rocserve.report(**fields), "html").decode()


def test_it_loads_nothing_and_a_callers_text_stays_text():
    nasty = ['"><script>x</script>', "</style><b>{{7*7}}", "' onload='x\x1b\u202e"]
    models = [{"name": nasty[0], "scores": probabilities(RANDOM, LABELS, 0.5)}, {"name": nasty[1], "scores": SCORES}]
    markup = page_of(
        labels=np.where(LABELS, nasty[2], "no"),
        positive_label=nasty[2],
        models=models,
        segments={nasty[0]: np.where(OTHERS["day"] > 3, nasty[1], nasty[2])},
        times=START + DAY * OTHERS["day"],
    )
    page = Page(markup)
    assert page.tags.isdisjoint({"script", "b"})
    assert not page.values("onload")
    assert not re.search("[\x1b\u202e]|url\\(|@import", markup)
    assert f"{nasty[1]} is better than {nasty[0]}" in page.text
    links = page.values("href", "src", "srcset")
    assert {link[1:] for link in links if not link.startswith("data:")} <= set(page.values("id"))
    pictures = [b64decode(link.partition(",")[2]) for link in links if link.startswith("data:image/svg")]
    assert len(pictures) == 7
    assert not any(node.tag.endswith("script") for each in pictures for node in ElementTree.fromstring(each).iter())


def test_it_stays_under_two_megabytes():
    random, labels, _ = drawn(40_000)
    models = [{"name": f"{at}{'<&>' * 60}", "scores": probabilities(random, labels, 0.3)} for at in range(12)]
    many = {"segments": {"shop": random.integers(200, size=40_000)}, "max_points": 40_000, "bins": 1000}
    hours = {"times": START + random.integers(1500, size=40_000) * 3600, "period": "hour"}
    assert len(page_of(labels=labels, models=models, baseline=models[0]["name"], **many, **hours).encode()) < 2_000_000
    assert len(page_of(**class_rows(0, 2000, classes=60)).encode()) < 2_000_000


def test_a_page_without_curves_still_has_its_findings():
    assert "Every row is" in Page(page_of(labels=[1, 1], scores=[0.2, 0.9])).text
    assert "recall (sensitivity)" in Page(page_of(labels=LABELS, predictions=SCORES > 0.5)).text
    assert "ranks better" in Page(page_of(labels=LABELS, scores=9 * SCORES, max_points=0)).text


def test_the_points_that_were_asked_for_are_shown():
    assert "FPR at most 1%" in Page(page_of(labels=LABELS, scores=SCORES, at_fpr=[0.01], max_points=0)).text


def test_the_command_writes_the_page_that_the_server_sends(server, tmp_path):
    pl.DataFrame({"label": LABELS, "score": SCORES}).write_csv(rows := tmp_path / "rows.csv")
    command = [sys.executable, "-m", "rocserve", "report", rows, "targets=auc:0.99", "--output", tmp_path / "a.html"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 3, done.stderr
    assert "1. The target of 0.99 for ROC AUC is missed." in done.stdout
    headers, files = {"Accept": "text/html"}, {"rows": (rows.name, rows.read_bytes())}
    sent = httpx.post(f"{server.url}/report?targets=auc:0.99", files=files, headers=headers, timeout=120)
    assert sent.content == (tmp_path / "a.html").read_bytes()
    assert "default-src 'none'" in sent.headers["content-security-policy"]


def test_an_outage_is_marked_as_bad():
    days = np.repeat([*range(10), 14], 100)
    markup = page_of(
        labels=LABELS[: days.size], scores=SCORES[: days.size], times=START + DAY * days, as_of=START + DAY * 20
    )
    assert '<li class="bad">Data for the model has stopped coming.' in markup
