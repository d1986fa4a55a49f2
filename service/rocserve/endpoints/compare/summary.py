"""Each model's estimates, their differences, and the verdict with its reasons."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

from rocserve.endpoints.compare import wording as compare_wording
from rocserve.endpoints.compare.schema import CompareRequest, CompareResponse
from rocserve.endpoints.threshold import predictions
from rocserve.metrics import ROW_METRICS
from rocserve.render import wording
from rocserve.render.presenter import Entry, defined, estimates, judged, least_favourable, standing
from rocserve.render.text import tables
from rocserve.render.text.blocks import Block, Paragraph, Table
from rocserve.schemas.requests import Task
from rocserve.schemas.responses import Difference, Estimate

_CUTOFFS = {"threshold": "Threshold", "min_confidence": "Min. confidence"}
_MOST_DIFFERENCES = 30
_MOST_REASONS = 8
_MOST_PAIRS = 3
_MOST_COLUMNS = 4


def blocks(request: CompareRequest, response: CompareResponse) -> Iterator[Block]:
    counting = compare_wording.counting_metrics(response)
    overall, *parts = difference_tables(response, counting)
    leading = parts[:1] if len(response.get("classes", ())) > predictions.MOST_CLASSES_IN_FULL else []
    yield from [*grown_confusions(response), *leading] if leading else ()
    # The accuracy that a cut-off was tuned for explains the coverage that decides.
    yield from model_tables(response, counting + ["selective_accuracy"] * (request.min_accuracy is not None))
    yield from (overall, *parts[len(leading) :], *changed_rows(response))
    # A veto can come from one segment, so a verdict that fails is told by its reasons, not as a sweeping claim.
    sentences = [*compare_wording.reasons(response, _MOST_REASONS), *compare_wording.passes(response, _MOST_REASONS)]
    leaks = [
        text
        for model in response["models"]
        for text in compare_wording.leaks(wording.short_name(model["name"], 40), model)
    ]
    yield Paragraph(
        f"Verdict: {compare_wording.word(response)}",
        [*sentences, *leaks[:1], compare_wording.rule(response)],
        leads=True,
    )


def changed_rows(response: CompareResponse) -> Iterator[Block]:
    """The shares of rows that the first comparisons fixed and broke, and any examples of the broken ones."""
    pairs, name = response["comparisons"][:_MOST_PAIRS], partial(wording.short_name, longest=40)
    if sentences := [text for pair in pairs if (text := compare_wording.changes(pair, name))]:
        yield Paragraph("", sentences)
    for pair in pairs:
        what = f"{name(pair['model'])} gets these wrong, and {name(pair['baseline'])} right."
        yield from predictions.example_tables(pair.get("examples"), what)
    if "examples" not in pairs[0]:
        yield from predictions.example_tables(response.get("examples"), "These are errors of the last challenger.")


def grown_confusions(response: CompareResponse) -> Iterator[Table]:
    """The pairs of classes that the last challenger confuses more often than its baseline does, on the same rows."""
    pair, by_name = response["comparisons"][-1], {model["name"]: model for model in response["models"]}
    before, after = (by_name[name].get("matrix") for name in (pair["baseline"], pair["model"]))
    if (
        before is None
        or after is None
        or "fixed" not in pair
        or len(after["classes"]) <= predictions.MOST_CLASSES_IN_FULL
    ):
        return
    cells = predictions.largest_confusions(after["rows"] - before["rows"], predictions.MOST_CONFUSIONS)
    rows = [
        [*predictions.pair_names(after["classes"], at), *(wording.count(each["rows"][at]) for each in (before, after))]
        for at in zip(*cells, strict=True)
    ]
    if rows:
        header = ["Actual", "Predicted", *map(wording.short_name, (pair["baseline"], pair["model"]))]
        yield Table(header, rows, "These confusions have grown the most.")


def difference_tables(response: CompareResponse, metrics: Sequence[str]) -> Iterator[Table]:
    """The differences in these metrics on all rows, then those that can veto in the classes and the segments."""
    counting = compare_wording.counting_metrics(response)
    overall, of_classes, of_segments = judged(response)
    several, task = len(response["comparisons"]) > 1, response["task"]
    yield _differences(response, overall, metrics, counting)
    if response.get("classes"):
        yield _parts("classes", of_classes, compare_wording.class_metrics(response), several, task)
    if response.get("segments"):
        yield _parts("segments", of_segments, counting, several, task)


def model_tables(response: CompareResponse, metrics: Sequence[str]) -> Iterator[Table]:
    """Each model's estimates of these metrics: in tables of the areas, of those at `k`, and of the predictions."""
    models = response["models"]
    own = [estimates(model) for model in models]
    known = dict.fromkeys(path for model in models for path in defined(model))
    names = [wording.short_name(model["name"], 40) for model in models]
    ranked = [path for path in known if path in metrics]
    at_k = [path for path in ranked if path.endswith("_at_k")]
    for areas in filter(None, ([path for path in ranked if path not in at_k], at_k)):
        rows = [
            [name, *(wording.cell(found.get(path)) for path in areas)] for name, found in zip(names, own, strict=True)
        ]
        yield Table(["Model", *map(wording.title, areas)], rows, estimates=_printed(own, areas))
    at_threshold = [path for name in metrics if (path := f"metrics/{name}") in known]
    of_rows = [
        path for path in at_threshold if len(at_threshold) > _MOST_COLUMNS and path.rpartition("/")[2] in ROW_METRICS
    ]
    for decided in filter(None, (of_rows, [path for path in at_threshold if path not in of_rows])):
        rows, cutoffs = [], [title for member, title in _CUTOFFS.items() if member in models[0]]
        for name, model, found in zip(names, models, own, strict=True):
            cutoff = model.get("threshold", model.get("min_confidence"))
            rows.append(
                [
                    name,
                    *["" if cutoff is None else f"{cutoff:.6g}"] * len(cutoffs),
                    *(wording.cell(found.get(path)) for path in decided),
                ]
            )
            if any(expected := [wording.expected(found.get(path)) for path in decided]):
                rows.append(["  expected on new rows", *[""] * len(cutoffs), *expected])
        titles = (wording.title(predictions.for_task(path, response["task"])) for path in decided)
        yield Table(["Model", *cutoffs, *titles], rows, estimates=_printed(own, decided))


