"""Each model's figures, their differences, and the verdict with its reasons."""

from collections.abc import Iterator, Sequence

from rocserve.endpoints.compare import wording as compare_wording
from rocserve.endpoints.compare.schema import CompareRequest
from rocserve.render import wording
from rocserve.render.estimates import defined, differences, estimates
from rocserve.render.text import tables
from rocserve.render.text.blocks import Block, Paragraph, Table
from rocserve.render.wording import JsonObject

_MOST_DIFFERENCES = 30
_MOST_REASONS = 8


def blocks(request: CompareRequest, response: JsonObject) -> Iterator[Block]:
    counting = compare_wording.counting_metrics(response)
    yield from model_tables(response, counting)
    yield from difference_tables(response, counting)
    # A veto can come from one segment, so a verdict that fails is told by its reasons, not as a sweeping claim.
    sentences = [*compare_wording.reasons(response, _MOST_REASONS), *compare_wording.passes(response, _MOST_REASONS)]
    doubts = [
        text
        for model in response["models"]
        for text in compare_wording.leaks(wording.short_name(model["name"], 40), model)
    ]
    yield Paragraph(
        f"Verdict: {compare_wording.word(response)}", [*sentences, *doubts[:1], compare_wording.rule(response)]
    )


def difference_tables(response: JsonObject, metrics: Sequence[str]) -> Iterator[Table]:
    """The differences in these metrics on all rows, then those that can veto in the classes and the segments."""
    counting = compare_wording.counting_metrics(response)
    yield _differences(response, metrics, counting)
    if response.get("classes"):
        yield _parts(response, "classes", compare_wording.class_metrics(response))
    if response.get("segments"):
        yield _parts(response, "segments", counting)


def model_tables(response: JsonObject, metrics: Sequence[str]) -> Iterator[Table]:
    """Each model's estimates of these metrics: a table of the areas, one of those at `k`, and one at a threshold."""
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
    if decided := [path for name in metrics if (path := f"metrics/{name}") in known]:
        rows = []
        for name, model, found in zip(names, models, own, strict=True):
            threshold = "" if model.get("threshold") is None else f"{model['threshold']:.6g}"
            rows.append([name, threshold, *(wording.cell(found.get(path)) for path in decided)])
            if any(expected := [wording.expected(found.get(path)) for path in decided]):
                rows.append(["  expected on new rows", "", *expected])
        yield Table(["Model", "Threshold", *map(wording.title, decided)], rows, estimates=_printed(own, decided))


def _printed(by_model: Sequence[JsonObject], paths: Sequence[str]) -> list[JsonObject | None]:
    return [found.get(path) for found in by_model for path in paths]


def _differences(response: JsonObject, metrics: Sequence[str], counting: Sequence[str]) -> Table:
    listed = [
        (pair, metric, difference)
        for pair in response["comparisons"]
        for metric, difference in differences(pair).items()
        if metric in counting or (metric in metrics and difference["value"] is not None)
    ]
    notes, total = [], len(listed)
    if total > _MOST_DIFFERENCES:
        listed = sorted(listed, key=lambda entry: (entry[1] not in counting, compare_wording.standing(*entry[1:])))
        notes.append(f"These are the least favourable {_MOST_DIFFERENCES} of {total:,}, those that count first.")
    if (prevalence := response["comparisons"][0].get("prevalence")) is not None:
        notes.append(f"Differences are taken with {100 * prevalence:.3g}% positives in every arm.")
    listed = listed[:_MOST_DIFFERENCES]
    rows = [[wording.pair(pair, "-"), *_judged(metric, difference)] for pair, metric, difference in listed]
    printed = [difference for _, _, difference in listed]
    return Table(["Models", "Metric", "Difference", "Verdict"], rows, " ".join(notes), printed)


def _parts(response: JsonObject, member: str, counting: Sequence[str]) -> Table:
    """Each class or segment with its least favourable difference, among those that count."""
    several = len(response["comparisons"]) > 1
    worst = []
    for part in response[member]:
        found = [
            (compare_wording.standing(metric, difference), pair, metric, difference)
            for pair in part["comparisons"]
            for metric, difference in differences(pair).items()
            if metric in counting
        ]
        if found:
            worst.append((*min(found, key=lambda entry: entry[0]), part))
    note = "Each is shown with its least favourable difference." * (several or len(counting) > 1)
    if len(worst) > tables.MOST_PARTS:
        note += f" These are the worst {tables.MOST_PARTS} of {len(worst):,} {member}."
        worst = sorted(worst, key=lambda entry: entry[0])[: tables.MOST_PARTS]
    rows = [
        [*tables.name_and_size(part), *[wording.pair(pair, "-")] * several, *_judged(metric, difference)]
        for _, pair, metric, difference, part in worst
    ]
    header = [*tables.PART_HEADERS[member], *["Models"] * several, "Metric", "Difference", "Verdict"]
    return Table(header, rows, note.strip(), [difference for _, _, _, difference, _ in worst])


def _judged(metric: str, difference: JsonObject) -> list[str]:
    return [compare_wording.title(metric), wording.cell(difference, "+"), compare_wording.word(difference)]
