"""The ROC AUCs."""

from collections.abc import Iterator

from rocserve.render import wording
from rocserve.render.estimates import estimates
from rocserve.render.text import tables
from rocserve.render.text.blocks import Block, Table
from rocserve.render.wording import JsonObject


def blocks(request: object, response: JsonObject) -> Iterator[Block]:
    found = estimates(response)
    plain = [("KS statistic", wording.number(response["ks"]["value"]))] if "ks" in response else []
    yield tables.listing(found, [*plain, ("Equal error rate", wording.number(response["equal_error_rate"]))])
    if points := asked_points(response):
        yield points_table(response)
    yield from tables.parts(response, [path for path in found if path != "partial_auc"])
    for member, header in tables.PART_HEADERS.items() if points else ():
        if parts := response.get(member):
            yield _at_first_point(parts, header)


def asked_points(result: JsonObject) -> list[tuple[str, JsonObject, str]]:
    """Each point of `at_fpr` and `at_tpr`: what was asked for, the point, and the rate that was left free."""
    return [
        (f"{bound} {wording.percent(point['rate'])}", point, free)
        for member, bound, free in (("at_fpr", "FPR at most", "tpr"), ("at_tpr", "TPR at least", "fpr"))
        for point in result.get(member, ())
    ]


def points_table(result: JsonObject, note: str = "") -> Table:
    """A threshold has every digit, since a rounded one would flag other rows."""
    rows = [
        [name, "" if point["threshold"] is None else str(point["threshold"]), *_rates(point)]
        for name, point, _ in asked_points(result)
    ]
    printed = [point[rate] for _, point, _ in asked_points(result) for rate in ("tpr", "fpr")]
    return Table(["Asked for", "Threshold", "TPR", "FPR"], rows, note, printed)


def _rates(point: JsonObject) -> list[str]:
    return [wording.cell(point["tpr"]), wording.cell(point["fpr"])]


def _at_first_point(parts: list[JsonObject], header: tuple[str, str]) -> Table:
    rows = ([*tables.name_and_size(part), *_rates(asked_points(part)[0][1])] for part in parts)
    where = "the threshold that all rows get" if "by" in parts[0] else "each class's own threshold"
    note = f"At {where} for {asked_points(parts[0])[0][0]}."
    return tables.first_rows([*header, "TPR", "FPR"], rows, len(parts), note)
