"""A package for each endpoint, with its schema, plan, evaluation, summary and plot."""

from importlib import import_module

from rocserve.endpoints.endpoint import AnyEndpoint

# The packages, in the order of the API reference. A new endpoint takes its folder, and its name here.
NAMES = (
    "roc",
    "pr",
    "threshold",
    "compare",
    "calibration",
    "decision",
    "gain",
    "report",
    "monitor",
    "slices",
    "columns",
)


def endpoint_named(name: str) -> AnyEndpoint:
    """The `ENDPOINT` of one package. The command imports no other, since imports take most of its time."""
    endpoint: AnyEndpoint = import_module(f"rocserve.endpoints.{name}").ENDPOINT
    return endpoint
