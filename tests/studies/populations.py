"""Populations of scores, from formulas and from trained models. Each is a finite list, so its truth can be counted."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from joblib import Memory
from scipy import stats
from scipy.special import expit, softmax
from sklearn.datasets import make_classification
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

_SIZE = 2**16
_TRAINING_ROWS = 3_000
_on_disk = Memory(Path(__file__).parents[2] / ".study_cache", verbose=0).cache

_LEVELS = (np.arange(_SIZE) + 0.5) / _SIZE
_NORMAL = stats.norm.ppf(_LEVELS)


def _shifted(values):
    return lambda shift: (values() + shift, values())


def _rated(cuts):
    middles = np.array([cuts[0] - 0.5, *np.add(cuts[1:], cuts[:-1]) / 2, cuts[-1] + 0.5])
    return lambda shift: [middles[np.searchsorted(cuts, values)] for values in (_NORMAL + shift, _NORMAL)]


def _every(nth, these, others):
    return np.where(np.arange(_SIZE) % nth, others, these)


# From the distance between the classes to the log odds of the positives and of the negatives.
SHAPES = {
    "normal": _shifted(lambda: _NORMAL),
    "unequal": lambda shift: (2 * _NORMAL + 1.5 * shift, _NORMAL),
    "hard positives": lambda shift: (_NORMAL + shift * _every(4, 0.25, 1.5), _NORMAL),
    "heavy tails": _shifted(cache(lambda: stats.t(3).ppf(_LEVELS))),
    "five ratings": _rated([-0.3, 0.5, 1.3, 2.1]),
    "skewed": _shifted(lambda: stats.gumbel_r.ppf(_LEVELS) * 0.8),
    "narrow positives": lambda shift: (0.6 * _NORMAL + 0.85 * shift, _NORMAL),
    "hard negatives": lambda shift: (_NORMAL + 1.2 * shift, _NORMAL + shift * _every(12, 0.9, 0)),
    "laplace": _shifted(lambda: stats.laplace.ppf(_LEVELS) * 0.8),
    "ten ratings": _rated(np.linspace(-1, 3, 9)),
}

# A learner, and the share of labels that are drawn at random.
MODELS = {
    "forest": (RandomForestClassifier(50, random_state=0), 0.01),
    "boosting": (HistGradientBoostingClassifier(max_iter=60, random_state=0), 0.0),
    "tree": (DecisionTreeClassifier(max_depth=5, random_state=0), 0.01),
    "noisy logistic": (LogisticRegression(), 0.1),
    "extra trees": (ExtraTreesClassifier(80, random_state=1), 0.005),
    "small forest": (RandomForestClassifier(25, max_features=0.5, random_state=1), 0.02),
    "noisy boosting": (HistGradientBoostingClassifier(max_iter=100, learning_rate=0.2, random_state=1), 0.06),
    "leafy tree": (DecisionTreeClassifier(min_samples_leaf=20, random_state=1), 0.0),
    "naive Bayes": (GaussianNB(), 0.02),
}


@_on_disk
def _trained(learner, noise, shares, separation, seed, rows):
    """The labels of new rows, and the probabilities that the learner gives them."""
    features, labels = make_classification(
        _TRAINING_ROWS + rows,
        n_features=12,
        n_informative=7,
        n_classes=len(shares),
        weights=shares,
        flip_y=noise,
        class_sep=separation,
        random_state=seed,
    )
    learner.fit(features[:_TRAINING_ROWS], labels[:_TRAINING_ROWS])
    return labels[_TRAINING_ROWS:], learner.predict_proba(features[_TRAINING_ROWS:])


def _predictions(name, shares, shift, rows):
    return _trained(*MODELS[name], list(shares), 0.4 + shift / 3, list(MODELS).index(name), rows)


@dataclass(frozen=True)
class Scores:
    """A binary population. `name` is a shape or a model, and `shift` says how far apart the classes lie."""

    name: str
    shift: float

    @classmethod
    def with_area(cls, area):
        return cls("normal", float(stats.norm.ppf(area) * 2**0.5))

    @property
    def classes(self):
        """The probabilities given to the positives, and to the negatives, each in ascending order."""
        return _classes(self.name, self.shift)


@cache
def _classes(name, shift):
    if name in SHAPES:
        return [np.sort(expit(values - shift / 2)) for values in SHAPES[name](shift)]
    labels, probabilities = _predictions(name, (0.75, 0.25), shift, 2 * _SIZE)
    return [np.sort(probabilities[labels == label, 1]) for label in (1, 0)]


def class_rows(name, classes, imbalance, shift):
    """The labels and probabilities of a multiclass population. Its commonest class is `imbalance` times its rarest."""
    shares = np.geomspace(1, imbalance, classes)
    shares /= shares.sum()
    if name in MODELS:
        return _predictions(name, shares.tolist(), shift, _SIZE)
    random = np.random.default_rng(0)
    labels = random.choice(classes, _SIZE, p=shares)
    own, other = (random.choice(values, (_SIZE, classes)) for values in SHAPES[name](shift))
    return labels, softmax(shift * np.where(labels[:, None] == np.arange(classes), own, other) + np.log(shares), axis=1)
