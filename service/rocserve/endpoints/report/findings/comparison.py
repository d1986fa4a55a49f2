"""Findings about how models compare, and whether they reach their targets."""

from collections.abc import Iterator, Mapping
from typing import cast

from rocserve.endpoints.compare import wording as compare_wording
from rocserve.endpoints.compare.schema import CalibrationVeto, CompareResponse
from rocserve.endpoints.report.findings.finding import Report, finding
from rocserve.endpoints.report.schema import Finding
from rocserve.render import presenter, wording
from rocserve.render.presenter import follow, standing
from rocserve.render.wording import Interval, in_words, quoted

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
        yield from _pairs(compared)
        yield from _regressed_classes(compared)
    yield from _targets(report)


def _pairs(compared: CompareResponse) -> Iterator[Finding]:
    """A finding for each of the least favourable pairs. It quotes what blocks the pair, or else what decides."""
    deciding, found = list(compared["decided_on"]), []
    blockers: dict[int, str] = {}
    for pointer in compared["blocking"]:
        if (step := pointer.partition("/comparisons/")[2].partition("/")[0]).isdecimal():
            blockers.setdefault(int(step), pointer)
    for index, pair in enumerate(compared["comparisons"]):
        pointer = blockers.get(index, f"/comparisons/{index}")
        place, differences = follow(compared, pointer), presenter.differences(pair)
        verdict = "worse" if place.scope.names else pair["verdict"]
        claim = _VERDICTS[verdict].format(model=quoted(pair["model"]), baseline=quoted(pair["baseline"]))
        if pointer.startswith("/classes/"):  # The finding `regressed_class` has the evidence.
            message = f"{claim}, because a class has regressed."
        elif place.scope.names:
            message = f"{claim} for {', '.join(place.scope.names)}: {_listed({place.path: place.estimate})}."
        elif place.path == "calibration":
            message = f"{claim} in calibration: {compare_wording.calibration(cast(CalibrationVeto, place.target))}."
        else:
            # A veto can stand against deciding metrics that pass, which would read as a contradiction.
            shown = [path for path in dict.fromkeys([place.path, *deciding]) if path in differences]
            shown = [path for path in shown if verdict != "worse" or differences[path]["verdict"] == "worse"]
            message = f"{claim}: {_listed({path: differences[path] for path in shown})}."
            if blocker := place.difference:
                message = f"{message} {compare_wording.missing_evidence(compared, blocker)}".rstrip()
                message += compare_wording.remedy(blocker.estimate, compared["task"])
        found.append(finding(verdict, message, "compare", within=pointer))
    yield from sorted(found, key=lambda each: -list(_VERDICTS).index(each["code"]))[:_MOST_PAIRS]


def _regressed_classes(compared: CompareResponse) -> Iterator[Finding]:
    """A finding for each of the classes that veto with the largest losses."""
    pointers = [pointer for pointer in compared["blocking"] if pointer.startswith("/classes/")]
    vetoes = {pointer: entry for pointer in pointers if (entry := follow(compared, pointer).difference)}
    for pointer, entry in sorted(vetoes.items(), key=lambda veto: standing(veto[1]))[:_MOST_CLASSES]:
        model, baseline = quoted(entry.scope.model), quoted(entry.scope.baseline)
        message = (
            f"{model} is worse than {baseline} for {entry.scope.names[0]}: {_listed({entry.path: entry.estimate})}."
        )
        yield finding("regressed_class", message, "compare", within=pointer)


def _listed(differences: Mapping[str, Interval | None]) -> str:
    defined = ((path, each) for path, each in differences.items() if each and each["value"] is not None)
    return ", ".join(f"{wording.term(path)} {in_words(each, '+')}" for path, each in defined) or "no metric is defined"


def targets(report: Report) -> dict[str, tuple[str, str]]:
    """Each target's outcome, and the first section that judges it."""
    found: dict[str, tuple[str, str]] = {}
    for name, section in report.by_name.items():
        for metric, outcome in (section.get("targets") or {}).items():
            found.setdefault(metric, (outcome, name))
    return found


def _targets(report: Report) -> Iterator[Finding]:
    """One sentence for each outcome."""
    judged, bounds = targets(report), report.request.given().get("targets", {})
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
