"""Series with their names, and their episodes as the response lists them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, cast, get_args

import numpy as np

from rocserve.core.arrays import Bools
from rocserve.core.contrasts.alarms import Episodes, Series
from rocserve.endpoints.monitor.schema import Alarm
from rocserve.schemas.responses import AlarmKind

# The members of an alarm that say what it is about: its `kind`, its `metric`, and its segment, class or column.
Subject = Mapping[str, Any]


class Watched(NamedTuple):
    series: Series
    subjects: Sequence[Subject]

    @classmethod
    def joined(cls, parts: Sequence["Watched"]) -> "Watched":
        return cls(Series.joined([part.series for part in parts]), [each for part in parts for each in part.subjects])


class Found(NamedTuple):
    """Episodes, with the subjects of the series that they refer to."""

    episodes: Episodes
    subjects: Sequence[Subject]

    @classmethod
    def joined(cls, parts: Sequence["Found"]) -> "Found":
        offsets = np.cumsum([0, *(len(part.subjects) for part in parts)])
        shifted = [part.episodes._replace(series=part.episodes.series + offsets[at]) for at, part in enumerate(parts)]
        return cls(Episodes.joined(shifted), [subject for part in parts for subject in part.subjects])

    def listed(self, starts: Sequence[str]) -> list[Alarm]:
        """The alarms in the order in which they were raised."""
        order, times = np.lexsort((self.episodes.series, self.episodes.raised)), [*starts, None]
        alarms = []
        for series, *periods, before, after in zip(*(member[order].tolist() for member in self.episodes), strict=True):
            dates = {name: times[at] for name, at in zip(("since", "raised", "until"), periods, strict=True)}
            alarms.append(cast(Alarm, {**self.subjects[series], **dates, "before": before, "after": after}))
        return alarms

    def standing(self, periods: int) -> dict[AlarmKind, Bools]:
        """For each kind of alarm, the periods in which one stands."""
        kinds = np.array([subject["kind"] for subject in self.subjects])[self.episodes.series]
        ends = (self.episodes.raised, self.episodes.until)
        return {
            kind: np.subtract(*(np.bincount(end[kinds == kind], minlength=periods + 1) for end in ends)).cumsum()[:-1]
            > 0
            for kind in get_args(AlarmKind)
        }
