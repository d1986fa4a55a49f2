# Written by `python -m rocserve.library.stub` from the endpoints' schemas. Do not edit it.
# ruff: noqa
# fmt: off
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypeVar

from numpy.typing import NDArray

from rocserve.library.results import Record, Result

Table: TypeAlias = Any
"""A DataFrame, a path, a folder or a list of these."""
Column: TypeAlias = Any
"""A list or an array with an entry for each row; with a table, a column's name."""
Columns: TypeAlias = Mapping[str, Column] | Sequence[Any] | Any
"""Columns under their names; with a table, one name or several."""
Label: TypeAlias = str | int | bool
_T = TypeVar("_T")
OneOrMany: TypeAlias = _T | Sequence[_T] | NDArray[Any]

__all__ = ['roc', 'pr', 'threshold', 'compare', 'calibration', 'decision', 'gain', 'report', 'monitor', 'slices', 'columns']

def roc(
    table: Table = None, /, *, labels: Column = None, scores: Columns = None, predictions: Columns = None,
    positive_label: Label | None = None, classes: OneOrMany[Label] | None = None,
    ignore_labels: OneOrMany[Label] | None = None, task: Literal['binary', 'multiclass', 'multilabel'] | None = None,
    weights: Column = None, counts: Column = None, clusters: Column = None, segments: Columns = None,
    numeric_segments: Columns = None, segment_bins: int = 5, segment_edges: Mapping[str, Sequence[float]] | None = None,
    cross: bool = False, drop_missing: bool = False, prevalence: float | None = None, confidence: float = 0.95,
    unlabelled: Literal['estimate', 'drop'] | None = None, strata: Column = None, confidences: Columns = None,
    score_matrix: Columns = None, label_matrix: Column = None, label_sets: Column = None,
    average: Literal['macro', 'weighted', 'micro', 'one_vs_one', 'samples'] = 'macro',
    direction: Literal['higher', 'lower'] = 'higher', bootstrap: int | None = None, seed: int = 0,
    max_points: int = 1000, groups: Column = None, fpr_range: OneOrMany[float] | None = None,
    tpr_range: OneOrMany[float] | None = None, targets: Mapping[str, float] | None = None, gate_segments: bool = True,
    gaps: bool = False, references: Mapping[str, str] | None = None, binned: bool = False,
    at_fpr: OneOrMany[float] | None = None, at_tpr: OneOrMany[float] | None = None, truth: Table = None,
    header: bool | None = None, sheet: str | int | None = None, join: str | Sequence[str] | None = None,
    unmatched_label: str | int | None = None,
) -> RocResponse:
    """The ROC curve and the ROC AUC.

    Read more in the manual: docs/api.md and docs/python.md.

    Returns
    -------
    Result
        The response of `POST /curves/roc`, with its fields as attributes.

    References
    ----------
    .. [1] DeLong et al. (1988). Comparing the areas under two or more correlated receiver operating characteristic curves. Biometrics 44.

    Examples
    --------
    >>> rocserve.roc(labels=[1, 1, 0, 0], scores=[0.9, 0.4, 0.6, 0.1]).auc.value
    0.75
    """

def pr(
    table: Table = None, /, *, labels: Column = None, scores: Columns = None, predictions: Columns = None,
    positive_label: Label | None = None, classes: OneOrMany[Label] | None = None,
    ignore_labels: OneOrMany[Label] | None = None, task: Literal['binary', 'multiclass', 'multilabel'] | None = None,
    weights: Column = None, counts: Column = None, clusters: Column = None, segments: Columns = None,
    numeric_segments: Columns = None, segment_bins: int = 5, segment_edges: Mapping[str, Sequence[float]] | None = None,
    cross: bool = False, drop_missing: bool = False, prevalence: float | None = None, confidence: float = 0.95,
    unlabelled: Literal['estimate', 'drop'] | None = None, strata: Column = None, confidences: Columns = None,
    score_matrix: Columns = None, label_matrix: Column = None, label_sets: Column = None,
    average: Literal['macro', 'weighted', 'micro', 'one_vs_one', 'samples'] = 'macro',
    direction: Literal['higher', 'lower'] = 'higher', bootstrap: int | None = None, seed: int = 0,
    max_points: int = 1000, groups: Column = None, k: int | None = None, targets: Mapping[str, float] | None = None,
    gate_segments: bool = True, gaps: bool = False, references: Mapping[str, str] | None = None, binned: bool = False,
    prevalence_sweep: OneOrMany[float] | None = None, truth: Table = None, header: bool | None = None,
    sheet: str | int | None = None, join: str | Sequence[str] | None = None, unmatched_label: str | int | None = None,
) -> PrResponse:
    """The precision-recall curve and average precision.

    Read more in the manual: docs/api.md and docs/python.md.

    Returns
    -------
    Result
        The response of `POST /curves/pr`, with its fields as attributes.

    References
    ----------
    .. [1] Davis and Goadrich (2006). The relationship between precision-recall and ROC curves. ICML.

    Examples
    --------
    >>> round(rocserve.pr(labels=[1, 1, 0, 0], scores=[0.9, 0.4, 0.6, 0.1]).average_precision.value, 3)
    0.833
    """

def threshold(
    table: Table = None, /, *, labels: Column = None, scores: Columns = None, predictions: Columns = None,
    positive_label: Label | None = None, classes: OneOrMany[Label] | None = None,
    ignore_labels: OneOrMany[Label] | None = None, task: Literal['binary', 'multiclass', 'multilabel'] | None = None,
    weights: Column = None, counts: Column = None, clusters: Column = None, segments: Columns = None,
    numeric_segments: Columns = None, segment_bins: int = 5, segment_edges: Mapping[str, Sequence[float]] | None = None,
    cross: bool = False, drop_missing: bool = False, prevalence: float | None = None, confidence: float = 0.95,
    unlabelled: Literal['estimate', 'drop'] | None = None, strata: Column = None, confidences: Columns = None,
    abstain: OneOrMany[Label | None] | None = None, prediction_sets: Columns = None,
    min_confidence: float | None = None, min_accuracy: float | None = None, examples: int = 0, ids: Column = None,
    score_matrix: Columns = None, label_matrix: Column = None, label_sets: Column = None,
    average: Literal['macro', 'weighted', 'micro', 'one_vs_one', 'samples'] = 'macro',
    direction: Literal['higher', 'lower'] = 'higher', bootstrap: int | None = None, seed: int = 0, beta: float = 1,
    cost_fp: float = 1, cost_fn: float = 1, threshold: float | None = None,
    optimize: Literal['f1', 'f_beta', 'youden', 'mcc', 'accuracy', 'balanced_accuracy', 'precision', 'recall', 'cost'] | None = None,
    min_precision: float | None = None, min_recall: float | None = None, max_fpr: float | None = None,
    max_flagged: float | None = None, max_flagged_rate: float | None = None, assured: bool = False,
    costs_fp: Column = None, costs_fn: Column = None, top_k: int | None = None,
    targets: Mapping[str, float] | None = None, gate_segments: bool = True, gaps: bool = False,
    references: Mapping[str, str] | None = None, thresholds: OneOrMany[float] | None = None,
    threshold_sweep: OneOrMany[float] | None = None, max_points: int = 1000, truth: Table = None,
    header: bool | None = None, sheet: str | int | None = None, join: str | Sequence[str] | None = None,
    unmatched_label: str | int | None = None,
) -> ThresholdResponse:
    """The confusion matrix and its metrics at a given or tuned threshold.

    Read more in the manual: docs/api.md and docs/python.md.

    Returns
    -------
    Result
        The response of `POST /metrics/threshold`, with its fields as attributes.

    References
    ----------
    .. [1] Wilson (1927). Probable inference, the law of succession, and statistical inference. JASA 22.

    Examples
    --------
    A row is predicted positive when its score is at least the threshold.

    >>> result = rocserve.threshold(labels=[1, 1, 0, 0], scores=[0.9, 0.4, 0.6, 0.1], optimize="f1")
    >>> result.threshold, result.metrics.f1.value
    (0.4, 0.8)
    """

