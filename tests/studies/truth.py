"""A population's true figures, counted without the service's code."""

import numpy as np

_EPSILON = np.finfo(float).eps
_CONSTRAINTS = ("min_precision", "min_recall", "max_fpr", "max_flagged_rate")


@np.errstate(all="ignore")
def metrics_at(tpr, fpr, prevalence, beta=1, cost_fp=1, cost_fn=1):
    tpr, fpr = np.asarray(tpr), np.asarray(fpr)
    tp, fn, fp, tn = prevalence * tpr, prevalence * (1 - tpr), (1 - prevalence) * fpr, (1 - prevalence) * (1 - fpr)
    flagged, covariance = tp + fp, tp - prevalence * (tp + fp)
    return {
        "accuracy": tp + tn,
        "balanced_accuracy": (1 + tpr - fpr) / 2,
        "precision": tp / flagged,
        "recall": tpr,
        "specificity": 1 - fpr,
        "npv": tn / (tn + fn),
        "fpr": fpr,
        "fnr": 1 - tpr,
        "flagged_rate": flagged,
        "f1": 2 * tp / (flagged + prevalence),
        "f_beta": (1 + beta**2) * tp / (flagged + beta**2 * prevalence),
        "mcc": covariance / np.sqrt(prevalence * (1 - prevalence) * flagged * (1 - flagged)),
        "kappa": 2 * covariance / (flagged + prevalence - 2 * flagged * prevalence),
        "youden": tpr - fpr,
        "lift": tpr / flagged,
        "positive_likelihood_ratio": tpr / fpr,
        "negative_likelihood_ratio": (1 - tpr) / (1 - fpr),
        "cost": cost_fp * fp + cost_fn * fn,
        "savings": 1 - (cost_fp * fp + cost_fn * fn) / min(cost_fn * prevalence, cost_fp * (1 - prevalence)),
    }


class Truth:
    """Of a binary population: each class's scores, and the share of the class that each score has."""

    def __init__(self, classes, masses, prevalence):
        self.prevalence = prevalence
        self.scores, place = np.unique(np.concatenate(classes), return_inverse=True)
        places = np.split(place, [len(classes[0])])
        self.masses = [np.bincount(at, mass, self.scores.size) for at, mass in zip(places, masses, strict=True)]
        # The rates from each score up, and last those of flagging nothing.
        totals = [np.append(mass[::-1].cumsum()[::-1], 0) for mass in self.masses]
        self.tpr, self.fpr = (total / total[0] for total in totals)

    @classmethod
    def of(cls, scores, sampling, prevalence=None):
        return cls(scores.classes, sampling.masses(scores), prevalence or sampling.prevalence)

    @classmethod
    def of_rows(cls, positive, scores):
        classes = scores[positive], scores[~positive]
        return cls(classes, [np.full(each.size, 1 / each.size) for each in classes], positive.mean())

    def at(self, threshold, **costs):
        point = self.scores.searchsorted(threshold)
        return metrics_at(self.tpr[point], self.fpr[point], self.prevalence, **costs)

    def threshold_for(self, recall):
        """The threshold with about this recall, of those that flag some rows and not all."""
        return float(self.scores[1 + np.abs(self.tpr[1:-1] - recall).argmin()])

    def threshold_by(self, rule):
        """The threshold that a request's options would choose on the whole population, or None."""
        metrics = metrics_at(self.tpr, self.fpr, self.prevalence, **costs_in(rule))
        objective = aim_of(rule)
        merit = np.nan_to_num(-metrics["cost"] if objective == "cost" else metrics[objective], nan=-np.inf)
        for name in rule.keys() & _CONSTRAINTS:
            merit = np.where(meets(metrics, name, rule[name]), merit, -np.inf)
        if merit.max() == -np.inf:
            return None
        return float(np.append(self.scores, np.inf)[merit.size - 1 - merit[::-1].argmax()])

    def areas(self):
        precision = metrics_at(self.tpr, self.fpr, self.prevalence)["precision"][:-1]
        return {"auc": -np.trapezoid(self.tpr, self.fpr), "average_precision": np.nansum(self.masses[0] * precision)}

    def partial_areas(self, fpr_range=None, tpr_range=None):
        x, y = (self.fpr[::-1], self.tpr[::-1]) if fpr_range else (1 - self.tpr, 1 - self.fpr)
        start, stop = fpr_range or (1 - tpr_range[1], 1 - tpr_range[0])
        grid = start + (stop - start) * (np.arange(50_000) + 0.5) / 50_000
        height, chance = np.interp(grid, x, y).mean(), (start + stop) / 2
        return {
            "partial_auc": height * (stop - start),
            "partial_auc_standardized": (1 + (height - chance) / (1 - chance)) / 2,
        }

    def losses(self):
        given = np.array([self.scores, 1 - self.scores])
        weights = np.array([self.prevalence * self.masses[0], (1 - self.prevalence) * self.masses[1]])
        return {"brier": np.vdot(weights, (1 - given) ** 2), "log_loss": np.vdot(weights, surprise(given))}

    @np.errstate(all="ignore")
    def rates_in_bins(self, bins):
        positives, negatives = (np.bincount(bin_of(self.scores, bins), mass, bins) for mass in self.masses)
        return self.prevalence * positives / (self.prevalence * positives + (1 - self.prevalence) * negatives)


def aim_of(rule):
    return rule.get("optimize", "precision" if "min_recall" in rule else "recall")


def costs_in(options):
    return {name: options[name] for name in options.keys() & {"beta", "cost_fp", "cost_fn"}}


def meets(metrics, constraint, limit):
    value = metrics[constraint[len("min_") :]]
    return value >= limit if constraint.startswith("min_") else value <= limit


def surprise(probability):
    return -np.log(np.clip(probability, _EPSILON, 1 - _EPSILON))


def bin_of(scores, bins):
    """A bin includes its upper edge. The tolerance keeps there a mean of scores that all lie on it."""
    return (np.arange(1, bins) / bins + 1e-12).searchsorted(scores)
