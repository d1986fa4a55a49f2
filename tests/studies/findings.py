"""What a design finds, and the claims that it is held to."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import binomtest


@dataclass(frozen=True)
class Claim:
    """A table of the study. Without a bound, its figures are only reported."""

    title: str
    least: float | None = None
    most: float | None = None
    is_share: bool = True


COVERAGE = Claim("A 95% interval holds the truth", least=0.92)
WIDTH = Claim("An interval's median width, against 3.92 times the estimate's true spread", is_share=False)
FALSE_ALARM = Claim("Equal models get `better` or `worse`", most=0.06)


@dataclass(frozen=True)
class Finding:
    claim: Claim
    figure: str
    """Its row in the claim's table."""
    value: float
    samples: int

    @classmethod
    def share(cls, claim, figure, happened):
        """From whether something happened in each sample."""
        return cls(claim, figure, float(np.mean(happened)), len(happened))

    @property
    def is_past_bound(self):
        return self._excludes(self.value, self.value)

    @property
    def is_missed(self):
        """Whether it is past its bound by more than the simulation's error: a share's whole 99.9% interval is."""
        if not (self.is_past_bound and self.claim.is_share):
            return self.is_past_bound
        return self._excludes(*binomtest(round(self.value * self.samples), self.samples).proportion_ci(0.999, "wilson"))

    def _excludes(self, low, high):
        least, most = self.claim.least, self.claim.most
        return bool((least is not None and high < least) or (most is not None and low > most))


def column(estimates, member):
    """One member of each estimate, with NaN for null."""
    return np.array([estimate[member] if estimate else None for estimate in estimates], float)


def coverage(figure, estimates, truth, claim=COVERAGE, width=False):
    """How often the intervals hold the truth, which may differ by sample. Most samples must have an interval."""
    low, high = column(estimates, "low"), column(estimates, "high")
    truth = np.broadcast_to(truth, low.shape)
    given = np.isfinite(low) & np.isfinite(truth)
    if given.mean() < 0.5:
        return
    rounding = 1e-9
    yield Finding.share(claim, figure, ~((low > truth + rounding) | (high < truth - rounding))[given])
    if width and (spread := np.std((column(estimates, "value") - truth)[given])) > rounding:
        yield Finding(WIDTH, figure, float(np.nanmedian(high - low) / (3.92 * spread)), int(given.sum()))