def compare(
    table: Table = None, /, *, labels: Column = None, scores: Columns = None, predictions: Columns = None,
    positive_label: Label | None = None, classes: OneOrMany[Label] | None = None,
    ignore_labels: OneOrMany[Label] | None = None, task: Literal['binary', 'multiclass', 'multilabel'] | None = None,
    weights: Column = None, counts: Column = None, clusters: Column = None, segments: Columns = None,
    numeric_segments: Columns = None, segment_bins: int = 5, segment_edges: Mapping[str, Sequence[float]] | None = None,
    cross: bool = False, drop_missing: bool = False, prevalence: float | None = None, confidence: float = 0.95,
    unlabelled: Literal['estimate', 'drop'] | None = None, strata: Column = None, confidences: Columns = None,
    abstain: OneOrMany[Label | None] | None = None, prediction_sets: Columns = None,
    min_confidence: float | None = None, min_accuracy: float | None = None, examples: int = 0, ids: Column = None,
    score_matrix: Columns = None, label_matrix: Column = None, label_sets: Column = None,
    average: Literal['macro', 'weighted', 'micro', 'one_vs_one', 'samples'] = 'macro',
    direction: Literal['higher', 'lower'] = 'higher', bootstrap: int | None = None, seed: int = 0,
    max_points: int = 1000, groups: Column = None, k: int | None = None, fpr_range: OneOrMany[float] | None = None,
    tpr_range: OneOrMany[float] | None = None, beta: float = 1, cost_fp: float = 1, cost_fn: float = 1,
    threshold: float | None = None,
    optimize: Literal['f1', 'f_beta', 'youden', 'mcc', 'accuracy', 'balanced_accuracy', 'precision', 'recall', 'cost'] | None = None,
    min_precision: float | None = None, min_recall: float | None = None, max_fpr: float | None = None,
    max_flagged: float | None = None, max_flagged_rate: float | None = None, assured: bool = False,
    costs_fp: Column = None, costs_fn: Column = None, top_k: int | None = None,
    targets: Mapping[str, float] | None = None, gate_segments: bool = True, binned: bool = False,
    models: Columns = None, baseline: Label | None = None, arms: Column = None,
    thresholds: OneOrMany[float | None] | None = None, directions: OneOrMany[Literal['higher', 'lower']] | None = None,
    margin: float = 0, margins: Mapping[str, float] | None = None, class_margin: float | None = None,
    sequential: bool = False,
    decide_on: OneOrMany[Literal['auc', 'partial_auc_standardized', 'average_precision', 'accuracy', 'balanced_accuracy', 'precision', 'recall', 'specificity', 'npv', 'fpr', 'fnr', 'f1', 'f_beta', 'mcc', 'kappa', 'youden', 'lift', 'positive_likelihood_ratio', 'negative_likelihood_ratio', 'cost', 'savings', 'top_k_accuracy', 'coverage', 'selective_accuracy', 'exact_match', 'hit_rate', 'set_size', 'fixed', 'broken', 'brier', 'log_loss', 'precision_at_k', 'recall_at_k', 'ndcg_at_k']] | None = None,
    truth: Table = None, header: bool | None = None, sheet: str | int | None = None,
    join: str | Sequence[str] | None = None, unmatched_label: str | int | None = None,
) -> CompareResponse:
    """Differences between models, and a verdict for a release gate.

    Read more in the manual: docs/gate.md and docs/python.md.

    Returns
    -------
    Result
        The response of `POST /compare`, with its fields as attributes.

    References
    ----------
    .. [1] DeLong et al. (1988). Comparing the areas under two or more correlated receiver operating characteristic curves. Biometrics 44.
    .. [2] Holm (1979). A simple sequentially rejective multiple test procedure. Scand. J. Statistics 6.

    Examples
    --------
    >>> models = {"old": [0.9, 0.4, 0.6, 0.1], "new": [0.9, 0.7, 0.6, 0.1]}
    >>> result = rocserve.compare(labels=[1, 1, 0, 0], models=models, baseline="old")
    >>> result.comparisons[0].auc.value, result.verdict
    (0.25, 'inconclusive')
    """

def calibration(
    table: Table = None, /, *, labels: Column = None, scores: Columns = None, predictions: Columns = None,
    positive_label: Label | None = None, classes: OneOrMany[Label] | None = None,
    ignore_labels: OneOrMany[Label] | None = None, task: Literal['binary', 'multiclass', 'multilabel'] | None = None,
    weights: Column = None, counts: Column = None, clusters: Column = None, segments: Columns = None,
    numeric_segments: Columns = None, segment_bins: int = 5, segment_edges: Mapping[str, Sequence[float]] | None = None,
    cross: bool = False, drop_missing: bool = False, prevalence: float | None = None, confidence: float = 0.95,
    unlabelled: Literal['estimate', 'drop'] | None = None, strata: Column = None, confidences: Columns = None,
    score_matrix: Columns = None, label_matrix: Column = None, label_sets: Column = None,
    average: Literal['macro', 'weighted', 'micro', 'one_vs_one', 'samples'] = 'macro', gaps: bool = False,
    references: Mapping[str, str] | None = None, bins: int = 10, binning: Literal['uniform', 'quantile'] = 'uniform',
    truth: Table = None, header: bool | None = None, sheet: str | int | None = None,
    join: str | Sequence[str] | None = None, unmatched_label: str | int | None = None,
) -> CalibrationResponse:
    """The calibration curve, the Brier score and the log loss.

    Read more in the manual: docs/api.md and docs/python.md.

    Returns
    -------
    Result
        The response of `POST /curves/calibration`, with its fields as attributes.

    References
    ----------
    .. [1] Cox (1958). Two further applications of a model for binary regression. Biometrika 45.

    Examples
    --------
    >>> round(rocserve.calibration(labels=[1, 1, 0, 0], scores=[0.9, 0.4, 0.6, 0.1]).brier.value, 3)
    0.185
    """

def decision(
    table: Table = None, /, *, labels: Column = None, scores: Columns = None, predictions: Columns = None,
    positive_label: Label | None = None, classes: OneOrMany[Label] | None = None,
    ignore_labels: OneOrMany[Label] | None = None, task: Literal['binary', 'multiclass', 'multilabel'] | None = None,
    weights: Column = None, counts: Column = None, clusters: Column = None, segments: Columns = None,
    numeric_segments: Columns = None, segment_bins: int = 5, segment_edges: Mapping[str, Sequence[float]] | None = None,
    cross: bool = False, drop_missing: bool = False, prevalence: float | None = None, confidence: float = 0.95,
    unlabelled: Literal['estimate', 'drop'] | None = None, strata: Column = None, confidences: Columns = None,
    models: Columns = None, baseline: Label | None = None, thresholds: OneOrMany[float] | None = None,
    truth: Table = None, header: bool | None = None, sheet: str | int | None = None,
    join: str | Sequence[str] | None = None, unmatched_label: str | int | None = None,
) -> DecisionResponse:
    """Decision curve analysis: net benefit by threshold, against treating all or none.

    Read more in the manual: docs/decisions.md and docs/python.md.

    Returns
    -------
    Result
        The response of `POST /curves/decision`, with its fields as attributes.

    References
    ----------
    .. [1] Vickers and Elkin (2006). Decision curve analysis. Medical Decision Making 26.

    Examples
    --------
    >>> rocserve.decision(labels=[1, 1, 0, 0], scores=[0.9, 0.4, 0.6, 0.1], thresholds=[0.2]).curve.net_benefit
    array([0.4375])
    """

