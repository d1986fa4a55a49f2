"""Each page's `pycon` and `console` blocks are run in order, beside the example data, and print what they show.

In what is shown, `...` stands for anything.
"""

import doctest
import os
import re
import runpy
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest

from tests.docs.manual import DOCUMENTED_URL, PAGES, ROOT, drawn_and_shown, fenced, page_id
from tests.docs.test_examples import check_images


def pages_with(language):
    pages = [page for page in PAGES if fenced(page.read_text("utf-8"), language)]
    return pytest.mark.parametrize("page", pages, ids=page_id)


def make_examples(scratch):
    folder = shutil.copytree(ROOT / "docs/examples", scratch / "examples")
    with chdir(folder):
        runpy.run_path("make_data.py")
    return folder


def run_python(page, folder):
    """The number of failed examples. A script that the prose names with its arguments is run first."""
    text = page.read_text("utf-8")
    for command in re.findall(r"`python (make_\w+\.py [^`]+)`", text):
        subprocess.run([sys.executable, *command.split()], cwd=folder, check=True, capture_output=True)
    test = doctest.DocTestParser().get_doctest("\n".join(fenced(text, "pycon")), {}, page.name, None, 0)
    with chdir(folder):
        return doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test).failed


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    return make_examples(tmp_path_factory.mktemp("docs"))


@pages_with("pycon")
def test_python_prints_what_the_page_shows(page, examples):
    assert run_python(page, examples) == 0
    _, by_python = drawn_and_shown(page.read_text("utf-8"))
    check_images(examples, by_python)


@pytest.mark.system("bash")
@pages_with("console")
def test_the_shell_prints_what_the_page_shows(page, examples, server):
    environment = {**os.environ, "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    for block in fenced(page.read_text("utf-8"), "console"):
        for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
            script = ["bash", "-c", f"exec 2>&1; {command.replace(DOCUMENTED_URL, server.url)}"]
            printed = subprocess.run(script, cwd=examples, env=environment, capture_output=True, text=True).stdout
            assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), f"$ {command}\n{printed}"
