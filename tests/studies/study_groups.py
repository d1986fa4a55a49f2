"""Coverage and width of the areas within groups: a few folds, or many users."""

from dataclasses import dataclass

import numpy as np

from tests.studies.asking import as_segments
from tests.studies.findings import Claim, Finding, column, coverage
from tests.studies.populations import Scores
from tests.studies.sampling import Sampling

FOLDS = Claim("The interval within five like folds, in widths of the pooled one", most=3, is_share=False)


@dataclass(frozen=True)
class Groups:
    scores: Scores
    groups: int
    rows: int
    """In each group."""
    unlike: float = 0
    """In each group, a share of up to this many of the labels is drawn at random."""
    samples = 600

    def findings(self, random, samples):
        drawn = [self._draw(random) for _ in range(samples)]
        for endpoint, name in (("roc", "auc"), ("pr", "average_precision")):
            answers = as_segments(endpoint, drawn, max_points=0)
            within = [answer["within_groups"][name] for answer in answers]
            # The target is a group's mean area. All samples together give it, with a thirtieth of one's error.
            yield from coverage(f"{name} within groups", within, np.nanmean(column(within, "value")))
            if self.groups == 5 and not self.unlike:
                pooled = [answer[name] for answer in answers]
                widths = [column(each, "high") - column(each, "low") for each in (within, pooled)]
                yield Finding(FOLDS, name, float(np.nanmedian(widths[0] / widths[1])), samples)

    def _draw(self, random):
        rows, (scores,) = Sampling(self.groups * self.rows // 4, 0.25).draw(random, self.scores)
        groups = random.integers(self.groups, size=scores.size)
        is_noise = random.random(scores.size) < self.unlike * random.random(self.groups)[groups]
        labels = np.where(is_noise, random.random(scores.size) < 0.25, rows["labels"])
        return {"labels": labels, "scores": scores, "groups": groups}


def designs(half):
    sizes = half.pick(
        ((5, 60), (5, 400), (5, 400, 0.3), (3, 300, 0.2), (10, 100, 0.5), (10, 40), (40, 8), (200, 8, 0.6)),
        ((5, 80), (5, 600), (5, 300, 0.4), (4, 200, 0.2), (8, 150, 0.4), (12, 32), (30, 12), (150, 12, 0.5)),
    )
    for (scores, _), size in zip(half.grid("groups", 2 * len(sizes)), 2 * sizes, strict=True):
        yield Groups(scores, *size)