def _printed(by_model: Sequence[dict[str, Estimate]], paths: Sequence[str]) -> list[Estimate | None]:
    return [found.get(path) for found in by_model for path in paths]


def _differences(
    response: CompareResponse, overall: list[Entry[Difference]], metrics: Sequence[str], counting: Sequence[str]
) -> Table:
    listed = [
        each
        for each in overall
        if each.path in counting or (each.path in metrics and each.estimate["value"] is not None)
    ]
    shown, notes = least_favourable(listed, _MOST_DIFFERENCES, lambda entry: entry.path in counting), []
    if len(shown) < len(listed):
        notes.append(f"These are the least favourable {len(shown)} of {len(listed):,}, preferring those that count.")
    if (prevalence := response["comparisons"][0].get("prevalence")) is not None:
        notes.append(f"Differences are taken with {100 * prevalence:.3g}% positives in every arm.")
    rows = [_cells(entry, True, response["task"]) for entry in shown]
    return Table(["Models", "Metric", "Difference", "Verdict"], rows, " ".join(notes), [one.estimate for one in shown])


def _parts(member: str, listed: list[Entry[Difference]], counting: Sequence[str], several: bool, task: Task) -> Table:
    """Each class or segment with its least favourable difference, among those that count."""
    by_part = groupby((entry for entry in listed if entry.path in counting), lambda entry: id(entry.scope.part))
    worst = [least_favourable(list(found), 1)[0] for _, found in by_part]
    shown = least_favourable(worst, predictions.MOST_CLASSES_IN_FULL if member == "classes" else tables.MOST_PARTS)
    note = "Each is shown with its least favourable difference." * (several or len(counting) > 1)
    if len(shown) < len(worst):
        note += f" These are the worst {len(shown)} of {len(worst):,} {member}."
        shown.sort(key=standing)
    rows = [
        [*tables.name_and_size(part), *_cells(entry, several, task)] for entry in shown if (part := entry.scope.part)
    ]
    header = [*tables.PART_HEADERS[member], *["Models"] * several, "Metric", "Difference", "Verdict"]
    return Table(header, rows, note.strip(), [entry.estimate for entry in shown])


def _cells(entry: Entry[Difference], with_models: bool, task: Task) -> list[str]:
    models = [wording.pair(entry.scope.model, entry.scope.baseline)] * with_models
    difference = entry.estimate
    return [
        *models,
        compare_wording.title(entry.path, task),
        wording.cell(difference, "+"),
        compare_wording.word(difference),
    ]
