"""The help texts of request fields, which are written as docstrings below the fields.

pydantic's `use_attribute_docstrings` does the same, but tokenizes the source once for each class, and on every import.
"""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise

from pydantic import BaseModel


def help_text(model: type[BaseModel], name: str) -> str:
    """A field's explicit description, or else its docstring in the class that declares it."""
    owner = next(base for base in model.__mro__ if name in inspect.get_annotations(base))
    return model.model_fields[name].description or _docstrings(owner.__module__)[owner.__name__, name]


@cache
def _docstrings(module: str) -> dict[tuple[str, str], str]:
    """The attribute docstrings in a module, by the names of the class and the attribute."""
    docstrings = {}
    for node in ast.parse(inspect.getsource(sys.modules[module])).body:
        if isinstance(node, ast.ClassDef):
            for statements in pairwise(node.body):
                match statements:
                    case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        docstrings[node.name, name] = inspect.cleandoc(text)
    return docstrings