def gain(
    table: Table = None, /, *, labels: Column = None, scores: Columns = None, predictions: Columns = None,
    positive_label: Label | None = None, classes: OneOrMany[Label] | None = None,
    ignore_labels: OneOrMany[Label] | None = None, task: Literal['binary', 'multiclass', 'multilabel'] | None = None,
    weights: Column = None, counts: Column = None, clusters: Column = None, segments: Columns = None,
    numeric_segments: Columns = None, segment_bins: int = 5, segment_edges: Mapping[str, Sequence[float]] | None = None,
    cross: bool = False, drop_missing: bool = False, prevalence: float | None = None, confidence: float = 0.95,
    unlabelled: Literal['estimate', 'drop'] | None = None, strata: Column = None, confidences: Columns = None,
    direction: Literal['higher', 'lower'] = 'higher', bootstrap: int | None = None, seed: int = 0,
    max_points: int = 1000, gaps: bool = False, references: Mapping[str, str] | None = None, bins: int = 10,
    truth: Table = None, header: bool | None = None, sheet: str | int | None = None,
    join: str | Sequence[str] | None = None, unmatched_label: str | int | None = None,
) -> GainResponse:
    """Cumulative gain, lift and the decile table.

    Read more in the manual: docs/api.md and docs/python.md.

    Returns
    -------
    Result
        The response of `POST /curves/gain`, with its fields as attributes.

    References
    ----------
    .. [1] Ling and Li (1998). Data mining for direct marketing: problems and solutions. KDD.

    Examples
    --------
    >>> rocserve.gain(labels=[1, 1, 0, 0], scores=[0.9, 0.4, 0.6, 0.1], bins=4).quantiles.lift.round(2).tolist()
    [2.0, 1.0, 1.33, 1.0]
    """

def report(
    table: Table = None, /, *, labels: Column = None, scores: Columns = None, predictions: Columns = None,
    positive_label: Label | None = None, classes: OneOrMany[Label] | None = None,
    ignore_labels: OneOrMany[Label] | None = None, task: Literal['binary', 'multiclass', 'multilabel'] | None = None,
    weights: Column = None, counts: Column = None, clusters: Column = None, segments: Columns = None,
    numeric_segments: Columns = None, segment_bins: int | None = None,
    segment_edges: Mapping[str, Sequence[float]] | None = None, cross: bool = False, drop_missing: bool = False,
    prevalence: float | None = None, confidence: float = 0.95, unlabelled: Literal['estimate', 'drop'] | None = None,
    strata: Column = None, confidences: Columns = None, abstain: OneOrMany[Label | None] | None = None,
    prediction_sets: Columns = None, min_confidence: float | None = None, min_accuracy: float | None = None,
    examples: int = 0, ids: Column = None, score_matrix: Columns = None, label_matrix: Column = None,
    label_sets: Column = None, average: Literal['macro', 'weighted', 'micro', 'one_vs_one', 'samples'] = 'macro',
    direction: Literal['higher', 'lower'] = 'higher', bootstrap: int | None = None, seed: int = 0,
    max_points: int = 1000, groups: Column = None, k: int | None = None, fpr_range: OneOrMany[float] | None = None,
    tpr_range: OneOrMany[float] | None = None, beta: float = 1, cost_fp: float = 1, cost_fn: float = 1,
    threshold: float | None = None,
    optimize: Literal['f1', 'f_beta', 'youden', 'mcc', 'accuracy', 'balanced_accuracy', 'precision', 'recall', 'cost'] | None = None,
    min_precision: float | None = None, min_recall: float | None = None, max_fpr: float | None = None,
    max_flagged: float | None = None, max_flagged_rate: float | None = None, assured: bool = False,
    costs_fp: Column = None, costs_fn: Column = None, top_k: int | None = None,
    targets: Mapping[str, float] | None = None, gate_segments: bool = True, binned: bool = False,
    models: Columns = None, baseline: Label | None = None, arms: Column = None,
    thresholds: OneOrMany[float | None] | None = None, directions: OneOrMany[Literal['higher', 'lower']] | None = None,
    margin: float | None = None, margins: Mapping[str, float] | None = None, class_margin: float | None = None,
    sequential: bool = False,
    decide_on: OneOrMany[Literal['auc', 'partial_auc_standardized', 'average_precision', 'accuracy', 'balanced_accuracy', 'precision', 'recall', 'specificity', 'npv', 'fpr', 'fnr', 'f1', 'f_beta', 'mcc', 'kappa', 'youden', 'lift', 'positive_likelihood_ratio', 'negative_likelihood_ratio', 'cost', 'savings', 'top_k_accuracy', 'coverage', 'selective_accuracy', 'exact_match', 'hit_rate', 'set_size', 'fixed', 'broken', 'brier', 'log_loss', 'precision_at_k', 'recall_at_k', 'ndcg_at_k']] | None = None,
    gaps: bool = False, references: Mapping[str, str] | None = None, at_fpr: OneOrMany[float] | None = None,
    at_tpr: OneOrMany[float] | None = None, prevalence_sweep: OneOrMany[float] | None = None,
    threshold_sweep: OneOrMany[float] | None = None, bins: int = 10,
    binning: Literal['uniform', 'quantile'] = 'uniform', max_slices: int = 5, times: Column = None,
    features: Columns = None, numeric_features: Columns = None, period: Literal['hour', 'day', 'week', 'month'] = 'day',
    timezone: str = 'UTC', reference_until: Any | None = None, as_of: Any | None = None,
    labelled_until: Any | None = None, label_delay: Any | None = None, max_psi: float = 0.1,
    also_positive: OneOrMany[str] | None = None, truth: Table = None, header: bool | None = None,
    sheet: str | int | None = None, join: str | Sequence[str] | None = None, unmatched_label: str | int | None = None,
) -> ReportResponse:
    """Findings in plain words, and the response of every endpoint that applies.

    Read more in the manual: docs/report.md and docs/python.md.

    Returns
    -------
    Result
        The response of `POST /report`, with its fields as attributes.

    Examples
    --------
    >>> result = rocserve.report(
    ...     labels=[1, 1, 0, 1, 0, 0],
    ...     scores=[0.9, 0.8, 0.7, 0.4, 0.3, 0.1],
    ... )
    """

def monitor(
    table: Table = None, /, *, labels: Column = None, scores: Columns = None, predictions: Columns = None,
    positive_label: Label | None = None, classes: OneOrMany[Label] | None = None,
    ignore_labels: OneOrMany[Label] | None = None, task: Literal['binary', 'multiclass', 'multilabel'] | None = None,
    weights: Column = None, counts: Column = None, clusters: Column = None, segments: Columns = None,
    numeric_segments: Columns = None, segment_bins: int = 5, segment_edges: Mapping[str, Sequence[float]] | None = None,
    cross: bool = False, drop_missing: bool = False, prevalence: float | None = None, confidence: float = 0.95,
    confidences: Columns = None, abstain: OneOrMany[Label | None] | None = None, score_matrix: Columns = None,
    label_matrix: Column = None, label_sets: Column = None,
    average: Literal['macro', 'weighted', 'micro', 'one_vs_one', 'samples'] = 'macro',
    fpr_range: OneOrMany[float] | None = None, tpr_range: OneOrMany[float] | None = None,
    direction: Literal['higher', 'lower'] = 'higher', beta: float = 1, cost_fp: float = 1, cost_fn: float = 1,
    times: Column = None, features: Columns = None, numeric_features: Columns = None,
    period: Literal['hour', 'day', 'week', 'month'] = 'day', timezone: str = 'UTC', reference_until: Any | None = None,
    as_of: Any | None = None, labelled_until: Any | None = None, label_delay: Any | None = None,
    threshold: float | None = None, margin: float = 0.02, margins: Mapping[str, float] | None = None,
    class_margin: float | None = None,
    decide_on: OneOrMany[Literal['auc', 'partial_auc_standardized', 'average_precision', 'accuracy', 'balanced_accuracy', 'precision', 'recall', 'specificity', 'npv', 'fpr', 'fnr', 'f1', 'f_beta', 'mcc', 'kappa', 'youden', 'lift', 'positive_likelihood_ratio', 'negative_likelihood_ratio', 'cost', 'savings', 'top_k_accuracy', 'coverage', 'selective_accuracy', 'exact_match', 'hit_rate', 'set_size', 'fixed', 'broken', 'brier', 'log_loss', 'precision_at_k', 'recall_at_k', 'ndcg_at_k']] | None = None,
    max_psi: float = 0.1, truth: Table = None, header: bool | None = None, sheet: str | int | None = None,
    join: str | Sequence[str] | None = None, unmatched_label: str | int | None = None,
) -> MonitorResponse:
    """Metrics by period, with alarms for degradation, drift and missing data.

    Read more in the manual: docs/monitoring.md and docs/python.md.

    Returns
    -------
    Result
        The response of `POST /monitor`, with its fields as attributes.

    References
    ----------
    .. [1] Yurdakul and Naranjo (2020). Statistical properties of the population stability index. J. Risk Model Val.

    Examples
    --------
    >>> result = rocserve.monitor(
    ...     labels=[1, 1, 0, 1, 0, 0],
    ...     scores=[0.9, 0.8, 0.7, 0.4, 0.3, 0.1],
    ...     times=['2026-03-01', '2026-03-02', '2026-03-01', '2026-03-02', '2026-03-01', '2026-03-02'],
    ...     reference_until='2026-03-02',
    ... )
    """

