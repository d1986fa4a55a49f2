"""An answer as a summary that a person reads at a glance: what was read, the figures, the verdict, the warnings.

An endpoint's own part is the module of its name here, with a function `blocks(request, answer)`.
"""

import re
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from rocserve.render import wording
from rocserve.render.pointers import follow
from rocserve.render.text import gaps
from rocserve.render.text.blocks import Block, Paragraph, Table, as_text
from rocserve.render.wording import Result

__all__ = ["Block", "Paragraph", "Table", "as_text", "introduction", "summary", "warning_lines"]

MOST_WARNINGS = 10
_MOST_PLACES = 3
_MOST_COLUMNS = 6
# Warnings are of one kind if they differ only in names and numbers. "Too high" and "too low" share a code.
_PARTICULARS = re.compile(r"\B'[^']*'|[-+]?\d[\d.,e+-]*")


def summary(name: str, request: Any, answer: Result) -> Iterator[Block]:
    if "data" in answer:
        yield Paragraph("", introduction(request, answer))
    yield from import_module(f"{__name__}.{name}").blocks(request, answer)
    yield from gaps.blocks(answer)
    if targets := answer.get("targets"):
        bounds = getattr(request, "targets", None) or {}
        lines = [
            f"{wording.title(metric)}{f' of {bounds[metric]:g}' if metric in bounds else ''}: {outcome}"
            for metric, outcome in targets.items()
        ]
        yield Paragraph("Targets", lines)
    if answer.get("warnings"):
        yield Paragraph("Warnings", warning_lines(answer))


def introduction(request: Any, answer: Result) -> list[str]:
    """What the figures rest on, and what was read."""
    return [*wording.basis(request, answer), *_what_was_read(request, answer)]


def _what_was_read(request: Any, answer: Result) -> Iterator[str]:
    if answer.get("classes"):
        task = str(answer.get("task", "multiclass")).capitalize()
        yield f"{task}, with {len(answer['classes']):,} classes. {wording.all_classes(request)} first."
    if used := answer.get("columns_used"):
        listed = (f"{field} from {wording.first_few(names, _MOST_COLUMNS)}" for field, names in used.items())
        yield f"Read {'; '.join(listed)}."
    if (bound := answer.get("error_bound")) and bound["auc"] is not None:
        yield (
            f"The bins moved the ROC area by at most {bound['auc']:.2g}, and average precision by at most "
            f"{bound['average_precision']:.2g}."
        )
    if join := answer.get("join"):
        yield (
            f"{join['matched']:,} rows found their truth and {join['rows_without_truth']:,} did not; "
            f"{join['truth_without_rows']:,} ids in the truth have no row."
        )
        if {"labels", "label_matrix"}.isdisjoint(used or ["labels"]):
            yield "No column of labels was read: every row that the truth lists counts as positive."


def warning_lines(answer: Result, with_codes: bool = True) -> list[str]:
    """One line for each kind, with the places that it concerns. Those of all rows come first and stand alone."""
    kinds: dict[tuple[str, str], tuple[str, list[str]]] = {}
    for warning in answer["warnings"]:
        within = ", ".join(follow(answer, warning["pointer"]).within)
        key = warning["code"], _PARTICULARS.sub("", warning["message"]) if within else warning["message"]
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
