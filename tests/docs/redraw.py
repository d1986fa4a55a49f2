"""Renews docs/images by running the manual's own commands: `python -m tests.docs.redraw`."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.docs.manual import IMAGES, PAGES, drawn_and_shown
from tests.docs.test_examples import run_page
from tests.docs.test_sessions import make_examples, run_python
from tests.server import running_server

if __name__ == "__main__":
    with running_server() as server, TemporaryDirectory() as scratch:
        examples = make_examples(Path(scratch))
        for page in PAGES:
            by_curl, by_python = drawn_and_shown(text := page.read_text("utf-8"))
            drawn = [examples / name for name in by_python]
            if by_python:
                run_python(page, examples)
            if by_curl:
                folder = run_page(text, server.url, Path(scratch, page.stem))
                drawn += [folder / name for name in by_curl]
            for image in drawn:
                print(shutil.copy(image, IMAGES))