def slices(
    table: Table = None, /, *, labels: Column = None, scores: Columns = None, predictions: Columns = None,
    positive_label: Label | None = None, classes: OneOrMany[Label] | None = None,
    ignore_labels: OneOrMany[Label] | None = None, task: Literal['binary', 'multiclass', 'multilabel'] | None = None,
    weights: Column = None, counts: Column = None, clusters: Column = None, segments: Columns = None,
    numeric_segments: Columns = None, segment_bins: int = 8, segment_edges: Mapping[str, Sequence[float]] | None = None,
    cross: bool = False, drop_missing: bool = False, prevalence: float | None = None, confidence: float = 0.95,
    confidences: Columns = None, abstain: OneOrMany[Label | None] | None = None, score_matrix: Columns = None,
    label_matrix: Column = None, label_sets: Column = None,
    average: Literal['macro', 'weighted', 'micro', 'one_vs_one', 'samples'] = 'macro',
    direction: Literal['higher', 'lower'] = 'higher', models: Columns = None, baseline: Label | None = None,
    directions: OneOrMany[Literal['higher', 'lower']] | None = None, margin: float = 0.02,
    threshold: float | None = None, thresholds: OneOrMany[float | None] | None = None, max_slices: int = 5,
    truth: Table = None, header: bool | None = None, sheet: str | int | None = None,
    join: str | Sequence[str] | None = None, unmatched_label: str | int | None = None,
) -> SlicesResponse:
    """The groups of rows where a model does worse than its scores predict, or than a baseline.

    Read more in the manual: docs/segments.md and docs/python.md.

    Returns
    -------
    Result
        The response of `POST /slices`, with its fields as attributes.

    References
    ----------
    .. [1] van Klaveren et al. (2016). A new concordance measure for risk prediction models. Stat Med 35.

    Examples
    --------
    >>> result = rocserve.slices(
    ...     labels=[1, 1, 0, 0, 1, 1, 0, 0],
    ...     scores=[0.8, 0.2, 0.8, 0.2, 0.8, 0.2, 0.8, 0.2],
    ...     counts=[180, 20, 100, 900, 80, 120, 100, 900],
    ...     segments={'device': ['phone', 'phone', 'phone', 'phone', 'tablet', 'tablet', 'tablet', 'tablet']},
    ... )
    """

def columns(
    table: Table = None, /, *, header: bool | None = None, sheet: str | int | None = None,
) -> ColumnsResponse:
    """What a table holds: each column's type, nulls and values.

    Read more in the manual: docs/tables.md and docs/python.md.

    Returns
    -------
    Result
        The response of `POST /columns`, with its fields as attributes.

    Examples
    --------
    >>> import polars
    >>> [label] = rocserve.columns(polars.DataFrame({"label": ["spam", "ham", "ham", None]})).columns
    >>> label.missing, label.values, label.counts
    (1, ['ham', 'spam'], [2, 1])
    """

class Alarm(Record):
    kind: Literal['degraded', 'drifted', 'missing']
    """Whether a metric got worse, a distribution moved, or rows or labels stopped."""
    metric: str
    """A metric's name; for `drifted`, one of `null_rate`, `mean_rank`, `rank_spread`, `share`, `flagged_rate` and `psi`; for `missing`, `rows` or `labels`."""
    since: str
    """The period in which the change is estimated to have begun."""
    raised: str
    """The period in which the evidence became sufficient."""
    until: str | None
    """The period that showed the recovery; null while the alarm stands."""
    before: float
    """The mean of the earlier periods outside alarms."""
    after: float
    """The mean of the episode's periods."""
    conditions: list[Condition]
    """The segment, if the alarm is about one."""
    label: str
    """The class, if the alarm is about one."""
    feature: str
    """The feature, if the alarm is about one."""
    category: str
    """For a feature's `share`: the value. Absent for all rarer values."""
    output: Literal['scores', 'predictions', 'confidences']
    """For drift in the model's own output: which part of it."""
class AreasWithinGroups(GroupCounts, TopK):
    auc: Estimate
    """The mean of the groups' ROC AUCs."""
    average_precision: Estimate
    """The mean of the groups' average precisions."""
class AtK(Record):
    precision_at_k: Estimate
    """With `k`: the number of positives among a group's first `k` rows, divided by `k`."""
    recall_at_k: Estimate
    """With `k`: the fraction of a group's positives that is among its first `k` rows."""
    ndcg_at_k: Estimate
    """With `k`: the normalized discounted cumulative gain of a group's first `k` rows."""
class AtThresholds(Record):
    thresholds: NDArray[Any]
    """The distinct thresholds, in ascending order."""
    low: NDArray[Any]
    """The lower limit of the pointwise confidence interval."""
    high: NDArray[Any]
    """The upper limit of the pointwise confidence interval."""
class BinaryCalibration(Record):
    slope: Estimate
    """Binary: the calibration slope. Ideally 1; below 1 means overconfident."""
    intercept: Estimate
    """Binary: the calibration intercept, with the slope fixed at 1. Ideally 0."""
    observed_expected: Estimate
    """Binary: the O/E ratio, positives / sum of probabilities. Ideally 1."""
    calibration_error: Estimate
    """Binary: the debiased root mean square calibration error."""
    smooth_curve: SmoothCurve | None
    """Binary: a spline-based curve; null if there are too few rows."""
class CalibrationClass(OfClass, WithGaps, CalibrationResult): ...
class CalibrationCurve(Record):
    mean_score: NDArray[Any]
    """The mean predicted probability."""
    positive_rate: NDArray[Any]
    """The observed fraction of positives."""
    low: NDArray[Any]
    """The lower confidence limit of `positive_rate`."""
    high: NDArray[Any]
    """The upper confidence limit of `positive_rate`."""
    rows: NDArray[Any]
    """The number of rows in the bin, with `counts` expanded."""
class CalibrationResponse(Response, BinaryCalibration, CalibrationResult, Result):
    classes: list[CalibrationClass]
    """The one-vs-rest result for each class."""
    segments: list[CalibrationSegment]
    """The result for each value of each segment column."""
class CalibrationResult(Record):
    brier: Estimate
    """The Brier score: the mean squared error of the probabilities."""
    log_loss: Estimate
    """Cross-entropy: the mean negative log probability of the true class."""
    expected_calibration_error: float | None
    """ECE: the weighted mean of |positive_rate - mean_score|."""
    curve: CalibrationCurve | None
    """The calibration curve; for multiclass, that of the top label."""
