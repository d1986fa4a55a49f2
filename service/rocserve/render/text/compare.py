"""Each model's figures, their differences, and the verdict with its reasons."""

from collections.abc import Iterator, Sequence

from rocserve.render import verdicts, wording
from rocserve.render.estimates import defined, differences, estimates
from rocserve.render.text import figures
from rocserve.render.text.blocks import Block, Paragraph, Table
from rocserve.render.wording import Result
from rocserve.schemas.compare import CompareRequest

_MOST_DIFFERENCES = 30
_MOST_REASONS = 8


def blocks(request: CompareRequest, answer: Result) -> Iterator[Block]:
    yield from model_tables(answer)
    yield from difference_tables(answer)
    # A veto can come from one segment, so a verdict that fails is told by its reasons, not as a sweeping claim.
    sentences = [*verdicts.reasons(answer, _MOST_REASONS), *verdicts.passes(answer, _MOST_REASONS)]
    doubts = [
        text for model in answer["models"] for text in verdicts.leaks(wording.short_name(model["name"], 40), model)
    ]
    yield Paragraph(f"Verdict: {verdicts.word(answer)}", [*sentences, *doubts[:1], verdicts.rule(answer)])


def difference_tables(answer: Result) -> Iterator[Table]:
    """Those on all rows, then those of the classes and the segments."""
    counting = verdicts.counting_metrics(answer)
    yield _differences(answer, counting)
    for member in figures.PART_HEADERS:
        if answer.get(member):
            yield _parts(answer, member, counting)


def model_tables(answer: Result) -> Iterator[Table]:
    """A table of the areas, one of the figures at `k`, and one of the figures at each model's threshold."""
    models = answer["models"]
    own = [estimates(model) for model in models]
    known = dict.fromkeys(path for model in models for path in defined(model))
    names = [wording.short_name(model["name"], 40) for model in models]
    ranked = [path for path in known if not path.startswith("metrics/")]
    at_k = [path for path in ranked if path.endswith("_at_k")]
    for areas in filter(None, ([path for path in ranked if path not in at_k], at_k)):
        rows = [
            [name, *(wording.cell(found.get(path)) for path in areas)] for name, found in zip(names, own, strict=True)
        ]
        yield Table(["Model", *map(wording.title, areas)], rows)
    wanted = dict.fromkeys(f"metrics/{name}" for name in (*answer["decided_on"], "precision", "recall", "f1"))
    if metrics := [path for path in wanted if path in known]:
        rows = []
        for name, model, found in zip(names, models, own, strict=True):
            threshold = "" if model.get("threshold") is None else f"{model['threshold']:.6g}"
            rows.append([name, threshold, *(wording.cell(found.get(path)) for path in metrics)])
            if any(expected := [wording.expected(found.get(path)) for path in metrics]):
                rows.append(["  expected on new rows", "", *expected])
        yield Table(["Model", "Threshold", *map(wording.title, metrics)], rows)


def _differences(answer: Result, counting: Sequence[str]) -> Table:
    listed = [
        (pair, metric, difference)
        for pair in answer["comparisons"]
        for metric, difference in differences(pair).items()
        if difference["value"] is not None or metric in counting
    ]
    notes, total = [], len(listed)
    if total > _MOST_DIFFERENCES:
        listed = sorted(listed, key=lambda entry: (entry[1] not in counting, verdicts.standing(*entry[1:])))
        notes.append(f"These are the least favourable {_MOST_DIFFERENCES} of {total:,}, those that count first.")
    if (prevalence := answer["comparisons"][0].get("prevalence")) is not None:
        notes.append(f"Differences are taken with {100 * prevalence:.3g}% positives in every arm.")
    rows = [
        [wording.pair(pair, "-"), *_judged(metric, difference)]
        for pair, metric, difference in listed[:_MOST_DIFFERENCES]
    ]
    return Table(["Models", "Metric", "Difference", "Verdict"], rows, " ".join(notes))


def _parts(answer: Result, member: str, counting: Sequence[str]) -> Table:
    """Each class or segment with its least favourable difference, among those that count."""
    several = len(answer["comparisons"]) > 1
    worst = []
    for part in answer[member]:
        found = [
            (verdicts.standing(metric, difference), pair, metric, difference)
            for pair in part["comparisons"]
            for metric, difference in differences(pair).items()
            if metric in counting
        ]
        if found:
            worst.append((*min(found, key=lambda entry: entry[0]), part))
    note = "Each is shown with its least favourable difference."
    if len(worst) > figures.MOST_PARTS:
        note += f" These are the worst {figures.MOST_PARTS} of {len(worst):,} {member}."
        worst = sorted(worst, key=lambda entry: entry[0])[: figures.MOST_PARTS]
    rows = [
        [*figures.name_and_size(part), *[wording.pair(pair, "-")] * several, *_judged(metric, difference)]
        for _, pair, metric, difference, part in worst
    ]
    header = [*figures.PART_HEADERS[member], *["Models"] * several, "Metric", "Difference", "Verdict"]
    return Table(header, rows, note)


def _judged(metric: str, difference: Result) -> list[str]:
    return [verdicts.title(metric), wording.cell(difference, "+"), verdicts.word(difference)]
