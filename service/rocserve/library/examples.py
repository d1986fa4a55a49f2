"""The example in each function's docstring. The tests run them."""

from rocserve.endpoints import Endpoint

_FOUR_ROWS = "labels=[1, 1, 0, 0], scores=[0.9, 0.4, 0.6, 0.1]"
_WRITTEN = {
    "roc": f"""\
>>> rocserve.roc({_FOUR_ROWS}).auc.value
0.75""",
    "pr": f"""\
>>> round(rocserve.pr({_FOUR_ROWS}).average_precision.value, 3)
0.833""",
    "threshold": f"""\
A row is flagged when its score is at least the threshold.

>>> result = rocserve.threshold({_FOUR_ROWS}, optimize="f1")
>>> result.threshold, result.metrics.f1.value
(0.4, 0.8)""",
    "compare": """\
>>> models = {"old": [0.9, 0.4, 0.6, 0.1], "new": [0.9, 0.7, 0.6, 0.1]}
>>> result = rocserve.compare(labels=[1, 1, 0, 0], models=models, baseline="old")
>>> result.comparisons[0].auc.value, result.verdict
(0.25, 'inconclusive')""",
    "calibration": f"""\
>>> round(rocserve.calibration({_FOUR_ROWS}).brier.value, 3)
0.185""",
    "decision": f"""\
>>> curve = rocserve.decision({_FOUR_ROWS}, thresholds=[0.2, 0.5]).curve
>>> curve.net_benefit.tolist(), curve.treat_all.tolist()
([0.4375, 0.0], [0.375, 0.0])""",
    "gain": f"""\
>>> rocserve.gain({_FOUR_ROWS}, bins=4).quantiles.lift.round(2).tolist()
[2.0, 1.0, 1.33, 1.0]""",
    "columns": """\
>>> import polars
>>> [label] = rocserve.columns(polars.DataFrame({"label": ["spam", "ham", "ham", None]})).columns
>>> label.missing, label.values, label.counts
(1, ['ham', 'spam'], [2, 1])""",
}


def example(endpoint: Endpoint) -> str:
    """One written for it, or else the request that the endpoint gives as its own example."""
    if endpoint.name in _WRITTEN:
        return _WRITTEN[endpoint.name]
    arguments = "".join(f"...     {name}={value!r},\n" for name, value in endpoint.example.items())
    return f">>> result = rocserve.{endpoint.name}(\n{arguments}... )"