class CalibrationSegment(OfSegment, WithGaps, BinaryCalibration, CalibrationResult):
    classes: list[CalibrationClass]
    """The one-vs-rest result for each class."""
class CalibrationVeto(Record):
    model: ModelCalibration
    """The model's calibration."""
    baseline: ModelCalibration
    """The baseline's calibration."""
class Caveat(Record):
    code: str
    """The kind of warning, such as `few_positives`. More may be added."""
    message: str
    """A description of the warning."""
    pointer: str
    """A JSON Pointer to the part of the response that it concerns."""
class ColumnDescription(Record):
    name: str
    """The column's name, as used in a query."""
    type: Literal['number', 'text', 'boolean', 'time', 'nested']
    """The type of its values. A JSON Pointer can reach into a `nested` column."""
    missing: int
    """The number of nulls."""
    distinct: int
    """The number of distinct values, excluding null."""
    min: float
    """For numbers: the smallest finite value."""
    max: float
    """For numbers: the largest finite value."""
    earliest: str
    """For times: the first, in ISO 8601. A time without an offset counts as UTC."""
    latest: str
    """For times: the last."""
    values: list[str]
    """The distinct values, most frequent first, if there are at most 100."""
    counts: list[int]
    """The frequency of each of `values`."""
class ColumnsResponse(Result):
    rows: int
    """The number of rows, excluding the header and empty rows."""
    columns: list[ColumnDescription]
    """The columns that have a name, in the table's order."""
    sheet: str
    """For a workbook: the sheet that is described."""
    sheets: list[str]
    """For a workbook: its visible sheets."""
class CompareClass(OfClass, CompareResult): ...
class CompareResponse(Response, WithTargets, CompareResult, Result):
    decided_on: dict[str, float]
    """The path of each deciding metric in a comparison, with its margin."""
    can_veto: dict[str, float]
    """The same for the metrics that can only veto, such as `classes/f1`."""
    blocking: list[str]
    """JSON Pointers to what keeps `verdict` from passing, the `worse` ones first."""
    examples: list[Example]
    """With `examples`: the last challenger's errors."""
    classes: list[CompareClass]
    """The one-vs-rest result for each class."""
    segments: list[CompareSegment]
    """The result for each value of each segment column."""
class CompareResult(WithErrorBound):
    verdict: Literal['worse', 'inconclusive', 'non_inferior', 'better']
    """The gate's verdict: the lowest over the deciding metrics, unless there is a veto."""
    models: list[ModelResult]
    """Each model's own metrics, in order."""
    rankings: Rankings
    """The models in order of each area."""
    comparisons: list[Comparison]
    """The differences, model minus baseline."""
class CompareSegment(OfSegment, WithTargets, CompareResult):
    classes: list[CompareClass]
    """The one-vs-rest result for each class."""
class Comparison(Differences):
    model: str
    """The model's name."""
    baseline: str
    """The baseline's name."""
    verdict: Literal['worse', 'inconclusive', 'non_inferior', 'better']
    """This pair's verdict: that of the deciding metrics, unless another vetoes."""
    fixed: Share
    """The fraction of rows that the model gets right and the baseline gets wrong."""
    broken: Share
    """The fraction of rows that the baseline gets right and the model gets wrong."""
    examples: list[Example]
    """With `examples`: broken rows, the most confident first."""
    dominant: str | None
    """The model whose ROC curve dominates the other's, if either does."""
    within_groups: DifferencesWithinGroups
    """With `groups`: the differences within them."""
    calibration: CalibrationVeto
    """If calibration vetoes: that of both models."""
    prevalence: float | None
    """For binary `arms`: the prevalence that both are reweighted to."""
class Condition(Record):
    by: str
    """The name of the column."""
    value: str | None
    """The value. Null stands for the rows that have none."""
    above: float | None
    """The range's exclusive lower bound; null if it has none."""
    at_most: float | None
    """The range's inclusive upper bound; null if it has none."""
class Confusion(Record):
    tp: float
    """True positives."""
    fp: float
    """False positives."""
    fn: float
    """False negatives."""
    tn: float
    """True negatives."""
class CoverageCurve(Record):
    thresholds: NDArray[Any]
    """Each point's `min_confidence`."""
    coverage: NDArray[Any]
    """The fraction of all rows that is answered."""
    selective_accuracy: NDArray[Any]
    """The accuracy on the answered rows."""
    thinned: bool
    """Whether points were left out to fit `max_points`."""
class Curve(Record):
    thresholds: NDArray[Any]
    """Each point's threshold, strictest first. A mean over classes has none."""
    thinned: bool
    """Whether points were omitted to fit `max_points`."""
    low: NDArray[Any]
    """With `bootstrap`: the lower limit of the pointwise confidence band."""
    high: NDArray[Any]
    """With `bootstrap`: the upper limit of the pointwise confidence band."""
class Data(Record):
    rows: int
    """Rows used, with `counts` expanded."""
    dropped: int
    """Rows dropped for a missing value, an ignored label, or a label that is not final."""
    unlabelled: int
    """With `estimate`, at the top level: the rows without a label."""
    positives: float | None
    """The total weight of the positive rows."""
    negatives: float | None
    """The total weight of the negative rows."""
    prevalence: float | None
    """The observed fraction of positives."""
    positive_label: str | None
    """The label of the positive class."""
    clusters: int
    """With `clusters`: their number, such as of patients."""
class Decision(Record):
    threshold: float | None
    """The threshold used; null with `predictions`, or if none qualifies."""
    threshold_interval: ThresholdInterval
    """For a tuned threshold: its confidence interval."""
    confusion: Confusion | None
    """The counts; null if no threshold qualifies. An average has none."""
    metrics: Metrics | None
    """The metrics; null if no threshold qualifies."""
    matrix: Matrix
    """For a multiclass problem: the confusion matrix."""
    min_confidence: float | None
    """The cut-off that was given or chosen; null if none qualifies."""
    min_confidence_interval: ThresholdInterval
    """For a chosen cut-off: its interval."""
    coverage_curve: CoverageCurve | None
    """Multiclass, with confidences; null if no row is answered."""
class DecisionComparison(Record):
    model: str
    """The name of the candidate model."""
    baseline: str
    """The name of the model that it is compared with."""
    curve: DifferenceCurve | None
    """The curve; null if there is only one class and a `prevalence` is stated."""
class DecisionCurve(AtThresholds):
    net_benefit: NDArray[Any]
    """The net benefit at threshold t: (tp - fp * t / (1 - t)) / n."""
    treat_all: NDArray[Any]
    """The net benefit of treating every row."""
class DecisionModel(Record):
    name: str
    """The model's name."""
    curve: DecisionCurve | None
    """The curve; null if there is only one class and a `prevalence` is stated."""
class DecisionResponse(Response, DecisionResult, Result):
    segments: list[DecisionSegment]
    """The result for each value of each segment column."""
class DecisionResult(Record):
    curve: DecisionCurve | None
    """The curve; null if there is only one class and a `prevalence` is stated."""
    models: list[DecisionModel]
    """With `models`, in place of `curve`: each model's curve, in order."""
    comparisons: list[DecisionComparison]
    """With `models`: their differences from the baseline."""
class DecisionSegment(OfSegment, DecisionResult): ...
class Difference(Estimate):
    p_value: float | None
    """Two-sided: DeLong for `auc`, McNemar where it applies, else a z-test."""
    adjusted_p_value: float | None
    """Holm-adjusted across this metric's comparisons."""
    verdict: Literal['worse', 'inconclusive', 'non_inferior', 'better']
    """The outcome of comparing the interval with 0 and the non-inferiority margin."""
    positives_needed: int | None
    """If `inconclusive`: the positives needed to pass with 80% power."""
class DifferenceCurve(AtThresholds):
    difference: NDArray[Any]
    """The difference in net benefit."""
