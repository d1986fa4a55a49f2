"""The index of warnings and findings has the codes of the source, and no others."""

import ast
import re

from rocserve.endpoints.report.findings import CODES
from tests.docs.manual import ROOT

WARNINGS, FINDINGS = (ROOT / "docs/warnings.md").read_text("utf-8").split("\n## Findings\n")
# The codes that a formatted string stands for.
FORMATTED = {"f'few_{name}'": {"few_positives", "few_negatives"}}


def listed(text):
    return sorted(code for cell in re.findall(r"^\| (`.*?) \|", text, re.M) for code in re.findall(r"`(\w+)`", cell))


def code_expressions(source):
    """The first argument of `Warnings.add`, the "code" of a dictionary, and what is assigned to `code, message`."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Call(func=ast.Attribute(value=owner, attr="add"), args=[code, _, _]):
                if ast.unparse(owner) not in ("gauges", "np"):
                    yield code
            case ast.Dict(keys=[ast.Constant("code"), *_], values=[code, *_]):
                yield code
            case ast.Assign(targets=[ast.Tuple([ast.Name("code"), _])], value=ast.Tuple([code, _])):
                yield code


def warning_codes():
    paths = (path for path in (ROOT / "service/rocserve").rglob("*.py") if path.parent.name != "findings")
    sources = (source for path in paths if "warnings" in (source := path.read_text("utf-8")))
    for code in (code for source in sources for code in code_expressions(source)):
        if isinstance(code, ast.Constant):
            yield code.value
        elif isinstance(code, ast.JoinedStr):
            yield from FORMATTED[ast.unparse(code)]


def test_every_warning_is_listed_once():
    assert listed(WARNINGS) == sorted(set(warning_codes()))


def test_every_finding_is_listed_once():
    """A report sorts its findings by their place in `CODES`, so it can have no other."""
    assert listed(FINDINGS) == sorted(CODES)
