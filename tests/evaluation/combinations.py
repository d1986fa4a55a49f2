"""Random requests that mix every kind of problem with every option."""

import numpy as np

from tests.contract import FIELDS

COLUMNS = ("labels", "label_matrix", "scores", "score_matrix", "predictions")
COLUMNS += ("weights", "counts", "clusters", "groups", "arms", "costs_fp", "costs_fn")

_ENDPOINTS = ("roc", "pr", "threshold", "compare", "calibration", "gain", "decision", "slices")
_OPTIONS = {
    "direction": ["lower"],
    "confidence": [0.5, 0.999],
    "prevalence": [0.01, 0.7],
    "average": ["weighted", "micro", "one_vs_one"],
    "max_points": [0, 2, 7],
    "bootstrap": [20],
    "fpr_range": [[0, 0.25], [0.5, 1]],
    "tpr_range": [[0.5, 1]],
    "prevalence_sweep": [[0.3, 0.001]],
    "threshold_sweep": [[0.75, 0.25, 9]],
    "top_k": [2],
    "beta": [2],
    "cost_fn": [0, 5],
    "at_fpr": [[0, 0.3]],
    "at_tpr": [[0.5, 1]],
    "margin": [0.3],
    "bins": [1, 3],
    "binning": ["quantile"],
}
_DECISIONS = [
    {},
    {"threshold": 0.5},
    {"optimize": "f1"},
    {"optimize": "mcc", "max_fpr": 0.5},
    {"optimize": "cost"},
    {"min_precision": 0.5},
    {"min_recall": 0.25, "assured": True},
    {"max_flagged_rate": 0.5},
]


def random_request(seed):
    """An endpoint's name and a request, which may or may not have a meaning. Each column is an array."""
    random = np.random.default_rng(seed)

    def pick(values):
        return values[random.integers(len(values))]

    name, rows = pick([*_ENDPOINTS, "threshold", "compare"]), pick([1, 2, 5, 12, 40, 40])
    known = FIELDS[name]
    kind = pick(["binary", "binary", "multiclass", "multilabel"]) if "score_matrix" in known else "binary"
    shape = (rows,) if kind == "binary" else (rows, 3)
    fields = {"labels": random.integers(0, 2 if kind == "binary" else 3, rows)}
    if kind == "multilabel":
        fields = {"label_matrix": random.integers(0, 2, shape)}
    elif kind == "multiclass":
        fields["classes"] = [0, 1, 2]

    def output():
        if "predictions" in known and kind != "multilabel" and random.random() < 0.2:
            return {"predictions": random.integers(0, 2 if kind == "binary" else 3, rows)}
        return {"scores" if kind == "binary" else "score_matrix": random.integers(0, 17, shape) / 16}

    if name == "compare" and random.random() < 0.7:
        fields["models"] = [{"name": model, **output()} for model in "abc"[: pick([2, 3])]]
    else:
        fields |= output() | ({"arms": np.arange(rows) % 2, "baseline": "0"} if name == "compare" else {})
    columns = {
        "weights": random.choice([0.3, 1, 7], rows),
        "counts": random.integers(1, 4, rows),
        "clusters": random.integers(0, 6, rows),
        "groups": random.integers(0, 3, rows),
        "segments": {"shop": random.integers(0, 2, rows), "day": random.integers(0, 3, rows)},
    }
    fields |= {column: values for column, values in columns.items() if column in known and random.random() < 0.3}
    if name == "slices":
        fields["segments"] = columns["segments"]
    if "segments" in fields:
        fields |= {option: True for option in ("gaps", "cross") if option in known and random.random() < 0.5}
    fields |= {
        option: pick(values) for option, values in _OPTIONS.items() if option in known and random.random() < 0.15
    }
    if kind != "binary" and random.random() < 0.5:
        fields["average"] = pick(_OPTIONS["average"])
    if "optimize" in known and kind != "multiclass":
        fields |= pick(_DECISIONS)
    for costs in ("costs_fp", "costs_fn"):
        if costs in known and kind == "binary" and "cost_fn" not in fields and random.random() < 0.3:
            fields[costs] = random.choice([0, 0.7, 2, 90], rows)
    if "k" in known and "groups" in fields and fields.keys().isdisjoint(["weights", "prevalence"]):
        fields["k"] = pick([1, 3])
    return name, fields


def with_extremes(seed, fields):
    """The request with its amounts and options at the ends of what is allowed."""
    random, rows = np.random.default_rng(seed), row_count(fields)
    extremes = {
        "weights": random.choice([1e-49, 3e-7, 1, 1e50], rows),
        "counts": random.choice([1, 2, 10**14], rows),
        "prevalence": random.choice([1e-12, 1 - 1e-12]).item(),
        "confidence": random.choice([1e-6, 1 - 1e-9]).item(),
        "beta": random.choice([1e-6, 1e6]).item(),
        "cost_fn": random.choice([5e-324, 1e15]).item(),
    }
    return fields | {name: extreme for name, extreme in extremes.items() if name in fields}


def with_columns(fields, change):
    """The request with `change(name, column)` in place of each column, wherever it stands."""
    changed = {name: change(name, value) if name in COLUMNS else value for name, value in fields.items()}
    if "models" in fields:
        changed["models"] = [with_columns(model, change) for model in fields["models"]]
    if "segments" in fields:
        changed["segments"] = {by: change("segments", column) for by, column in fields["segments"].items()}
    return changed


def with_scores(fields, change):
    return with_columns(fields, lambda name, column: change(column) if name.startswith("score") else column)


def taken(fields, rows):
    return with_columns(fields, lambda _, column: column[rows])


def row_count(fields):
    return len(fields.get("labels", fields.get("label_matrix")))
