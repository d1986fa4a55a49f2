"""Comparisons in which the challenger has better averages, and a fault that should stop it."""

import numpy as np

CLASSES = 20
# The new model ranks better. Its probabilities are these, with the odds divided by some factor.
RISKS = np.repeat([0.02, 0.18, 0.4, 0.8], 2)


def pair(kind, old, new):
    return {"models": [{"name": "old", kind: old}, {"name": "new", kind: new}], "baseline": "old"}


def lost_class():
    """The recall of class 0 falls from 0.85 to 0.05, and that of every other rises to 0.95."""
    labels = np.arange(CLASSES).repeat(400)
    place, wrong = np.arange(labels.size) % 400, (labels + 1) % CLASSES
    old, new = place < 340, place < np.where(labels == 0, 20, 380)
    return {"labels": labels, **pair("predictions", np.where(old, labels, wrong), np.where(new, labels, wrong))}


def wrong_odds(factor, old=(0.1, 0.6)):
    rows = {"labels": [1, 0] * 4, "counts": [80, 3920, 720, 3280, 400, 600, 800, 200]}
    return rows | pair("scores", np.repeat(old, 4), RISKS / (RISKS + factor * (1 - RISKS)))