class Differences(Record):
    auc: Difference
    """The area under the ROC curve. Ties count half, and the standard error is DeLong's."""
    partial_auc_standardized: Difference
    """The partial AUC with McClish's correction, so that chance is 0.5 and a perfect model is 1."""
    average_precision: Difference
    """Average precision: the mean of the precision at each positive, without interpolation, as in scikit-learn."""
    accuracy: Difference
    """The fraction of rows that are predicted correctly."""
    balanced_accuracy: Difference
    """The mean of each class's recall."""
    precision: Difference
    """Positive predictive value: tp / (tp + fp)."""
    recall: Difference
    """Sensitivity, or true positive rate: tp / (tp + fn)."""
    specificity: Difference
    """True negative rate: tn / (tn + fp)."""
    npv: Difference
    """Negative predictive value: tn / (tn + fn)."""
    fpr: Difference
    """False positive rate: fp / (fp + tn)."""
    fnr: Difference
    """False negative rate: fn / (fn + tp)."""
    f1: Difference
    """The harmonic mean of precision and recall."""
    f_beta: Difference
    """The F-score in which recall counts `beta` times as much as precision."""
    mcc: Difference
    """The Matthews correlation coefficient between labels and predictions."""
    kappa: Difference
    """Cohen's kappa: the agreement beyond chance."""
    youden: Difference
    """Youden's J: recall minus the false positive rate."""
    lift: Difference
    """Precision divided by prevalence."""
    positive_likelihood_ratio: Difference
    """LR+: recall divided by the false positive rate."""
    negative_likelihood_ratio: Difference
    """LR-: the false negative rate divided by specificity."""
    cost: Difference
    """The mean misclassification cost per row."""
    savings: Difference
    """1 - `cost` / the cost of the cheaper of the two constant classifiers."""
    top_k_accuracy: Difference
    """With `top_k`: how often the true class is among that many highest scores."""
    coverage: Difference
    """If the model may abstain: the fraction of rows that it answers."""
    selective_accuracy: Difference
    """If the model may abstain: its accuracy on the rows that it answers."""
    exact_match: Difference
    """Multilabel: the fraction of rows whose whole set is right, or subset accuracy."""
    hit_rate: Difference
    """With `prediction_sets`: the fraction of rows whose set holds a true label."""
    set_size: Difference
    """With `prediction_sets`: the mean number of labels in a set."""
    brier: Difference
    """The mean squared error of the probabilities, summed over the classes of a multiclass problem."""
    log_loss: Difference
    """Cross-entropy: the mean negative logarithm of the probability given to the true class."""
class DifferencesAtK(Record):
    precision_at_k: Difference
    """With `k`: the number of positives among a group's first `k` rows, divided by `k`."""
    recall_at_k: Difference
    """With `k`: the fraction of a group's positives that is among its first `k` rows."""
    ndcg_at_k: Difference
    """With `k`: the normalized discounted cumulative gain of a group's first `k` rows."""
class DifferencesWithinGroups(DifferencesAtK):
    auc: Difference
    """The difference in the mean ROC AUC."""
    average_precision: Difference
    """The difference in the mean average precision."""
class ErrorBound(Record):
    auc: float | None
    """For the ROC AUC."""
    average_precision: float | None
    """For average precision."""
class Estimate(Record):
    value: float | None
    """The point estimate."""
    low: float | None
    """The lower limit of the confidence interval."""
    high: float | None
    """The upper limit of the confidence interval."""
    standard_error: float | None
    """The standard error of the estimate."""
    expected: float | None
    """At a tuned threshold: the value to expect on new data."""
class Example(Record):
    row: int
    """The row's position as sent, counted from 0."""
    id: str | None
    """With `ids`: the row's id."""
    label: str
    """The true label."""
    label_set: list[str]
    """In place of `label`: the true labels of a multilabel row."""
    prediction: str | None
    """The predicted label; null if the model abstains."""
    prediction_set: list[str]
    """In place of `prediction`: the predicted labels."""
    score: float
    """In place of `prediction`: the score of a binary model."""
    confidence: float | None
    """Multiclass: the confidence, or the highest score."""
class Finding(Record):
    code: str
    """The kind of finding, such as `weak_slice`. More may be added."""
    message: str
    """The finding in plain words."""
    pointer: str
    """A JSON Pointer to its evidence in this response."""
class GainCurve(Curve, GainPoints): ...
class GainPoints(Record):
    flagged_rate: NDArray[Any]
    """The fraction of all rows that are predicted positive."""
    gain: NDArray[Any]
    """The cumulative gain: the fraction of positives captured, which is recall."""
    lift: NDArray[Any]
    """The cumulative lift: `gain` / `flagged_rate`. Random selection has 1."""
class GainResponse(Response, GainResult, Result):
    segments: list[GainSegment]
    """The result for each value of each segment column."""
class GainResult(Record):
    curve: GainCurve | None
    """The curve; null if there is only one class, and left out if `max_points` is 0."""
    quantiles: Quantiles | None
    """The decile table, with `bins` rows; null if there is one class."""
class GainSegment(OfSegment, WithGaps, GainResult): ...
class Gap(Estimate):
    reference: float | None
    """The reference's value of the metric."""
    p_value: float | None
    """Two-sided, against a gap of 0; consistent with the interval."""
    adjusted_p_value: float | None
    """Holm-adjusted across this metric's gaps."""
    ratio: Estimate
    """For a rate: segment / reference, also Bonferroni-adjusted."""
class Gaps(Record):
    auc: Gap
    """In ROC AUC. The default reference is the mean AUC of the column's other segments."""
    average_precision: Gap
    """In average precision, with every segment at the overall prevalence."""
    brier: Gap
    """In Brier score."""
    log_loss: Gap
    """In log loss."""
    slope: Gap
    """Binary: in calibration slope. The default reference is the other segments' mean."""
    intercept: Gap
    """Binary: in calibration intercept. Above 0, the same probability means more risk here."""
    flagged_rate: Gap
    """In the fraction of rows predicted positive: the selection rate."""
    recall: Gap
    """In recall."""
    fpr: Gap
    """In false positive rate."""
    precision: Gap
    """In precision."""
    accuracy: Gap
    """In accuracy."""
class GroupCounts(Record):
    used: int
    """Groups that have both classes."""
    skipped: int
    """Groups that have only one class."""
class Join(Record):
    matched: int
    """Rows whose id is in the truth."""
    rows_without_truth: int
    """Rows whose id is not in the truth."""
    truth_without_rows: int
    """Ids in the truth that no row has."""
class Ks(Record):
    value: float | None
    """The maximum of |TPR - FPR| over all thresholds."""
    threshold: float | None
    """The threshold that attains the maximum."""
class Losses(Record):
    brier: Estimate
    """The mean squared error of the probabilities, summed over the classes of a multiclass problem."""
    log_loss: Estimate
    """Cross-entropy: the mean negative logarithm of the probability given to the true class."""
class Matrix(Record):
    classes: list[str]
    """The classes, in the order of the rows and columns."""
    rows: NDArray[Any]
    """Weighted counts. A row is an actual class and a column a predicted one."""
    abstained: NDArray[Any]
    """If the model may abstain: the abstentions in each actual class."""
