"""Prints half a year of made-up payments as CSV, for docs/monitoring.md.

Fraud doubles over that time, which is no fault of the model. From 18 May it is harder to spot, and from 15 June all
scores run high. The last ten days have no labels yet.
"""

import numpy as np

random = np.random.default_rng(0)
seconds = np.sort(random.integers(182 * 86_400, size=104_000))
times, day = np.datetime64("2026-01-05") + seconds.astype("m8[s]"), seconds // 86_400
fraud = random.random(day.size) < 0.04 * (1 + day / 182)
log_odds = random.normal(np.where(day < 133, 1.75, 1.0) * fraud - 2.5 + 0.6 * (day >= 161))

print("at,label,score")
for time, label, score in zip(
    times, np.where(day < 172, fraud.astype(int).astype(str), ""), 1 / (1 + np.exp(-log_odds)), strict=True
):
    print(f"{time}Z,{label},{score:.4f}")
