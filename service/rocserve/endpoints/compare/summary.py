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
from rocserve.schemas.responses import Difference

_CUTOFFS = {"threshold": "Threshold", "min_confidence": "Min. confidence"}
_HEADER = ("Models", "Metric", "Difference", "Verdict")
_MOST_DIFFERENCES = 30
_MOST_REASONS = 8
_MOST_PAIRS = 3
_MOST_COLUMNS = 4


def blocks(request: CompareRequest, response: CompareResponse) -> Iterator[Block]:
    counting = compare_wording.counting_metrics(response)
    overall, *parts = difference_tables(response, counting)
    leading = parts[:1] if len(response.get("classes", ())) > predictions.MOST_CLASSES_IN_FULL else []
    if leading:  # Of many classes, those that have regressed say more than the averages.
        yield from (*grown_confusions(response), *leading)
    # The accuracy that a cut-off was tuned for explains the coverage that decides.
    yield from model_tables(response, counting + ["selective_accuracy"] * (request.min_accuracy is not None))
    yield from (overall, *parts[len(leading) :], *changed_rows(response))
    # A veto can come from one segment, so a verdict that fails is given with its specific reasons.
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
    overall, of_classes, of_segments = judged(response)
    yield _of_all_rows(response, overall, metrics)
    if response.get("classes"):
        yield _of_parts(response, "classes", of_classes, compare_wording.class_metrics(response))
    if response.get("segments"):
        yield _of_parts(response, "segments", of_segments, compare_wording.counting_metrics(response))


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


def _of_all_rows(response: CompareResponse, entries: list[Entry[Difference]], metrics: Sequence[str]) -> Table:
    counting, notes = compare_wording.counting_metrics(response), []
    wanted = (entry for entry in entries if entry.path in metrics or entry.path in counting)
    listed = [entry for entry in wanted if entry.estimate["value"] is not None or entry.path in counting]
    shown = smallest(listed, _MOST_DIFFERENCES, lambda entry: (entry.path not in counting, *standing(entry)))
    if len(shown) < len(listed):
        notes.append(f"These are the least favourable {len(shown)} of {len(listed):,}, preferring those that count.")
    if (prevalence := response["comparisons"][0].get("prevalence")) is not None:
        notes.append(f"Differences are taken with {100 * prevalence:.3g}% positives in every arm.")
    rows = [_cells(response, entry) for entry in shown]
    return Table(_HEADER, rows, " ".join(notes), [one.estimate for one in shown])


def _of_parts(response: CompareResponse, member: str, entries: list[Entry[Difference]], counting: list[str]) -> Table:
    """Each class or segment with its least favourable difference, among those that count."""
    by_part = groupby((entry for entry in entries if entry.path in counting), lambda entry: id(entry.scope.part))
    worst, is_one_pair = [min(found, key=standing) for _, found in by_part], len(response["comparisons"]) == 1
    most = predictions.MOST_CLASSES_IN_FULL if member == "classes" else tables.MOST_PARTS
    shown, note = worst, "Each is shown with its least favourable difference." * (len(counting) > 1 or not is_one_pair)
    if len(worst) > most:
        shown = sorted(worst, key=standing)[:most]
        note += f" These are the worst {most} of {len(worst):,} {member}."
    own = slice(1 if is_one_pair else 0, None)  # A single pair of models is not named in every row.
    rows = [[*tables.name_and_size(part), *_cells(response, each)[own]] for each in shown if (part := each.scope.part)]
    return Table([*tables.PART_HEADERS[member], *_HEADER[own]], rows, note.strip(), [each.estimate for each in shown])


def _cells(response: CompareResponse, entry: Entry[Difference]) -> list[str]:
    path, difference, scope = entry
    models, title = wording.pair(scope.model, scope.baseline), compare_wording.title(path, response["task"])
    return [models, title, wording.cell(difference, "+"), compare_wording.word(difference)]
