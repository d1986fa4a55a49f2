"""rocserve evaluates classifiers: exact metrics, with confidence intervals.

There is a function for each endpoint of the service, named after the last word of its path.
Read more in the manual: docs/python.md.

>>> import rocserve
>>> rocserve.roc(labels=[1, 1, 0, 0], scores=[0.9, 0.4, 0.6, 0.1]).auc.value
0.75
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from rocserve.version import __version__ as __version__

if TYPE_CHECKING:
    from rocserve.core.metrics.binning import bin_scores as bin_scores
    from rocserve.errors import InputError as InputError
    from rocserve.library.functions import *  # noqa: F403
    from rocserve.library.results import Record as Record
    from rocserve.library.results import Result as Result
    from rocserve.web.app import create_app as create_app
else:
    # Names are imported on first use: the command must configure numpy first, and a notebook needs no server.
    _MODULES = {
        "InputError": "errors",
        "Record": "library.results",
        "Result": "library.results",
        "bin_scores": "core.metrics.binning",
        "create_app": "web.app",
    }

    def __getattr__(name: str) -> Any:
        if name in _MODULES:
            return getattr(import_module(f"rocserve.{_MODULES[name]}"), name)
        if name == "__all__":
            return [public for public in __dir__() if public != "create_app"]
        # `from rocserve import formats` calls this first, possibly while the endpoints are being imported.
        if not name.startswith("_") and find_spec(f"rocserve.{name}") is None and name in __dir__():
            return globals().setdefault(name, import_module("rocserve.library.functions").function_named(name))
        raise AttributeError(f"module 'rocserve' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*import_module("rocserve.endpoints").NAMES, *_MODULES]
