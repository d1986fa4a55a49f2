"""Each page's `pycon` and `console` blocks are run in order, beside the tutorial's data, and print what they show.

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

from tests.docs.manual import DOCUMENTED_URL, PAGES, ROOT, fenced


def pages_with(language):
    pages = [page for page in PAGES if fenced(page.read_text("utf-8"), language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = shutil.copytree(ROOT / "docs/examples", tmp_path_factory.mktemp("docs") / "examples")
    with chdir(folder):
        runpy.run_path("make_tutorial_data.py")
    return folder


@pages_with("pycon")
def test_python_prints_what_the_page_shows(page, examples):
    session = "\n".join(fenced(page.read_text("utf-8"), "pycon"))
    test = doctest.DocTestParser().get_doctest(session, {}, page.name, None, 0)
    with chdir(examples):
        assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test).failed == 0


@pytest.mark.system("bash")
@pages_with("console")
def test_the_shell_prints_what_the_page_shows(page, examples, server):
    environment = {**os.environ, "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    for block in fenced(page.read_text("utf-8"), "console"):
        for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
            script = ["bash", "-c", f"exec 2>&1; {command.replace(DOCUMENTED_URL, server.url)}"]
            printed = subprocess.run(script, cwd=examples, env=environment, capture_output=True, text=True).stdout
            assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), f"$ {command}\n{printed}"
