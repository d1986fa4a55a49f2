"""Every example in the manual that calls the service is run, in page order, as a reader would run it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.docs.manual import DOCUMENTED_URL, IMAGES, PAGES, ROOT, drawn_and_shown, examples, mismatches, page_id

pytestmark = pytest.mark.system("bash and curl")


def run_page(text, url, scratch):
    folder = shutil.copytree(ROOT / "docs/examples", scratch / "examples")
    # curl exits with 0 on an error response, even one saved as `roc.png`, so have it report each status.
    (scratch / ".curlrc").write_text('write-out = "%{stderr}[status %{http_code}]"\n')
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for example in examples(text):
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", example.script.replace(DOCUMENTED_URL, url)],
            cwd=folder,
            env={**os.environ, "PATH": path, "CURL_HOME": str(scratch)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )
        story = f"The example on line {example.line}:\n{example.script}\n{done.stdout[:3000]}\n{done.stderr[-2000:]}"
        assert done.returncode == 0, story
        if example.shown is None:
            assert not re.search(r"\[status [45]", done.stderr), story
        else:
            assert mismatches(example.shown, done.stdout) == [], story
    return folder


def check_images(folder, names):
    """Compares new plots with the manual's, allowing for a few digits and for how a platform smooths edges."""
    for name in names:
        new, old = (np.asarray(Image.open(place / name).convert("L"), int) for place in (folder, IMAGES))
        looks_alike = new.shape == old.shape and np.mean(abs(new - old) > 64) < 0.002
        assert looks_alike, f"{name} is stale: run `python -m tests.docs.redraw`"


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page.read_text("utf-8"))], ids=page_id)
def test_a_page_runs_as_written(page, server, tmp_path):
    text = page.read_text("utf-8")
    by_curl, _ = drawn_and_shown(text)
    check_images(run_page(text, server.url, tmp_path), by_curl)


def test_every_image_comes_from_a_command_in_the_manual():
    drawn = {name for page in PAGES for names in drawn_and_shown(page.read_text("utf-8")) for name in names}
    assert drawn == {image.name for image in IMAGES.iterdir()}


@pytest.mark.parametrize(
    "text",
    [
        f"```sh\ncurl -s {DOCUMENTED_URL}/nowhere -o roc.png\n```",
        f"```sh\nfalse | curl -s {DOCUMENTED_URL}/health/live\n```",
        f'```sh\ncurl -s {DOCUMENTED_URL}/openapi.json\n```\n\n```json\n{{"openapi": "2.0"}}\n```',
    ],
    ids=["refused", "failing command", "other output"],
)
def test_a_wrong_example_is_caught(text, server, tmp_path):
    with pytest.raises(AssertionError, match="The example on line 1"):
        run_page(text, server.url, tmp_path)
