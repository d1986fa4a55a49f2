"""The ROC areas."""

from collections.abc import Iterator

from rocserve.render import wording
from rocserve.render.text import figures
from rocserve.render.text.blocks import Block, Table
from rocserve.render.wording import Result


def blocks(request: object, answer: Result) -> Iterator[Block]:
    found = figures.estimates(answer)
    plain = [("KS statistic", wording.number(answer["ks"]["value"]))] if "ks" in answer else []
    yield figures.listing(found, [*plain, ("Equal error rate", wording.number(answer["equal_error_rate"]))])
    if points := asked_points(answer):
        yield Table(["Asked for", "Threshold", "TPR", "FPR"], [_row(name, point) for name, point, _ in points])
    yield from figures.parts(answer, [path for path in found if path != "partial_auc"])
    for member, header in figures.PART_HEADERS.items() if points else ():
        if parts := answer.get(member):
            yield _at_first_point(parts, header)


def asked_points(result: Result) -> list[tuple[str, Result, str]]:
    """Each point of `at_fpr` and `at_tpr`: what was asked for, the point, and the rate that was left free."""
    return [
        (f"{bound} {wording.percent(point['rate'])}", point, free)
        for member, bound, free in (("at_fpr", "FPR at most", "tpr"), ("at_tpr", "TPR at least", "fpr"))
        for point in result.get(member, ())
    ]


def _row(name: str, point: Result) -> list[str]:
    """The threshold has every digit, since a rounded one would flag other rows."""
    threshold = "" if point["threshold"] is None else str(point["threshold"])
    return [name, threshold, figures.cell(point["tpr"]), figures.cell(point["fpr"])]


def _at_first_point(parts: list[Result], header: tuple[str, str]) -> Table:
    shown = [(part, asked_points(part)[0][1]) for part in parts[: figures.MOST_PARTS]]
    rows = [[*figures.name_and_size(part), figures.cell(at["tpr"]), figures.cell(at["fpr"])] for part, at in shown]
    where = "the threshold that all rows get" if "by" in parts[0] else "each class's own threshold"
    rest = f" These are the first {len(rows)} of {len(parts):,}." if len(rows) < len(parts) else ""
    return Table([*header, "TPR", "FPR"], rows, f"At {where} for {asked_points(parts[0])[0][0]}.{rest}")
