"""An answer as a summary that a person reads at a glance: what was read, the figures, the verdict, the warnings."""

from collections.abc import Iterable, Iterator
from typing import Any

from rocserve.render import wording
from rocserve.render.text import gaps
from rocserve.render.text.blocks import Block, Paragraph, Table, as_text
from rocserve.render.text.warnings import relevant_warnings, warning_lines
from rocserve.render.wording import Result

__all__ = ["Block", "Paragraph", "Table", "as_text", "introduction", "summary"]

_MOST_COLUMNS = 6


def summary(request: Any, answer: Result, own: Iterable[Block]) -> Iterator[Block]:
    if "data" in answer:
        yield Paragraph("", introduction(request, answer))
    blocks = [*own, *gaps.blocks(answer)]
    yield from blocks
    if targets := answer.get("targets"):
        bounds = getattr(request, "targets", None) or {}
        lines = [
            f"{wording.title(metric)}{f' of {bounds[metric]:g}' if metric in bounds else ''}: {outcome}"
            for metric, outcome in targets.items()
        ]
        yield Paragraph("Targets", lines)
    if warnings := relevant_warnings(answer, blocks):
        yield Paragraph("Warnings", warning_lines(answer, warnings))


def introduction(request: Any, answer: Result) -> list[str]:
    """What the figures rest on, and what was read."""
    return [*wording.basis(request, answer), *_what_was_read(request, answer)]


def _what_was_read(request: Any, answer: Result) -> Iterator[str]:
    if answer.get("classes"):
        task = str(answer.get("task", "multiclass")).capitalize()
        yield f"{task}, with {len(answer['classes']):,} classes. {wording.all_classes(request)} first."
    if used := answer.get("columns_used"):
        listed = (f"{field} from {wording.first_few(names, _MOST_COLUMNS)}" for field, names in used.items())
        sheet = f", in the sheet {wording.first_few([answer['sheet']], 1)}" if "sheet" in answer else ""
        yield f"Read {'; '.join(listed)}{sheet}."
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
