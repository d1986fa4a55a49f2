"""Seeded predictions, as a frame."""

import numpy as np
import polars as pl


def predictions(rows=600, seed=0):
    """`new` is clearly better than `old`, `twin` is `new` with a trace of noise, and `region` has three values."""
    random = np.random.default_rng(seed)
    label = (random.random(rows) < 0.3).astype(int)
    new, noise = random.normal(2.0 * label - 1.5), random.normal(size=rows)
    logits = {"old": new + 2 * noise, "new": new, "twin": new + 0.01 * noise}
    scores = {name: 1 / (1 + np.exp(-logit)) for name, logit in logits.items()}
    return pl.DataFrame({"label": label, **scores, "region": random.choice(["north", "south", "west"], rows)})
