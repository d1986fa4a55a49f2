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

from tests.docs.manual import DOCUMENTED_URL, IMAGES, PAGES, ROOT, examples, links, mismatches

pytestmark = pytest.mark.system("bash and curl")


def run_page(text, url, scratch):
    folder = shutil.copytree(ROOT / "docs/examples", scratch / "examples")
    # curl exits with 0 on a refusal, even one saved as `roc.png`, so have it report each status.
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


def drawn_and_shown(text):
    """The names of the pictures that a page both shows and has a command for."""
    scripts = "".join(example.script for example in examples(text))
    return [name for link in links(text) if f"-o {(name := Path(link).name)}" in scripts and name.endswith(".png")]


def look_alike(*files):
    """Allows for a few digits, and for how a platform smooths its edges."""
    first, second = (np.asarray(Image.open(file).convert("L"), int) for file in files)
    return first.shape == second.shape and np.mean(abs(first - second) > 64) < 0.002


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page.read_text("utf-8"))], ids=lambda p: p.name)
def test_a_page_runs_as_written(page, server, tmp_path):
    text = page.read_text("utf-8")
    folder = run_page(text, server.url, tmp_path)
    for name in drawn_and_shown(text):
        assert look_alike(folder / name, IMAGES / name), f"{name} is stale: run `python -m tests.docs.redraw`"


def test_every_image_comes_from_a_command_in_the_manual():
    drawn = {name for page in PAGES for name in drawn_and_shown(page.read_text("utf-8"))}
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
