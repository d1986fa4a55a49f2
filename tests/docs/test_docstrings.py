"""Runs the examples in the source's docstrings. The generated docstrings of the functions run in `tests/library`."""

import ast
import doctest
from importlib import import_module
from pathlib import Path

import pytest

import rocserve

PACKAGE = Path(rocserve.__file__).parent
FILES = [file.relative_to(PACKAGE.parent) for file in sorted(PACKAGE.rglob("*.py")) if b">>> " in file.read_bytes()]


def docstrings_with_examples():
    """`doctest.testmod` would skip the classes that name `rocserve` as their module, so the source is parsed."""
    for file in FILES:
        module = ".".join(file.with_suffix("").parts).removesuffix(".__init__")
        for node in ast.walk(ast.parse((PACKAGE.parent / file).read_bytes())):
            is_documented = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
            if is_documented and ">>> " in (docstring := ast.get_docstring(node) or ""):
                yield pytest.param(module, docstring, id=f"{module}.{getattr(node, 'name', '__doc__')}")


@pytest.mark.parametrize(("module", "docstring"), list(docstrings_with_examples()))
def test_the_examples_in_a_docstring(module, docstring):
    names = vars(import_module(module)) | {"rocserve": rocserve}
    outcome = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(docstring, names, module, None, 0))
    assert (outcome.failed, outcome.attempted > 0) == (0, True)
