"""Writes 120 days of simulated payments to `traffic/`, for docs/guides/production.md, and prints day 28's end.

The days lead up to the date that is given, or to today. Weekends are quiet, and fraud doubles over the whole time,
which is no fault of the model. There are three faults: the model fails in Brazil on days 70 to 81, `account_age` is
null on days 85 to 91, and from day 100 fraud is harder to spot everywhere. A label takes up to ten days.
"""

import sys
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl

DAY = np.timedelta64(1, "D")
first = np.datetime64(sys.argv[1] if sys.argv[1:] else datetime.now(UTC).date()) - 120 * DAY
random = np.random.default_rng(0)
day = np.arange(120).repeat(random.poisson(np.where(np.arange(120) % 7 < 5, 1_200, 700)))
country = random.choice(["Brazil", "France", "India", "Japan"], day.size, p=[0.1, 0.4, 0.3, 0.2])
fraud = random.random(day.size) < 0.06 * (1 + day / 120)
signal = np.where(day < 100, 1.8, 1.2) * ~((country == "Brazil") & (day >= 70) & (day < 82))

rows = pl.DataFrame(
    {
        "id": np.arange(day.size),
        "at": first + day * DAY + random.integers(86_400_000, size=day.size).astype("m8[ms]"),
        "score": 1 / (1 + np.exp(-random.normal(signal * fraud - 2.5))),
        "country": country,
        "channel": random.choice(["web", "app"], day.size),
        "amount": random.lognormal(3, 1, day.size).round(2),
        "account_age": np.where((day >= 85) & (day < 92), np.nan, random.gamma(2, 200, day.size).round()),
    }
)
has_come = day + random.integers(1, 11, size=day.size) < 120
Path("traffic").mkdir(exist_ok=True)
rows.fill_nan(None).write_parquet("traffic/scored.parquet")
rows.select("id", label=fraud).filter(has_come).write_csv("traffic/labels.csv")
print(first + 28 * DAY)
