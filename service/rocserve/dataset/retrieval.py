"""Positives in a joined `truth` that no row has. In a ranking, they are relevant items that were never retrieved."""

import numpy as np

from rocserve.core.arrays import Floats, Ints, renumber
from rocserve.dataset.classes import ClassFinder
from rocserve.dataset.label_checks import graded_remedy
from rocserve.dataset.naming import used_codes
from rocserve.dataset.rows import RowFilter
from rocserve.dataset.truth import Truth
from rocserve.errors import echo, echo_all, invalid
from rocserve.frozen import frozen
from rocserve.schemas.categories import Categories, factorize, to_ids
from rocserve.schemas.provenance import Judgments
from rocserve.schemas.requests import Request
from rocserve.spelling import canonical, folded


@frozen
class Unretrieved:
    """The positives that each ranking lacks. A ranking is the rows of one group, within one arm if there are arms."""

    judged: tuple[Ints, Ints]
    """The class and the group of each positive in `truth`."""
    retrieved: tuple[Ints, Ints]
    """The class and the ranking of each of those that a ranking has."""
    rows: tuple[Ints, Ints]
    """The group and the ranking of each kept row."""
    without_group: int
    """The number of positives that have no row, and that cannot be counted against any group."""

    def of_class(self, column: int) -> Floats | None:
        """For each kept row, how many positives of the class its ranking lacks. None if no ranking lacks any."""
        judged, retrieved = (
            np.bincount(ids[classes == column], minlength=of_row.max() + 1)[of_row]
            for (classes, ids), of_row in zip((self.judged, self.retrieved), self.rows, strict=True)
        )
        return (judged - retrieved).astype(np.float64) if (judged > retrieved).any() else None


def find_unretrieved(request: Request, judgments: Judgments, truth: Truth, row_filter: RowFilter) -> Unretrieved:
    matches, row_groups = judgments.matches, judgments.row_groups
    if request.labels is None:
        # The metrics of a label matrix are of its rows alone, so its unmatched positives are only reported.
        classes, groups = np.where((judgments.labels == 1).any(axis=1), 0, -1), np.full(len(judgments.labels), -1)
    else:
        classes, groups = _classes(request, request.labels, judgments, truth), judgments.groups
    is_matched = np.zeros(len(classes) + 1, np.bool_)
    is_matched[matches] = True
    is_counted = (classes >= 0) & (groups >= 0)

    arm = np.zeros(len(matches), np.intp)
    if (arms := vars(request).get("arms")) is not None:
        arm = to_ids(Categories(arms.codes + np.int32(1), ["", *arms.names]))
    rankings = renumber(row_groups * (arm.max() + 1) + arm)[1]
    # An item that a ranking holds twice is retrieved once.
    hits = np.flatnonzero(np.append(is_counted, False)[matches])
    hits = hits[factorize(matches[hits] * (arm.max() + 1) + arm[hits])[1]]
    return Unretrieved(
        judged=(classes[is_counted], groups[is_counted]),
        retrieved=(classes[matches[hits]], rankings[hits]),
        rows=(row_filter.of(row_groups), row_filter.of(rankings)),
        without_group=int(np.count_nonzero((classes >= 0) & (groups < 0) & ~is_matched[:-1])),
    )


def _classes(request: Request, labels: Categories, judgments: Judgments, truth: Truth) -> Ints:
    """Each judgment's position among `truth.classes`, or -1. A binary problem lists only its positive class there."""
    has_rows = np.isin(judgments.groups, judgments.row_groups, kind="table") | (judgments.groups < 0)
    codes = np.where(has_rows, judgments.labels, -1)
    listed = request.classes if truth.kind == "binary" and request.classes else truth.classes
    finder, ignored = ClassFinder(listed), {folded(canonical(label)) for label in request.ignore_labels or ()}
    position = {canonical(name): at for at, name in enumerate(truth.classes)}
    class_of_code, unknown = np.full(len(labels.names) + 1, -1), set()
    every_code = np.concatenate([codes, labels.codes])
    for code in used_codes(every_code[every_code >= 0], len(labels.names)).tolist():
        if folded(label := canonical(labels.names[code])) in ignored:
            continue
        if found := finder.matches(label):
            class_of_code[code] = position.get(canonical(listed[found[0]]), -1)
        else:
            unknown.add(folded(label))
    # One label beside the positive one is the negative class. Any more could be higher grades of relevance.
    if truth.kind == "binary" and not request.classes and len(unknown) > 1:
        found_labels = sorted([*unknown, *truth.classes])
        remedy = graded_remedy(found_labels) or f"List them in `classes` if only {echo(listed[0])} is positive."
        raise invalid(("labels",), f"`truth` has more than two labels: {echo_all(found_labels)}. {remedy}")
    return class_of_code[codes]
