"""Brute force in exact fractions, straight from the definitions. It shares nothing with the service."""

from fractions import Fraction
from itertools import pairwise

from hypothesis import strategies as st


@st.composite
def binary_rows(draw, weighted=True, least_per_class=1):
    """A small request with both classes and many ties."""
    labels = draw(st.permutations([0, 1] * least_per_class + draw(st.lists(st.integers(0, 1), max_size=12))))

    def column(values):
        return draw(st.lists(values, min_size=len(labels), max_size=len(labels)))

    rows = {"labels": labels, "scores": column(st.integers(-4, 6).map(lambda score: score / 4))}
    if weighted and draw(st.booleans()):
        rows["weights"] = column(st.sampled_from([0.1, 0.5, 1, 3, 20]))
    if weighted and draw(st.booleans()):
        rows["counts"] = column(st.integers(1, 4))
    return rows


def _entries(rows):
    ones = [1] * len(rows["labels"])
    columns = rows["labels"], rows["scores"], rows.get("weights", ones), rows.get("counts", ones)
    return [(label, score, Fraction(weight) * count) for label, score, weight, count in zip(*columns, strict=True)]


def confusion(rows, threshold):
    counts = dict.fromkeys(("tp", "fp", "fn", "tn"), Fraction(0))
    for label, score, mass in _entries(rows):
        counts[("tp" if label else "fp") if score >= threshold else ("fn" if label else "tn")] += mass
    return counts


def _over(top, bottom):
    return None if top is None or not bottom else top / bottom


def metrics(tp, fp, fn, tn, beta=1, cost_fp=1, cost_fn=1):
    """None where a metric is undefined."""
    rows, positives, negatives, flagged = tp + fp + fn + tn, tp + fn, fp + tn, tp + fp
    recall, specificity, precision = _over(tp, positives), _over(tn, negatives), _over(tp, flagged)
    both = positives and negatives
    by_chance = (positives * flagged + negatives * (rows - flagged)) / rows**2
    mcc_squared = _over(
        (tp * tn - fp * fn) * abs(tp * tn - fp * fn), positives * negatives * flagged * (rows - flagged)
    )
    simplest = min(cost_fn * positives, cost_fp * negatives)
    return {
        "accuracy": (tp + tn) / rows,
        "balanced_accuracy": (recall + specificity) / 2 if both else None,
        "precision": precision,
        "recall": recall,
        "specificity": specificity,
        "npv": _over(tn, tn + fn),
        "fpr": _over(fp, negatives),
        "fnr": _over(fn, positives),
        "flagged_rate": flagged / rows,
        "f1": _over(2 * tp, positives + flagged),
        "f_beta": _over((1 + beta**2) * tp, beta**2 * positives + flagged),
        "mcc": mcc_squared and (1 if mcc_squared > 0 else -1) * float(abs(mcc_squared)) ** 0.5,
        "kappa": _over((tp + tn) / rows - by_chance, 1 - by_chance),
        "youden": recall + specificity - 1 if both else None,
        "lift": _over(precision, positives / rows),
        "positive_likelihood_ratio": _over(recall, _over(fp, negatives)),
        "negative_likelihood_ratio": _over(_over(fn, positives), specificity),
        "cost": (cost_fp * fp + cost_fn * fn) / rows,
        "savings": _over(simplest - cost_fp * fp - cost_fn * fn, simplest),
    }


def operating_points(rows, **options):
    """For each distinct score, strictest first: the threshold, the counts and the metrics."""
    counts = {threshold: confusion(rows, threshold) for threshold in sorted(set(rows["scores"]), reverse=True)}
    return [{"threshold": threshold, **at, **metrics(**at, **options)} for threshold, at in counts.items()]


def share_of_pairs(rows, credit):
    """The mean, over pairs of a positive and a negative, of `credit` for their scores."""
    entries = _entries(rows)
    pairs = [(high, low, a * b) for label, high, a in entries if label for other, low, b in entries if not other]
    return sum(credit(high, low) * mass for high, low, mass in pairs) / sum(mass for *_, mass in pairs)


def auc(rows):
    return share_of_pairs(rows, lambda positive, negative: (positive > negative) + Fraction(positive == negative, 2))


def average_precision(rows):
    points = [{"recall": 0}, *operating_points(rows)]
    return sum((point["recall"] - before["recall"]) * point["precision"] for before, point in pairwise(points))


def area_under(path, start, stop):
    """Under straight lines through points (x, y), between two values of x."""
    area = 0
    for (x0, y0), (x1, y1) in pairwise(path):
        left, right = max(x0, Fraction(start)), min(x1, Fraction(stop))
        if left < right:
            area += (right - left) * (y0 + (y1 - y0) * ((left + right) / 2 - x0) / (x1 - x0))
    return area
