"""Which labels are positive, by the service's own rules."""

from collections.abc import Mapping
from typing import Any

from rocserve.dataset.dataset import Context
from rocserve.endpoints.monitor.plan import plan
from rocserve.endpoints.monitor.schema import MonitorRequest
from rocserve.errors import RequestError
from rocserve.formats.validation import validate
from rocserve.limits import Limits

Label = str | float | bool


def positive_labels(labels: list[Label], read_options: Mapping[str, Any]) -> list[Label]:
    """The distinct labels that count as positive.

    This plans a `/monitor` request with one row per label, because that endpoint accepts every option and null labels.
    """
    rows = [*labels, None]
    fields = {"labels": rows, "scores": [0.0] * len(rows), "times": [0] * len(rows), **read_options}
    try:
        truth = plan(validate(MonitorRequest, fields), Context(Limits())).truth
    except RequestError as error:
        raise ValueError(" ".join(f"{fault.path[0]}: {fault.message}" for fault in error.faults)) from None
    return [label for label, positive in zip(labels, truth.actual[:-1], strict=True) if positive]