class Metrics(Record):
    accuracy: Estimate
    """The fraction of rows that are predicted correctly."""
    balanced_accuracy: Estimate
    """The mean of each class's recall."""
    precision: Estimate
    """Positive predictive value: tp / (tp + fp)."""
    recall: Estimate
    """Sensitivity, or true positive rate: tp / (tp + fn)."""
    specificity: Estimate
    """True negative rate: tn / (tn + fp)."""
    npv: Estimate
    """Negative predictive value: tn / (tn + fn)."""
    fpr: Estimate
    """False positive rate: fp / (fp + tn)."""
    fnr: Estimate
    """False negative rate: fn / (fn + tp)."""
    flagged_rate: Estimate
    """The fraction of rows that are predicted positive."""
    f1: Estimate
    """The harmonic mean of precision and recall."""
    f_beta: Estimate
    """The F-score in which recall counts `beta` times as much as precision."""
    mcc: Estimate
    """The Matthews correlation coefficient between labels and predictions."""
    kappa: Estimate
    """Cohen's kappa: the agreement beyond chance."""
    youden: Estimate
    """Youden's J: recall minus the false positive rate."""
    lift: Estimate
    """Precision divided by prevalence."""
    positive_likelihood_ratio: Estimate
    """LR+: recall divided by the false positive rate."""
    negative_likelihood_ratio: Estimate
    """LR-: the false negative rate divided by specificity."""
    cost: Estimate
    """The mean misclassification cost per row."""
    savings: Estimate
    """1 - `cost` / the cost of the cheaper of the two constant classifiers."""
    top_k_accuracy: Estimate
    """With `top_k`: how often the true class is among that many highest scores."""
    coverage: Estimate
    """If the model may abstain: the fraction of rows that it answers."""
    selective_accuracy: Estimate
    """If the model may abstain: its accuracy on the rows that it answers."""
    exact_match: Estimate
    """Multilabel: the fraction of rows whose whole set is right, or subset accuracy."""
    hit_rate: Estimate
    """With `prediction_sets`: the fraction of rows whose set holds a true label."""
    set_size: Estimate
    """With `prediction_sets`: the mean number of labels in a set."""
class ModelCalibration(Record):
    calibration_error: Estimate
    """The debiased root mean square calibration error. Ideally 0."""
    observed_expected: Estimate
    """The O/E ratio: positives / sum of probabilities. Ideally 1."""
class ModelResult(Losses, Decision, WithErrorBound, WithTargets):
    name: str
    """The model's name."""
    data: Data
    """With `arms`: the rows that this model scored."""
    auc: Estimate
    """The area under the ROC curve. Ties count half, and the standard error is DeLong's."""
    partial_auc_standardized: Estimate
    """The partial AUC with McClish's correction, so that chance is 0.5 and a perfect model is 1."""
    average_precision: Estimate
    """Average precision: the mean of the precision at each positive, without interpolation, as in scikit-learn."""
    auc_integral: float | None
    """The exact area under the Davis-Goadrich interpolation of the precision-recall curve."""
    within_groups: AreasWithinGroups
    """With `groups`: the within-group means."""
    roc: RocCurve | None
    """The curve; null if there is only one class, and left out if `max_points` is 0."""
    pr: PrCurve | None
    """The curve; null if there is only one class, and left out if `max_points` is 0."""
class MonitorResponse(WithSource, WithWarnings, Result):
    task: Literal['binary', 'multiclass', 'multilabel']
    """The kind of problem that the request was read as."""
    data: PeriodData
    """All rows."""
    ongoing: list[Literal['degraded', 'drifted', 'missing']]
    """The kinds of alarm that stand."""
    alarms: list[Alarm]
    """Every episode, in the order in which they were raised."""
    first_alarm: str | None
    """The `start` of the first period with an alarm."""
    last_judged: str | None
    """The `start` of the last period that was judged on its labels."""
    margins: dict[str, float]
    """For each metric that can raise `degraded`: the margin in force."""
    reference: Span
    """The first periods. Its metrics are the means over them."""
    periods: list[Period]
    """Every period from the first to the last, empty ones too."""
class OfClass(WithData):
    label: str
    """The class, which is evaluated one-vs-rest."""
class OfSegment(WithData):
    by: str
    """The name of the segment column. For a pair, both names."""
    value: str | None
    """The segment's value. For a range or a pair, a description for display."""
    conditions: list[Condition]
    """The segment's definition: one condition, or two for a pair."""
class OperatingPoint(Record):
    rate: float
    """The requested rate."""
    threshold: float | None
    """The threshold; null without a curve, or for an average over classes."""
    tpr: Estimate
    """The true positive rate (sensitivity)."""
    fpr: Estimate
    """The false positive rate (1 - specificity)."""
class Period(Span):
    in_reference: bool
    """Whether it is part of the reference."""
    changes: dict[str, Difference] | None
    """By metric: this period minus the reference's mean, both at the reference's prevalence. The intervals are of sampling error, and Bonferroni-adjusted over the periods. Null if the period is not judged."""
    not_judged: str | None
    """Null if judged on labels; else `unfinished`, `labels_pending`, `too_few_labels`, or `undefined` if both classes occur and yet no deciding metric has a value."""
    psi: Estimate
    """The population stability index of the scores, or else the predictions."""
    alarms: list[Literal['degraded', 'drifted', 'missing']]
    """The kinds of alarm that stand in this period."""
class PeriodData(Data): ...
class PrClass(OfClass, WithGaps, PrResult): ...
class PrCurve(Curve):
    recall: NDArray[Any]
    """Recall: tp / (tp + fn)."""
    precision: NDArray[Any]
    """Precision: tp / (tp + fp)."""
class PrResponse(Response, WithTargets, PrResult, Result):
    classes: list[PrClass]
    """The one-vs-rest result for each class."""
    segments: list[PrSegment]
    """The result for each value of each segment column."""
class PrResult(WithErrorBound):
    average_precision: Estimate
    """Average precision: the mean of the precision at each positive, without interpolation, as in scikit-learn."""
    auc_integral: float | None
    """The exact area under the Davis-Goadrich interpolation of the precision-recall curve."""
    auc_trapezoid: float | None
    """The area by the trapezoidal rule, from recall 0 and precision 1. Biased."""
    baseline: float | None
    """The precision of a random classifier, which is the prevalence."""
    curve: PrCurve | None
    """The curve; null if there is only one class, and left out if `max_points` is 0."""
    prevalence_sweep: PrevalenceSweep
    """The areas at each requested prevalence."""
    within_groups: PrWithinGroups
    """With `groups`: the mean of the groups' metrics."""
class PrSegment(OfSegment, WithGaps, WithTargets, PrResult):
    classes: list[PrClass]
    """The one-vs-rest result for each class."""
class PrWithinGroups(GroupCounts, TopK):
    average_precision: Estimate
    """The mean over groups; weighted by size if `average` is `weighted`."""
class PrevalenceSweep(Record):
    prevalence: NDArray[Any]
    """The prevalences, in the order of the request."""
    average_precision: NDArray[Any]
    """Average precision: the mean of the precision at each positive, without interpolation, as in scikit-learn."""
    auc_integral: NDArray[Any]
    """The exact area under the Davis-Goadrich interpolation of the precision-recall curve."""
class Quantiles(GainPoints):
    thresholds: NDArray[Any]
    """Each point's threshold."""
class Rankings(Record):
    auc: list[str]
    """By ROC AUC."""
    average_precision: list[str]
    """By average precision."""
    auc_integral: list[str]
    """By the exact precision-recall area."""
class ReportResponse(WithData, WithSampling, WithSource, WithTargets, Result):
    findings: list[Finding]
    """At most ten, the most important first."""
    examples: list[Example]
    """With `examples`: the errors that `threshold` lists."""
    task: Literal['binary', 'multiclass', 'multilabel']
    """The kind of problem that the request was read as."""
    compare: CompareResponse
    """With `models` or `arms`."""
    roc: RocResponse
    """With scores."""
    pr: PrResponse
    """With scores."""
    threshold: ThresholdResponse
    """With a threshold, probabilities or predictions."""
    calibration: CalibrationResponse
    """With probabilities."""
    decision: DecisionResponse
    """With binary probabilities."""
    gain: GainResponse
    """With binary scores."""
    slices: SlicesResponse
    """A search of the segments, or else of a table's other columns."""
    monitor: MonitorResponse
    """With `times`, for a binary or multiclass problem."""
    baseline_calibration: CalibrationResponse
    """With `models`: the baseline's, on all rows."""
    files: list[str]
    """The names of the files that were read, without their folders."""
    merged_labels: dict[str, list[str]]
    """By class, or by `positive` and `negative`: its labels, if several."""
    left_out: dict[str, str]
    """For a section that these rows do not allow: what its endpoint says."""
