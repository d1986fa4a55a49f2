"""Each model's estimates, their differences, and the verdict with its reasons."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from rocserve.endpoints.compare import wording as compare_wording
from rocserve.endpoints.compare.schema import CompareRequest, CompareResponse
from rocserve.endpoints.compare.wording import judged, standing
from rocserve.endpoints.threshold import predictions
from rocserve.metrics import ROW_METRICS
from rocserve.render import wording
from rocserve.render.presenter import Entry, defined, estimates, smallest
from rocserve.render.text import tables
from rocserve.render.text.blocks import Block, Paragraph, Table
from rocserve.render.wording import short_name
from rocserve.schemas.requests import Task
from rocserve.schemas.responses import Difference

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
    leaks = [text for model in response["models"] for text in compare_wording.leaks(short_name(model["name"]), model)]
    sentences += *leaks[:1], compare_wording.rule(response)
    yield Paragraph(f"Verdict: {compare_wording.word(response)}", sentences, leads=True)


def changed_rows(response: CompareResponse) -> Iterator[Block]:
    """The shares of rows that the first comparisons fixed and broke, and any examples of the broken ones."""
    pairs = response["comparisons"][:_MOST_PAIRS]
    if sentences := list(filter(None, map(compare_wording.changes, pairs))):
        yield Paragraph("", sentences)
    for pair in pairs:
        what = f"{short_name(pair['model'])} gets these wrong, and {short_name(pair['baseline'])} right."
        yield from predictions.example_tables(pair.get("examples"), what)
    if "examples" not in pairs[0]:
        yield from predictions.example_tables(response.get("examples"), "These are errors of the last challenger.")


def grown_confusions(response: CompareResponse) -> Iterator[Table]:
    """The pairs of classes that the last challenger confuses more often than its baseline does, on the same rows."""
    pair, by_name = response["comparisons"][-1], {model["name"]: model for model in response["models"]}
    before, after = (by_name[name].get("matrix") for name in (pair["baseline"], pair["model"]))
    if not (before and after and "fixed" in pair) or len(after["classes"]) <= predictions.MOST_CLASSES_IN_FULL:
        return
    cells = predictions.largest_confusions(after["rows"] - before["rows"], predictions.MOST_CONFUSIONS)
    rows = [
        [*predictions.pair_names(after["classes"], at), *(wording.count(each["rows"][at]) for each in (before, after))]
        for at in zip(*cells, strict=True)
    ]
    if rows:
        header = ["Actual", "Predicted", short_name(pair["baseline"], 24), short_name(pair["model"], 24)]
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
    known = dict.fromkeys(path for model in response["models"] for path in defined(model))
    areas = [path for path in known if path in metrics and not path.endswith("_at_k")]
    at_k = [path for path in known if path in metrics and path.endswith("_at_k")]
    decided = [f"metrics/{name}" for name in metrics if f"metrics/{name}" in known]
    of_rows = [path for path in decided if len(decided) > _MOST_COLUMNS and path.rpartition("/")[2] in ROW_METRICS]
    for paths in filter(None, (areas, at_k, of_rows, [path for path in decided if path not in of_rows])):
        yield _models(response, paths)


def _models(response: CompareResponse, paths: Sequence[str]) -> Table:
    cutoffs = [member for member in _CUTOFFS if member in response["models"][0] and paths[0].startswith("metrics/")]
    rows, printed = [], []
    for model in response["models"]:
        found, cutoff = list(map(estimates(model).get, paths)), model.get("threshold", model.get("min_confidence"))
        at = ["" if cutoff is None else f"{cutoff:.6g}" for _ in cutoffs]
        rows.append([short_name(model["name"]), *at, *map(wording.cell, found)])
        if any(expected := list(map(wording.expected, found))):
            rows.append(["  expected on new rows", *[""] * len(cutoffs), *expected])
        printed += found
    titles = (wording.title(predictions.for_task(path, response["task"])) for path in paths)
    return Table(["Model", *(_CUTOFFS[member] for member in cutoffs), *titles], rows, estimates=printed)


def _differences(
    response: CompareResponse, overall: list[Entry[Difference]], metrics: Sequence[str], counting: Sequence[str]
) -> Table:
    has_value = (entry for entry in overall if entry.estimate["value"] is not None or entry.path in counting)
    listed, notes = [entry for entry in has_value if entry.path in (*counting, *metrics)], []
    shown = smallest(listed, _MOST_DIFFERENCES, lambda entry: (entry.path not in counting, *standing(entry)))
    if len(shown) < len(listed):
        notes.append(f"These are the least favourable {len(shown)} of {len(listed):,}, preferring those that count.")
    if (prevalence := response["comparisons"][0].get("prevalence")) is not None:
        notes.append(f"Differences are taken with {100 * prevalence:.3g}% positives in every arm.")
    rows = [_cells(entry, True, response["task"]) for entry in shown]
    return Table(["Models", "Metric", "Difference", "Verdict"], rows, " ".join(notes), [one.estimate for one in shown])


def _parts(member: str, listed: list[Entry[Difference]], counting: Sequence[str], several: bool, task: Task) -> Table:
    """Each class or segment with its least favourable difference, among those that count."""
    by_part = groupby((entry for entry in listed if entry.path in counting), lambda entry: id(entry.scope.part))
    worst = [min(found, key=standing) for _, found in by_part]
    shown = smallest(worst, predictions.MOST_CLASSES_IN_FULL if member == "classes" else tables.MOST_PARTS, standing)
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
    title, difference = compare_wording.title(entry.path, task), entry.estimate
    return [*models, title, wording.cell(difference, "+"), compare_wording.word(difference)]
