"""Renews docs/images by running the manual's own commands: `python -m tests.docs.redraw`."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.docs.manual import IMAGES, PAGES
from tests.docs.test_examples import drawn_and_shown, run_page
from tests.server import running_server

if __name__ == "__main__":
    with running_server() as server:
        for page in PAGES:
            text = page.read_text("utf-8")
            if drawn_and_shown(text):
                with TemporaryDirectory() as scratch:
                    folder = run_page(text, server.url, Path(scratch))
                    for name in drawn_and_shown(text):
                        print(shutil.copy(folder / name, IMAGES))
