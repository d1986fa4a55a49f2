"""Rows whose truth is known, and reports on them."""

import numpy as np

import rocserve

START, DAY = 1_767_225_600, 86_400


def probabilities(random, labels, shift=1.5, prevalence=0.3):
    """Calibrated ones, from normal scores that lie `shift` apart. That may differ by row."""
    odds = np.exp(shift * random.normal(shift * labels) - shift**2 / 2) * prevalence / (1 - prevalence)
    return odds / (1 + odds)


def drawn(rows=3000, seed=0):
    """A source of chance, labels, and columns that have nothing to do with them."""
    random = np.random.default_rng(seed)
    others = {
        "country": random.choice(["India", "Kenya", "Peru"], rows),
        "device": random.choice(["phone", "tablet"], rows),
        "day": random.integers(12, size=rows),
    }
    return random, random.random(rows) < 0.3, others


def report(**fields):
    return rocserve.report(**fields).to_dict()


def told(answer):
    """The first message of each code, in order."""
    messages = {}
    for finding in answer["findings"]:
        messages.setdefault(finding["code"], finding["message"])
    return messages
