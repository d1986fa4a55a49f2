"""Requests for many samples."""

import numpy as np

from tests.answers import result

_ROWS_AT_ONCE = 300_000


def each_alone(endpoint, samples, **options):
    """An answer for each sample, which is a request's columns."""
    return [result(endpoint, **sample, **options) for sample in samples]


def as_segments(endpoint, samples, **options):
    """The same, more quickly: each sample is a segment. Not for comparisons, nor for chosen thresholds."""
    sizes = [len(next(iter(sample.values()))) for sample in samples]
    at_once, answers = min(max(_ROWS_AT_ONCE // max(sizes), 1), 500), []
    for start in range(0, len(samples), at_once):
        batch = samples[start : start + at_once]
        columns = {name: np.concatenate([sample[name] for sample in batch]) for name in batch[0]}
        segment = np.arange(len(batch)).repeat(sizes[start : start + at_once])
        for name in columns.keys() & {"clusters", "groups"}:
            columns[name] = columns[name] + segment * (columns[name].max() + 1)
        answers += result(endpoint, **columns, **options, segments={"sample": segment})["segments"]
    return answers


def models(**scores):
    """The fields that compare these models with the first."""
    listed = [{"name": name, "scores": each} for name, each in scores.items()]
    return {"models": listed, "baseline": listed[0]["name"], "max_points": 0}
