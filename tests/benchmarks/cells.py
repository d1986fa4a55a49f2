"""A cell is one kind of request, named by endpoint, rows, format and settings: `roc 1M csv labels=text`.

A setting is a member of `Shape`, or else an option of the request.
"""

import json
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

SCORES = {
    "distinct": lambda scores: scores,
    "sorted": lambda scores: scores,
    "tied": lambda scores: scores.round(2),
    "float32": lambda scores: scores.astype(np.float32),
}
LABELS = {"whole": np.array([0, 1]), "boolean": np.array([False, True]), "text": np.array(["genuine", "fraud"])}


@dataclass(frozen=True)
class Shape:
    """The rows themselves. `clusters`, `segments` and `groups` say how many ids there are to draw from."""

    rows: int
    positives: float = 0.05
    scores: str = "distinct"
    labels: str = "whole"
    weights: int = 0
    clusters: int = 0
    segments: int = 0
    groups: int = 0
    classes: int = 0
    models: int = 1
    bad_rows: int = 0
    """So many scores at the end are null, which gets a 422."""

    @property
    def columns_of_scores(self):
        return self.models * (self.classes or 1)


@dataclass(frozen=True)
class Cell:
    endpoint: str
    shape: Shape
    format: str
    options: dict = field(hash=False)
    settings: tuple[str, ...]

    @property
    def name(self):
        rows = self.shape.rows
        size = f"{rows // 10**6}M" if rows % 10**6 == 0 else f"{rows // 1000}k" if rows % 1000 == 0 else str(rows)
        return " ".join([self.endpoint, size, self.format, *self.settings])

    def capped(self, max_rows):
        return replace(self, shape=replace(self.shape, rows=min(self.shape.rows, max_rows or self.shape.rows)))


def cell(name):
    endpoint, size, body_format, *settings = name.split()
    shape, options = {"rows": int(size.replace("k", "000").replace("M", "000000"))}, {}
    for key, value in (setting.split("=") for setting in settings):
        if key in Shape.__annotations__:
            shape[key] = Shape.__annotations__[key](value)
        else:
            options[key] = json.loads(value) if value[0].isdecimal() or value in ("true", "false") else value
    if shape.get("labels") == "text":
        options["positive_label"] = "fraud"
    return Cell(endpoint, Shape(**shape), body_format, options, tuple(settings))


@dataclass(frozen=True, eq=False)
class Rows:
    truth: np.ndarray
    """Each row's class as a number, however `labels` spells it."""
    labels: np.ndarray
    outputs: list[np.ndarray]
    """Each model's scores, or its matrix of them."""
    others: dict[str, np.ndarray]


@lru_cache(maxsize=2)
def rows_of(shape):
    """Seeded probabilities, at full precision, from a model whose ROC AUC is about 0.86."""
    rng = np.random.default_rng(0)
    if shape.classes:
        truth = rng.permutation(shape.rows) % shape.classes
        signal = 1.5 * (truth[:, None] == np.arange(shape.classes))
    else:
        truth = (rng.permutation(shape.rows) < max(2, shape.positives * shape.rows)).astype(np.intp)
        signal = 1.5 * truth - 2

    def output():
        odds = np.exp(rng.normal(signal))
        return SCORES[shape.scores](odds / (odds.sum(axis=1, keepdims=True) if shape.classes else 1 + odds))

    outputs = [output() for _ in range(shape.models)]
    if shape.scores == "sorted":
        order = np.argsort(-outputs[0])
        truth, outputs = truth[order], [scores[order] for scores in outputs]
    if shape.bad_rows:
        outputs[-1][-shape.bad_rows :] = np.nan
    ids = {"clusters": shape.clusters, "segments": shape.segments, "groups": shape.groups}
    others = {name: rng.integers(distinct, size=shape.rows) for name, distinct in ids.items() if distinct}
    if shape.weights:
        others["weights"] = rng.uniform(0.5, 2, shape.rows)
    return Rows(truth, truth if shape.classes else LABELS[shape.labels][truth], outputs, others)
