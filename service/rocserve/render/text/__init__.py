"""A response as a summary to read at a glance: what was read, the estimates, the verdict, the warnings."""

from collections.abc import Iterable, Iterator
from typing import Any

from rocserve.render import wording
from rocserve.render.presenter import Common, Node, common
from rocserve.render.text import gaps
from rocserve.render.text.blocks import Block, Paragraph, as_text
from rocserve.render.text.warnings import relevant_warnings, warning_lines

__all__ = ["Block", "as_text", "introduction", "summary"]

_MOST_COLUMNS = 6


def summary(request: Any, response: Node, own: Iterable[Block]) -> Iterator[Block]:
    blocks = [*own, *gaps.blocks(response)]
    # A monitor's summary is read in a mail's preview, so its alarms come before all else.
    opening = int("ongoing" in response)
    yield from blocks[:opening]
    if "data" in response:
        yield Paragraph("", list(introduction(request, common(response))), folds=True)
    yield from blocks[opening:]
    if targets := common(response).get("targets"):
        lines = [f"{wording.title(name)} of {request.targets[name]:g}: {outcome}" for name, outcome in targets.items()]
        yield Paragraph("Targets", lines, leads=True)
    if warnings := relevant_warnings(response, blocks):
        yield Paragraph("Warnings", warning_lines(response, warnings), folds=True)


def introduction(request: Any, response: Common) -> Iterator[str]:
    """Sentences on the rows behind the estimates, and on what was read."""
    yield from wording.basis(request, response["data"])
    if response.get("classes"):
        task, count = response["task"].capitalize(), len(response["classes"])
        yield f"{task}, with {count:,} classes. {wording.all_classes(request)} first."
    if used := response.get("columns_used"):
        listed = (f"{field} from {wording.first_few(names, _MOST_COLUMNS)}" for field, names in used.items())
        sheet = f", in the sheet {wording.first_few([response['sheet']], 1)}" if "sheet" in response else ""
        yield f"Read {'; '.join(listed)}{sheet}."
    if (bound := response.get("error_bound")) and bound["auc"] is not None:
        yield (
            f"The bins moved the ROC AUC by at most {bound['auc']:.2g}, and average precision by at most "
            f"{bound['average_precision']:.2g}."
        )
    if join := response.get("join"):
        yield (
            f"{join['matched']:,} rows found their truth and {join['rows_without_truth']:,} did not; "
            f"{join['truth_without_rows']:,} ids in the truth have no row."
        )
        if {"labels", "label_matrix", "label_sets"}.isdisjoint(used or ["labels"]):
            yield "No column of labels was read: every row that the truth lists counts as positive."
