"""Real populations, and the probabilities that trained models give them. A population's truth can be counted.

    problem = Problem(half.pick("flights", "ratings"), "binary")
    rows = problem.draw(random, 2_000)
    problem.labels[rows], problem.scores(Model("boosting"))[rows], problem.population.iloc[rows]

Scores are cached in `rocserve-studies` under the user's cache folder, so each model is trained once.
"""

import os
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from joblib import Memory
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

from tests.studies.real_sources import SOURCES

LEARNERS = ("boosting", "forest", "logistic")

_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rocserve-studies"
# Of a lost class's training rows, one in so many is kept.
_KEPT_OF_LOST_CLASS = 50


@dataclass(frozen=True)
class Model:
    """How a model is trained and served."""

    learner: str
    seed: int = 0
    """A logistic model has no randomness, so every seed gives the same one."""
    share: float = 0.5
    """The share of the reserved rows that it is trained on."""
    balanced: bool = False
    """Whether the classes get equal weight, which spoils the probabilities."""
    lost_class: str | None = None
    """A class or label that it is trained almost without."""
    broken_feature: str | None = None
    """A numeric feature that is served as its median."""

    def estimator(self):
        shared = {"random_state": self.seed, "class_weight": "balanced" if self.balanced else None}
        encoder, numbers = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1), "passthrough"
        if self.learner == "boosting":
            learner = HistGradientBoostingClassifier(max_iter=60, l2_regularization=5, max_features=0.7, **shared)
        elif self.learner == "forest":
            learner = RandomForestClassifier(40, min_samples_leaf=5, **shared)
        else:
            encoder = OneHotEncoder(handle_unknown="ignore")
            numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
            learner = LogisticRegression(max_iter=1_000, tol=1e-3, **shared)
        categories = make_column_selector(dtype_include="category")
        return make_pipeline(make_column_transformer((encoder, categories), remainder=numbers), learner)


@dataclass(frozen=True)
class Problem:
    """A task of a source in `real_sources.py`. Its arrays are of the population, on which no model is trained."""

    source: str
    task: str

    @cached_property
    def _source(self):
        return SOURCES[self.source]()

    @cached_property
    def population(self):
        """A frame of the features, with `time`, `date` and `unit`."""
        return self._source.rows[self._source.reserved :].reset_index(drop=True)

    @cached_property
    def classes(self):
        """The names of the classes or labels, in the order of the scores' columns. None if the task is binary."""
        truth = self._source.truth[self.task]
        if self.task == "multiclass":
            return list(truth.cat.categories)
        return list(truth.columns) if self.task == "multilabel" else None

    @cached_property
    def _all_labels(self):
        truth = self._source.truth[self.task]
        return (truth.cat.codes if self.task == "multiclass" else truth).to_numpy(np.int8)

    @property
    def labels(self):
        """0 and 1, a matrix of those, or positions in `classes`."""
        return self._all_labels[self._source.reserved :]

    def scores(self, model):
        """The model's probabilities: of the positive class, or with a column for each of `classes`."""
        return _scores(self, model)

    def draw(self, random, rows):
        """The positions of an independent sample."""
        return random.integers(len(self.labels), size=rows)

    def draw_days(self, random, days):
        """The positions of each of so many whole days. They are drawn at random, so the series is steady."""
        by_day = list(self.population.groupby("date").indices.values())
        return [by_day[day] for day in random.integers(len(by_day), size=days)]

    def labels_from(self, random, scores):
        """Labels drawn from some probabilities, which are then those of a model that cannot be improved."""
        if self.task == "multiclass":
            return (random.random((len(scores), 1)) > scores.cumsum(axis=1)[:, :-1]).sum(axis=1)
        return (random.random(scores.shape) < scores).astype(np.int8)


def with_odds(scores, factor):
    """Probabilities whose odds are multiplied by a factor, as after an uncorrected resampling of the classes."""
    return factor * scores / (1 - scores + factor * scores)


@cache
def _scores(problem, model):
    source, estimator = problem._source, model.estimator()
    columns, rows = source.features[problem.task], np.arange(round(model.share * source.reserved))
    labels, served = problem._all_labels[rows], problem.population[columns]
    if model.lost_class is not None:
        column = problem.classes.index(model.lost_class)
        is_lost = labels == column if problem.task == "multiclass" else labels[:, column] == 1
        rows = np.setdiff1d(rows, np.delete(rows[is_lost], np.s_[::_KEPT_OF_LOST_CLASS]))
    if model.broken_feature is not None:
        served = served.assign(**{model.broken_feature: served[model.broken_feature].median()})
    if problem.task == "multilabel":
        estimator = OneVsRestClassifier(estimator)
    trained = Memory(_CACHE, verbose=0).cache(_trained)
    classes, found = trained(estimator, source.rows[columns].iloc[rows], labels[rows], served)
    scores = np.zeros((len(served), len(problem.classes or (0, 1))))
    scores[:, classes] = found  # A very small class may have no training row.
    return scores if problem.classes else scores[:, 1].copy()


def _trained(estimator, features, labels, served):
    """The cache's key is all of these arguments, so a change to a learner or a feature trains anew."""
    estimator.fit(features, labels)
    return estimator.classes_, estimator.predict_proba(served).astype(np.float32)
