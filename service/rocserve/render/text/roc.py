"""The ROC areas."""

from collections.abc import Iterator

from rocserve.render import wording
from rocserve.render.text import figures
from rocserve.render.text.blocks import Block
from rocserve.render.wording import Result


def blocks(request: object, answer: Result) -> Iterator[Block]:
    found = figures.estimates(answer)
    plain = [("KS statistic", wording.number(answer["ks"]["value"]))] if "ks" in answer else []
    yield figures.listing(found, [*plain, ("Equal error rate", wording.number(answer["equal_error_rate"]))])
    yield from figures.parts(answer, [path for path in found if path != "partial_auc"])
