"""Each model's estimates, their differences, and the verdict with its reasons."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from rocserve.endpoints.compare import wording as compare_wording
from rocserve.endpoints.compare.schema import CompareRequest, CompareResponse
from rocserve.render import wording
from rocserve.render.presenter import Entry, defined, estimates, judged, least_favourable, standing
from rocserve.render.text import tables
from rocserve.render.text.blocks import Block, Paragraph, Table
from rocserve.schemas.responses import Difference, Estimate

_MOST_DIFFERENCES = 30
_MOST_REASONS = 8


def blocks(request: CompareRequest, response: CompareResponse) -> Iterator[Block]:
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
        f"Verdict: {compare_wording.word(response)}",
        [*sentences, *doubts[:1], compare_wording.rule(response)],
        leads=True,
    )


def difference_tables(response: CompareResponse, metrics: Sequence[str]) -> Iterator[Table]:
    """The differences in these metrics on all rows, then those that can veto in the classes and the segments."""
    counting = compare_wording.counting_metrics(response)
    listed, several = judged(response), len(response["comparisons"]) > 1
    yield _differences(response, [entry for entry in listed if not entry.scope.part], metrics, counting)
    if response.get("classes"):
        of_classes = [entry for entry in listed if entry.scope.of_class and not entry.scope.segment]
        yield _parts("classes", of_classes, compare_wording.class_metrics(response), several)
    if response.get("segments"):
        of_segments = [entry for entry in listed if entry.scope.segment and not entry.scope.of_class]
        yield _parts("segments", of_segments, counting, several)


def model_tables(response: CompareResponse, metrics: Sequence[str]) -> Iterator[Table]:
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
    rows = [_cells(entry, with_models=True) for entry in shown]
    return Table(["Models", "Metric", "Difference", "Verdict"], rows, " ".join(notes), [one.estimate for one in shown])


def _parts(member: str, listed: list[Entry[Difference]], counting: Sequence[str], several: bool) -> Table:
    """Each class or segment with its least favourable difference, among those that count."""
    by_part = groupby((entry for entry in listed if entry.path in counting), lambda entry: id(entry.scope.part))
    worst = [least_favourable(list(found), 1)[0] for _, found in by_part]
    shown = least_favourable(worst, tables.MOST_PARTS)
    note = "Each is shown with its least favourable difference." * (several or len(counting) > 1)
    if len(shown) < len(worst):
        note += f" These are the worst {len(shown)} of {len(worst):,} {member}."
        shown.sort(key=standing)
    rows = [[*tables.name_and_size(part), *_cells(entry, several)] for entry in shown if (part := entry.scope.part)]
    header = [*tables.PART_HEADERS[member], *["Models"] * several, "Metric", "Difference", "Verdict"]
    return Table(header, rows, note.strip(), [entry.estimate for entry in shown])


def _cells(entry: Entry[Difference], with_models: bool) -> list[str]:
    models = [wording.pair(entry.scope.model, entry.scope.baseline)] * with_models
    difference = entry.estimate
    return [*models, compare_wording.title(entry.path), wording.cell(difference, "+"), compare_wording.word(difference)]
