"""Which labels are positive, by the service's own rules."""

from collections.abc import Mapping
from typing import Any

from rocserve.formats.validation import validate
from rocserve.limits import Limits
from rocserve.planning.plan import make_plan
from rocserve.refusal import Refusal
from rocserve.schemas.roc import RocRequest

Label = str | float | bool


def positive_spellings(labels: list[Label], reading: Mapping[str, Any]) -> list[Label]:
    """Plans a request with a row per distinct label, which also finds a mistake before the long passes are made."""
    try:
        plan = make_plan(validate(RocRequest, {"labels": labels, "scores": [0.0] * len(labels), **reading}), Limits())
    except Refusal as refusal:
        raise ValueError(" ".join(f"{fault.path[0]}: {fault.message}" for fault in refusal.faults)) from None
    return [label for label, positive in zip(labels, plan.truth.actual, strict=True) if positive]
