"""The ROC AUCs."""

from collections.abc import Iterator, Sequence
from typing import Literal

from rocserve.endpoints.roc.schema import OperatingPoint, RocClass, RocResponse, RocResult, RocSegment
from rocserve.render import wording
from rocserve.render.presenter import estimates
from rocserve.render.text import tables
from rocserve.render.text.blocks import Block, Table


def blocks(request: object, response: RocResponse) -> Iterator[Block]:
    found = estimates(response)
    plain = [("KS statistic", wording.number(response["ks"]["value"]))] if "ks" in response else []
    yield tables.listing(found, [*plain, ("Equal error rate", wording.number(response["equal_error_rate"]))])
    if points := asked_points(response):
        yield points_table(response)
    yield from tables.parts(response, [path for path in found if path != "partial_auc"])
    if points and (classes := response.get("classes")):
        yield _at_first_point("classes", classes, "each class's own threshold")
    if points and (segments := response.get("segments")):
        yield _at_first_point("segments", segments, "the threshold that all rows get")


def asked_points(result: RocResult) -> list[tuple[str, OperatingPoint, Literal["tpr", "fpr"]]]:
    """Each point of `at_fpr` and `at_tpr`: what was asked for, the point, and the rate that was left free."""
    return [
        *((f"FPR at most {wording.percent(point['rate'])}", point, "tpr") for point in result.get("at_fpr", ())),
        *((f"TPR at least {wording.percent(point['rate'])}", point, "fpr") for point in result.get("at_tpr", ())),
    ]


def points_table(result: RocResult, note: str = "") -> Table:
    """The operating points. Thresholds keep every digit, since rounding changes the predictions."""
    rows = [
        [name, "" if point["threshold"] is None else str(point["threshold"]), *_rates(point)]
        for name, point, _ in asked_points(result)
    ]
    printed = [rate for _, point, _ in asked_points(result) for rate in (point["tpr"], point["fpr"])]
    return Table(["Asked for", "Threshold", "TPR", "FPR"], rows, note, printed)


def _rates(point: OperatingPoint) -> list[str]:
    return [wording.cell(point["tpr"]), wording.cell(point["fpr"])]


def _at_first_point(member: str, parts: Sequence[RocClass | RocSegment], where: str) -> Table:
    rows = ([*tables.name_and_size(part), *_rates(asked_points(part)[0][1])] for part in parts)
    note = f"At {where} for {asked_points(parts[0])[0][0]}."
    return tables.first_rows([*tables.PART_HEADERS[member], "TPR", "FPR"], rows, len(parts), note)
