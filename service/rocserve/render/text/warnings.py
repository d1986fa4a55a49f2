"""The warnings that a summary prints, grouped by kind."""

import re
from collections.abc import Iterable

from rocserve.render import wording
from rocserve.render.presenter import Node, common, follow, is_estimate
from rocserve.render.text.blocks import Block, Table
from rocserve.schemas.responses import Caveat

MOST_WARNINGS = 10
_MOST_PLACES = 3
# Warnings are of one kind if they differ only in names and numbers. "Too high" and "too low" share a code.
_PARTICULARS = r"\B'[^']*'|[-+]?\d[\d.,e+-]*"


def relevant_warnings(response: Node, blocks: Iterable[Block]) -> list[Caveat]:
    """The warnings about the estimates that these blocks print, and about the rows and scores behind them."""
    printed = {id(each) for block in blocks if isinstance(block, Table) for each in block.estimates if each}
    return [warning for warning in common(response).get("warnings", ()) if _is_relevant(response, warning, printed)]


def _is_relevant(response: Node, warning: Caveat, printed: set[int]) -> bool:
    code, pointer = warning["code"], warning["pointer"]
    # No summary prints the classes within a segment, and most of the warnings past the limit are about those.
    if code == "more_warnings" or (pointer.startswith("/segments/") and "/classes/" in pointer):
        return False
    _, _, target = follow(response, pointer)
    is_about_estimate = code == "undefined" or is_estimate(target)
    # Miscalibration is a fault of the probabilities, whichever estimate shows it.
    return id(target) in printed or not is_about_estimate or code == "miscalibrated"


def warning_lines(response: Node, warnings: Iterable[Caveat], with_codes: bool = True) -> list[str]:
    """One line for each kind, with the places that it concerns. Those of all rows come first and stand alone."""
    kinds: dict[tuple[str, str], tuple[str, list[str]]] = {}
    for warning in warnings:
        within = ", ".join(follow(response, warning["pointer"])[0].names)
        key = warning["code"], re.sub(_PARTICULARS, "", warning["message"]) if within else warning["message"]
        places = kinds.setdefault(key, (warning["message"], []))[1]
        if within and within not in places:
            places.append(within)
    lines = []
    for (code, _), (message, places) in sorted(kinds.items(), key=lambda kind: bool(kind[1][1])):
        others = f" Likewise for {wording.first_few(places[1:], _MOST_PLACES, '; ')}." if len(places) > 1 else ""
        if with_codes:
            start = f"{code} ({places[0]}): " if places else f"{code}: "
        else:
            start = f"For {places[0]}: " if places else ""
        lines.append(start + message + others)
    rest = [f"The JSON has {len(lines) - MOST_WARNINGS} more kinds."] if len(lines) > MOST_WARNINGS else []
    return [*lines[:MOST_WARNINGS], *rest]
