"""`make study`: simulates the intervals, verdicts and assured thresholds, and prints how they fare."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import groupby

import numpy as np

from tests.studies.designs import SAMPLES, all_designs, run
from tests.studies.sizes import print_sizes

_MANY_POSITIVES = 300
_MOST_MEDIAN_COVERAGE = 0.98
_MOST_MEDIAN_WIDTH = 1.2


def _table(rows, by, columns):
    print(f"\n| {by} | rates | " + " | ".join(columns) + " | missed |")
    print("|---" * (len(columns) + 3) + "|")
    order = list(dict.fromkeys(row[by] for row in rows))
    for value, members in groupby(sorted(rows, key=lambda row: order.index(row[by])), lambda row: row[by]):
        group = list(members)
        cells = [
            value,
            len(group),
            *(column(group) for column in columns.values()),
            sum(row["missed"] for row in group),
        ]
        print("| " + " | ".join(map(str, cells)) + " |")


def _share(summary, name, at_least=0):
    def column(rows):
        values = [row[name] for row in rows if row["positives"] >= at_least]
        return f"{summary(values):.1%}" if values else ""

    return column


def _power(title):
    return {title: _share(np.median, "power"), "with 300+ positives": _share(np.median, "power", _MANY_POSITIVES)}


def _width(rows):
    return np.nanmedian([row["width"] for row in rows if row["positives"] >= _MANY_POSITIVES] or [0])


def _report(rows):
    """Prints the tables, and returns what fell short."""
    of = {
        study: [row for row in rows if row["study"] == study]
        for study in ("coverage", "false alarm", "gate", "assured")
    }
    worst_and_median = {"worst": _share(max, "rate"), "median": _share(np.median, "rate")}
    coverage = {
        "worst": _share(min, "rate"),
        "median": _share(np.median, "rate"),
        "textbook, worst": _share(min, "textbook"),
        "textbook, median": _share(np.median, "textbook"),
        "width": lambda group: f"{_width(group):.2f}",
    }
    for study, by, columns in (
        ("coverage", "metric", coverage),
        ("coverage", "kind", coverage),
        ("false alarm", "kind", worst_and_median),
        ("gate", "kind", worst_and_median | _power("power")),
        ("assured", "metric", worst_and_median | _power("a threshold is found")),
    ):
        if of[study]:
            print(f"\n### {study}")
            _table(of[study], by, columns)

    short = [
        f"{row['study']} of {row['metric']}: {row['rate']:.1%} in {row['design']}" for row in rows if row["missed"]
    ]
    for metric in dict.fromkeys(row["metric"] for row in of["coverage"]):
        group = [row for row in of["coverage"] if row["metric"] == metric]
        if np.median([row["rate"] for row in group]) > _MOST_MEDIAN_COVERAGE or _width(group) > _MOST_MEDIAN_WIDTH:
            short.append(f"the intervals of {metric} are too wide")
    return short


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=SAMPLES, help="per design")
    parser.add_argument("--only", default="", help="the designs whose description has this text, such as Gate")
    arguments = parser.parse_args()
    designs = [design for design in all_designs() if arguments.only in repr(design)]
    with ProcessPoolExecutor() as pool:
        found = [row for rows in pool.map(partial(run, samples=arguments.samples), designs) for row in rows]
    print(f"{len(designs)} designs, {arguments.samples} samples each")
    shortfalls = _report(found)
    print_sizes()
    print("", *shortfalls or ["Every design keeps its bounds."], sep="\n")
    sys.exit(bool(shortfalls))
