"""Findings as Markdown. Each comes paired with the description of its design."""

from collections import defaultdict

import numpy as np


def _written(claim, value):
    return f"{value:.1%}" if claim.is_share else f"{value:.3g}"


def print_tables(found):
    tables = defaultdict(lambda: defaultdict(list))
    for _, finding in found:
        tables[finding.claim][finding.figure].append(finding)
    for claim, rows in tables.items():
        bounds = (("at least", claim.least), ("at most", claim.most))
        print(f"\n{claim.title}", *(f"({word} {_written(claim, at)})" for word, at in bounds if at is not None))
        print("\n| figure | cases | least | median | most | past the bound | beyond simulation error |")
        print("|---" * 7 + "|")
        for figure, findings in rows.items():
            values = np.quantile([finding.value for finding in findings], [0, 0.5, 1])
            past, missed = sum(each.is_past_bound for each in findings), sum(each.is_missed for each in findings)
            cells = figure, len(findings), *(_written(claim, value) for value in values), past, missed
            print("|", " | ".join(map(str, cells)), "|")


def print_shortfalls(found):
    """A line for each design that is past a bound. A star marks what the simulation's error cannot explain."""
    short = defaultdict(list)
    for design, finding in found:
        if finding.is_past_bound:
            short[design, finding.claim.title].append(
                f"{finding.figure} {_written(finding.claim, finding.value)}{'*' * finding.is_missed}"
            )
    print(
        "",
        *(f"- {design}. {title}: {', '.join(figures)}" for (design, title), figures in short.items()),
        sep="\n",
        flush=True,
    )
