"""Findings about how models compare, and whether they reach their targets."""

from collections.abc import Iterator

from rocserve.endpoints.compare import wording as compare_wording
from rocserve.endpoints.compare.schema import CompareResponse
from rocserve.endpoints.compare.wording import difference_at, reason, standing
from rocserve.endpoints.report.findings.finding import Report, finding
from rocserve.endpoints.report.schema import Finding
from rocserve.render import wording
from rocserve.render.presenter import defined, follow
from rocserve.render.wording import in_words, quoted

_MOST_PAIRS = 3
_MOST_CLASSES = 3
_VERDICTS = {
    "better": "{model} is better than {baseline}",
    "non_inferior": "{model} is no worse than {baseline}, within the margin",
    "inconclusive": "These rows cannot tell whether {model} is as good as {baseline}",
    "worse": "{model} is worse than {baseline}",
}
_OUTCOMES = {
    "missed": "is missed",
    "inconclusive": "is neither significantly met nor significantly missed",
    "met": "is met",
}


def findings(report: Report) -> Iterator[Finding]:
    if compared := report.sections.get("compare"):
        yield from sorted(_pairs(compared), key=lambda each: -list(_VERDICTS).index(each["code"]))[:_MOST_PAIRS]
        yield from _regressed_classes(compared)
        for index, pair in enumerate(compared["comparisons"]):
            if [pair["baseline"], pair["model"]] == report.pair and (text := compare_wording.changes(pair, quoted)):
                yield finding("fixed_and_broken", text, "compare", "comparisons", index, "broken")
    yield from _targets(report)


def _pairs(compared: CompareResponse) -> Iterator[Finding]:
    """A finding for each pair of models. It quotes what blocks the pair, or else what decides."""
    blockers: dict[str, str] = {}
    for pointer in compared["blocking"]:
        blockers.setdefault(pointer.partition("/comparisons/")[2].partition("/")[0], pointer)
    for index, pair in enumerate(compared["comparisons"]):
        pointer = blockers.get(str(index), f"/comparisons/{index}")
        scope, blocking, _ = follow(compared, pointer)
        verdict = "worse" if scope.names else pair["verdict"]
        claim = _VERDICTS[verdict].format(model=quoted(pair["model"]), baseline=quoted(pair["baseline"]))
        if pointer.startswith("/classes/"):  # The finding `regressed_class` has the evidence.
            message = f"{claim}, because a class has regressed."
        elif scope.names or blocking == "calibration":
            message = reason(compared, pointer, quoted, in_words)
        else:
            found = defined(pair)
            paths = [path for path in dict.fromkeys([blocking, *compared["decided_on"]]) if path in found]
            # A veto can stand against deciding metrics that pass, which would read as a contradiction.
            paths = [path for path in paths if verdict != "worse" or found[path].get("verdict") == "worse"]
            listed = ", ".join(f"{wording.term(path)} {in_words(found[path], '+')}" for path in paths)
            message = f"{claim}: {listed or 'no metric is defined'}."
            if blocker := difference_at(compared, pointer):
                message += compare_wording.missing_evidence(compared, blocker)
                message += compare_wording.remedy(blocker.estimate, compared["task"])
        yield finding(verdict, message, "compare", within=pointer)


def _regressed_classes(compared: CompareResponse) -> Iterator[Finding]:
    """A finding for each of the classes that veto with the largest losses."""
    pointers = [pointer for pointer in compared["blocking"] if pointer.startswith("/classes/")]
    vetoes = {pointer: standing(entry) for pointer in pointers if (entry := difference_at(compared, pointer))}
    for pointer in sorted(vetoes, key=vetoes.__getitem__)[:_MOST_CLASSES]:
        yield finding("regressed_class", reason(compared, pointer, quoted, in_words), "compare", within=pointer)


def targets(report: Report) -> dict[str, tuple[str, str]]:
    """Each target's outcome, and the first section that judges it."""
    found: dict[str, tuple[str, str]] = {}
    for name, section in report.by_name.items():
        for metric, outcome in (section.get("targets") or {}).items():
            found.setdefault(metric, (outcome, name))
    return found


def _targets(report: Report) -> Iterator[Finding]:
    """One sentence for each outcome."""
    judged, bounds = targets(report), report.given.get("targets", {})
    for outcome, words in _OUTCOMES.items():
        if not (metrics := [metric for metric, (own, _) in judged.items() if own == outcome]):
            continue
        name = judged[metrics[0]][1]
        listed = " and ".join(f"{bounds[metric]:g} for {wording.term(metric)}" for metric in metrics)
        models = report.sections["compare"]["models"] if name == "compare" else []
        models = [model for model in models if model.get("targets", {}).get(metrics[0]) == outcome]
        segments = report.by_name[name].get("segments", [])
        segments = [part for part in segments if part.get("targets", {}).get(metrics[0]) == outcome]
        where = f" by {wording.first_few([quoted(model['name']) for model in models], _MOST_PAIRS)}" if models else ""
        where += f", as it is for {wording.segment(segments[0])}" if segments and outcome == "missed" else ""
        yield finding(f"target_{outcome}", f"The target of {listed} {words}{where}.", name, "targets", metrics[0])
