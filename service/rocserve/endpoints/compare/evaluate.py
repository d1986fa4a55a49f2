"""The evaluation of `/compare`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np

from rocserve.core.arrays import Floats
from rocserve.core.contrasts.comparison import INCONCLUSIVE, VERDICTS, WORSE
from rocserve.core.inference.statistic import Estimate
from rocserve.core.metrics import pr
from rocserve.core.metrics.curves import PR, ROC
from rocserve.dataset.models import Pair, pairs_of
from rocserve.endpoints.compare.calibration_veto import VetoMeasures, check_probabilities
from rocserve.endpoints.compare.differences import contrasts
from rocserve.endpoints.compare.gate import Gate
from rocserve.endpoints.compare.plan import ComparePlan
from rocserve.endpoints.compare.rankings import ModelOrder, dominant, rankings
from rocserve.endpoints.compare.verdicts import Blocker, Judgement, TestedDifference, named, vetoes
from rocserve.errors import Path, echo, pointer
from rocserve.evaluation import checks
from rocserve.evaluation.at_threshold import at_threshold, unmet_constraints
from rocserve.evaluation.binned import BinningBounds, error_bound, largest
from rocserve.evaluation.compared import (
    areas_and_losses,
    at_common_prevalence,
    common_prevalence,
    compared_names,
    depends_on_prevalence,
    statistic_at,
)
from rocserve.evaluation.curves import Curves, curves_of
from rocserve.evaluation.groups import WithinGroups, names_at_k, within_groups
from rocserve.evaluation.mistakes import examples_of, share_of_pair
from rocserve.evaluation.response import response_of
from rocserve.evaluation.results import Evaluation, Inline, RowCounts, SlicedResult
from rocserve.evaluation.slicing import over_slices
from rocserve.evaluation.targets import Outcomes, bound_models, lowest_outcomes
from rocserve.evaluation.views import BinaryView, View, for_roc
from rocserve.evaluation.warnings import Warnings
from rocserve.frozen import frozen
from rocserve.metrics import PAIR_METRICS
from rocserve.schemas.requests import CurveFields, fields_of

_AT_THRESHOLD = ("accuracy", "precision", "recall", "f1")


@frozen
class ModelMeasures:
    name: str
    data: RowCounts | None
    estimates: Inline[Estimate]
    auc_integral: Floats
    within_groups: WithinGroups | None
    decision: Inline[object] | None
    targets: Outcomes | None
    error_bound: BinningBounds | None
    roc: Curves | None
    pr: Curves | None


@frozen
class ComparisonMeasures:
    model: str
    baseline: str
    verdict: list[str]
    dominant: list[str | None]
    prevalence: Floats | None
    differences: Inline[TestedDifference]
    within_groups: dict[str, TestedDifference] | None
    calibration: VetoMeasures | None
    shares: Inline[Estimate]
    """`fixed` and `broken`, unless they decide and so are among `differences`."""
    examples: list[list[dict[str, Any]]] | None

    def at(self, path: Path) -> TestedDifference:
        return (self.differences if len(path) == 1 else self.within_groups or {})[str(path[-1])]


@frozen
class CompareMeasures:
    verdict: list[str]
    blocking: list[list[str]] | None
    """Only at the top level, like `decided_on` and `can_veto`."""
    decided_on: list[dict[str, float]] | None
    can_veto: list[dict[str, float]] | None
    rankings: ModelOrder
    comparisons: tuple[ComparisonMeasures, ...]
    models: tuple[ModelMeasures, ...]
    error_bound: BinningBounds | None
    examples: list[list[dict[str, Any]]] | None
    _blockers: list[Blocker]
    """What keeps the comparisons of all rows from passing. Empty for a segment or a class."""


def evaluate(plan: ComparePlan) -> dict[str, Any]:
    return response_of(compare_models(plan))


def compare_models(plan: ComparePlan) -> Evaluation[CompareMeasures]:
    gate = plan.gate
    measures = over_slices(plan, partial(measure, gate))
    blockers = [*measures.overall.measures._blockers, *_unmet_targets(measures.overall.measures)]
    blockers += _class_vetoes(gate, measures.overall.classes or ())
    if gate.segments:
        blockers += _segment_vetoes(gate, measures)
    blockers.sort(key=lambda blocker: blocker.verdict)
    overall = measures.overall.measures
    overall = replace(
        overall,
        verdict=[VERDICTS[blockers[0].verdict]] if blockers else overall.verdict,
        decided_on=[{pointer(gate.path(metric))[1:]: float(gate.margin(metric)) for metric in gate.deciding}],
        can_veto=[{pointer(path)[1:]: float(margin) for path, margin in gate.veto_margins.items()}],
        blocking=[list(dict.fromkeys(pointer(blocker.path) for blocker in blockers))],
    )
    return replace(measures, overall=replace(measures.overall, measures=overall))


def _targets(measures: CompareMeasures) -> Iterator[tuple[Path, list[str]]]:
    for index, model in enumerate(measures.models):
        for metric, outcomes in (model.targets or {}).items():
            yield ("models", index, "targets", metric), outcomes


def _unmet_targets(overall: CompareMeasures) -> Iterator[Blocker]:
    for path, (outcome,) in _targets(overall):
        if outcome != "met":
            yield Blocker(WORSE if outcome == "missed" else INCONCLUSIVE, path)


def _class_vetoes(gate: Gate, classes: Sequence[SlicedResult[CompareMeasures]]) -> Iterator[Blocker]:
    """The classes that are significantly worse by more than the class margin."""
    if (metric := gate.class_metric) is None:
        return
    first = 0
    for stack in classes:
        highs = np.column_stack([each.at(gate.path(metric)).high for each in stack.measures.comparisons])
        for column, index in np.argwhere(highs < -gate.class_margin).tolist():
            yield Blocker(WORSE, ("classes", first + column, "comparisons", index, *gate.path(metric)))
        first += len(highs)


def _segment_vetoes(gate: Gate, measures: Evaluation[CompareMeasures]) -> Iterator[Blocker]:
    first = 0
    for column in measures.segments:
        found: list[tuple[int, Path]] = [
            (segment, ("comparisons", index, *gate.path(metric)))
            for index, comparison in enumerate(column.result.measures.comparisons)
            for metric in gate.metrics
            for segment in np.flatnonzero(vetoes(gate, metric, comparison.at(gate.path(metric)))).tolist()
        ]
        found += [
            (segment, path)
            for path, outcomes in _targets(column.result.measures)
            for segment, outcome in enumerate(outcomes)
            if outcome == "missed"
        ]
        for segment, path in sorted(found, key=lambda veto: veto[0]):
            yield Blocker(WORSE, ("segments", first + segment, *path))
        first += len(column.values)


def measure(gate: Gate, warnings: Warnings, *views: View) -> CompareMeasures:
    names = [view.output.name for view in views]
    pairs, paths = pairs_of(names, gate.baseline), _compared(views[0], gate)
    is_top = views[0].is_overall
    miscalibrated = [
        check_probabilities(warnings.at("comparisons", index), gate, views[model], views[baseline]) if is_top else None
        for index, (model, baseline) in enumerate(pairs)
    ]
    bound = [] if views[0].is_class else bound_models(views)
    models = tuple(_model(warnings.at("models", index), view, paths, view in bound) for index, view in enumerate(views))
    areas = [
        [each.estimates["auc"].value, each.estimates["average_precision"].value, each.auc_integral] for each in models
    ]
    ranked = rankings(warnings.at("rankings"), names, np.array(areas).transpose(1, 0, 2))

    judgements = _judgements(warnings, gate, views, pairs, paths, miscalibrated)
    verdicts = [judgement.verdict for judgement in judgements]
    comparisons = tuple(
        _comparison(views[model], views[baseline], judgement, named(verdict), len(pairs))
        for (model, baseline), judgement, verdict in zip(pairs, judgements, verdicts, strict=True)
    )
    judged = enumerate(judgements if is_top else ())
    blockers = [blocker for index, judgement in judged for blocker in judgement.blockers(index, pairs[index].model)]
    error, examples = largest(model.error_bound for model in models), examples_of(bound[-1]) if bound else None
    return CompareMeasures(
        named(reduce(np.minimum, verdicts)), None, None, None, ranked, comparisons, models, error, examples, blockers
    )


def _compared(view: View, gate: Gate) -> list[Path]:
    """The paths, within a comparison, of the differences that it reports."""
    plan = view.plan
    of_rows = [] if view.is_class else plan.options.row_metrics
    paths: list[Path] = [(name,) for name in compared_names(plan, [*_AT_THRESHOLD, *of_rows])]
    targets = [metric for metric in plan.targets if metric not in PAIR_METRICS]
    paths += [("within_groups", name) for name in ("auc", "average_precision", *names_at_k(plan)) if gate.within_groups]
    return list(dict.fromkeys([*paths, *map(gate.path, [*gate.metrics, *targets])]))


def _model(warnings: Warnings, view: View, paths: Sequence[Path], is_bound: bool) -> ModelMeasures:
    plan, name = view.plan, view.output.name
    data = checks.data(warnings, view.rows, view.truth if isinstance(view, BinaryView) else None) if plan.arms else None
    message = "{name} has only predictions, so its areas and curves are null."
    warnings.add("undefined", view.output.scores is None and view.is_overall, message, name=echo(name))
    checks.check_scores(warnings, view, auc=view.once(statistic_at, ("auc",)))
    grouped = {str(path[1]): view.once(statistic_at, path) for path in paths if len(path) > 1}
    has_curves = bool(fields_of(plan.request, CurveFields).max_points)
    return ModelMeasures(
        name=name,
        data=data,
        estimates=areas_and_losses(warnings, view, [str(path[0]) for path in paths]),
        auc_integral=view.number(pr.integral),
        within_groups=within_groups(warnings, view, grouped) if grouped else None,
        decision=Inline(vars(at_threshold(warnings, view))) if plan.options.has_decisions else None,
        targets=lowest_outcomes([view]) if is_bound else None,
        error_bound=error_bound(warnings, view),
        roc=curves_of(for_roc(view), ROC) if has_curves else None,
        pr=curves_of(view, PR) if has_curves else None,
    )


def _judgements(
    warnings: Warnings,
    gate: Gate,
    views: Sequence[View],
    pairs: Sequence[Pair],
    paths: Sequence[Path],
    miscalibrated: Sequence[VetoMeasures | None],
) -> list[Judgement]:
    reweighted = [at_common_prevalence(view) for view in views]
    by_path = {}
    for path in paths:
        used = reweighted if depends_on_prevalence(views[0], str(path[-1])) else views
        by_path[path] = contrasts(warnings, gate, path, used, pairs)
    unmet = [{label for label, _ in unmet_constraints(view)} for view in reweighted]
    return [
        Judgement.of(
            warnings.at("comparisons", index),
            gate,
            {path: found[index] for path, found in by_path.items()},
            misses_constraints=bool(unmet[model] - unmet[baseline]),
            calibration=miscalibrated[index],
        )
        for index, (model, baseline) in enumerate(pairs)
    ]


def _positives(view: View) -> Floats:
    """The number of positive observations; for an average, the total over the classes."""
    classes = [view.truth] if isinstance(view, BinaryView) else view.rows.classes
    return view.by_class(each.observations[0] for each in classes).sum(axis=1)  # type: ignore[no-any-return]


def _comparison(
    model: View, baseline: View, judgement: Judgement, verdict: list[str], pairs: int
) -> ComparisonMeasures:
    plan = model.plan
    positives = sum(map(_positives, [model, baseline] if plan.arms else [model]), np.zeros(model.slices))
    differences = {path: judgement.difference(path, positives) for path in judgement.contrasts}
    alpha = plan.alpha / pairs / model.joint_slices
    is_paired = plan.arms is None and plan.options.has_decisions and not model.is_class
    shares = [name for name in PAIR_METRICS if is_paired and (name,) not in differences]
    return ComparisonMeasures(
        model=model.output.name,
        baseline=baseline.output.name,
        verdict=verdict,
        dominant=dominant(model, baseline),
        prevalence=common_prevalence(model) if plan.arms and plan.truth.kind == "binary" else None,
        differences=Inline({str(path[0]): each for path, each in differences.items() if len(path) == 1}),
        within_groups={str(path[1]): each for path, each in differences.items() if len(path) > 1} or None,
        calibration=judgement.calibration,
        shares=Inline({name: share_of_pair(name, model, baseline).estimate(alpha) for name in shares}),
        examples=examples_of(model, baseline) if is_paired else None,
    )