class Response(WithData, WithSampling, WithSource, WithWarnings):
    task: Literal['binary', 'multiclass', 'multilabel']
    """The type of problem, as given or inferred."""
class RocClass(OfClass, WithGaps, RocResult): ...
class RocCurve(Curve):
    fpr: NDArray[Any]
    """The false positive rate (1 - specificity)."""
    tpr: NDArray[Any]
    """The true positive rate (sensitivity)."""
class RocResponse(Response, WithTargets, RocResult, Result):
    classes: list[RocClass]
    """The one-vs-rest result for each class."""
    segments: list[RocSegment]
    """The result for each value of each segment column."""
class RocResult(WithErrorBound):
    auc: Estimate
    """The area under the ROC curve. Ties count half, and the standard error is DeLong's."""
    partial_auc: Estimate
    """The partial AUC over `fpr_range` or `tpr_range`, unscaled."""
    partial_auc_standardized: Estimate
    """The partial AUC with McClish's correction, so that chance is 0.5 and a perfect model is 1."""
    at_fpr: list[OperatingPoint]
    """The point for each rate in `at_fpr`, in order."""
    at_tpr: list[OperatingPoint]
    """The point for each rate in `at_tpr`, in order."""
    ks: Ks
    """The Kolmogorov-Smirnov statistic. An average over classes has none."""
    gini: float | None
    """The Gini coefficient (Somers' D): 2 * AUC - 1."""
    equal_error_rate: float | None
    """The false positive rate where it equals the false negative rate."""
    tied_pairs: float | None
    """The fraction of positive-negative pairs with tied scores."""
    curve: RocCurve | None
    """The curve; null if there is only one class, and left out if `max_points` is 0."""
    within_groups: RocWithinGroups
    """With `groups`: the mean of the groups' ROC AUCs."""
class RocSegment(OfSegment, WithGaps, WithTargets, RocResult):
    classes: list[RocClass]
    """The one-vs-rest result for each class."""
class RocWithinGroups(GroupCounts):
    auc: Estimate
    """The mean of the groups' ROC AUCs; weighted by size if `average` is `weighted`."""
class Share(Estimate):
    verdict: Literal['worse', 'inconclusive', 'non_inferior', 'better']
    """Where the interval lies against 0 and the margin."""
    p_value: float | None
    """A two-sided z-test against 0."""
    adjusted_p_value: float | None
    """Holm's, across the comparisons."""
    positives_needed: int | None
    """If `inconclusive`: about how many would settle it."""
class SkippedColumn(Record):
    name: str
    """The column's name."""
    reason: str
    """Why not, in plain words."""
    leak: Condition
    """For a possible leak: the condition that gives the outcome away."""
class SlicesResponse(Response, Result):
    searched: int
    """The number of candidates: conditions, and pairs of them, with enough rows."""
    slices: list[WeakSlice]
    """The significant slices, in the order found."""
    skipped_columns: list[SkippedColumn]
    """The columns that were not searched."""
class SmoothCurve(Record):
    scores: NDArray[Any]
    """Evenly spaced probabilities, over the range that the rows cover."""
    positive_rate: NDArray[Any]
    """The fitted fraction of positives at each probability."""
    low: NDArray[Any]
    """The lower confidence limit of `positive_rate`."""
    high: NDArray[Any]
    """The upper confidence limit of `positive_rate`."""
class Span(Record):
    start: str
    """Its first moment, in ISO 8601 with the offset of `timezone`."""
    end: str
    """The first moment after it."""
    data: PeriodData
    """Its rows."""
    auc: Estimate
    """The area under the ROC curve. Ties count half, and the standard error is DeLong's."""
    partial_auc_standardized: Estimate
    """The partial AUC with McClish's correction, so that chance is 0.5 and a perfect model is 1."""
    average_precision: Estimate
    """Average precision: the mean of the precision at each positive, without interpolation, as in scikit-learn."""
    brier: Estimate
    """If it is in `decide_on`: the mean squared error."""
    log_loss: Estimate
    """If it is in `decide_on`: the log loss."""
    metrics: Metrics | None
    """With a `threshold` or predicted classes: their metrics."""
    flagged_rate: Estimate
    """The share of all rows that is predicted positive."""
class Stratum(Record):
    description: str
    """What these rows have in common, for a person to read."""
    rows: int
    """All of its rows, labelled or not."""
    labelled: int
    """Its rows that have a label."""
    weight: float
    """`rows` over `labelled`. With no label it is 0, and the rows are left out."""
class ThresholdClass(OfClass, WithGaps, ThresholdResult): ...
class ThresholdInterval(Record):
    low: float | None
    """The lower limit, on the scale of the scores."""
    high: float | None
    """The upper limit, on the scale of the scores."""
class ThresholdResponse(Response, WithTargets, ThresholdResult, Result):
    examples: list[Example]
    """With `examples`: the most confident errors."""
    classes: list[ThresholdClass]
    """The one-vs-rest result for each class."""
    segments: list[ThresholdSegment]
    """The result for each value of each segment column."""
class ThresholdResult(Decision):
    threshold_sweep: ThresholdSweep
    """The results at each requested threshold."""
class ThresholdSegment(OfSegment, WithGaps, WithTargets, ThresholdResult):
    classes: list[ThresholdClass]
    """The one-vs-rest result for each class."""
class ThresholdSweep(Record):
    thresholds: NDArray[Any]
    """The thresholds."""
    tp: NDArray[Any]
    """True positives."""
    fp: NDArray[Any]
    """False positives."""
    fn: NDArray[Any]
    """False negatives."""
    tn: NDArray[Any]
    """True negatives."""
    precision: NDArray[Any]
    """Precision; null where no row is predicted positive."""
    recall: NDArray[Any]
    """Recall; null if there are no positives."""
    fpr: NDArray[Any]
    """The false positive rate; null if there are no negatives."""
    f1: NDArray[Any]
    """F1; null where no row is positive or predicted positive."""
class TopK(AtK):
    with_positives: int
    """With `k`: the groups that have a positive. Means at `k` use these."""
class WeakSlice(WithData):
    conditions: list[Condition]
    """What the rows have in common: one condition, or two."""
    metric: Literal['auc', 'observed_expected', 'accuracy', 'constant_score']
    """The fault: a worse ranking, too many or too few positives, more errors, or nearly always one score."""
    against: Literal['expected', 'baseline']
    """Whether the model is worse than its own scores predict, or has regressed."""
    estimate: Estimate
    """The metric on these rows. Its interval does not allow for the search."""
    reference: float
    """The expected value or the baseline's; 1 for `observed_expected`; other rows' for `constant_score`."""
    difference: Estimate
    """The estimate minus the reference. Its interval allows for the search."""
    recall: Estimate
    """With a threshold: the recall here, and the `expected` one."""
    fpr: Estimate
    """With a threshold: the false positive rate, and the `expected` one."""
class WithData(Record):
    data: Data
    """The rows that this result is computed from."""
class WithErrorBound(Record):
    error_bound: ErrorBound
    """With `binned`: bounds on the error from binning. They hold for every model."""
class WithGaps(Record):
    gaps: Gaps
    """With `gaps`, in a segment that is not itself the reference."""
class WithSampling(Record):
    sampling: list[Stratum]
    """With `unlabelled: estimate`: the strata behind the weights."""
class WithSource(Record):
    columns_used: dict[str, list[str]]
    """For a table: the columns read for each field."""
    sheet: str
    """For a workbook: the sheet that was read. Of several, the first one's."""
    join: Join
    """With `join`: the numbers of matched and unmatched rows."""
class WithTargets(Record):
    targets: dict[str, Literal['missed', 'inconclusive', 'met']]
    """With `targets`: whether each one is met."""
class WithWarnings(Record):
    warnings: list[Caveat]
    """Reasons why metrics are undefined or may mislead. At most 100."""
