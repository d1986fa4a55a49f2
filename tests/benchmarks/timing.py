"""Times contestants in turns, so that whatever else the machine does falls on all alike."""

import statistics
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

FEWEST_ROUNDS = 3
# A quick contestant repeats for this long, so that it is timed warm and not just after its rival has run.
TURN_SECONDS = 0.03
# A server frees its objects after it has replied. Without a rest, the next contestant would share the cores with that.
REST_SHARE = 0.05


@dataclass(frozen=True)
class Contestant:
    """`ready` gives the call to time, for one turn. `check` is given each call's result, off the clock."""

    ready: Callable[[], AbstractContextManager[Callable[[], Any]]]
    check: Callable[[Any], None]

    def turn(self):
        results, times, spent = [], [], 0
        with self.ready() as call:
            while spent < TURN_SECONDS:
                began = time.perf_counter()
                results.append(call())
                times.append(time.perf_counter() - began)
                spent += times[-1]
        time.sleep(REST_SHARE * spent)
        for result in results:
            self.check(result)
        return times


def in_process(call, check):
    return Contestant(lambda: nullcontext(call), check)


def race(contestants, seconds):
    """Each contestant's median seconds, after a round that only warms up."""
    for contestant in contestants:
        contestant.turn()
    rounds, until = [], time.perf_counter() + seconds
    while len(rounds) < FEWEST_ROUNDS or time.perf_counter() < until:
        rounds.append([contestant.turn() for contestant in contestants])
    return [statistics.median(each for turn in turns for each in turn) for turns in zip(*rounds, strict=True)]
