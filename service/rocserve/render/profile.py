"""What the threshold's picture shows beyond the answer."""

from typing import Protocol

from rocserve.schemas.responses import Ks
from rocserve.schemas.threshold import ThresholdSweep


class Profile(Protocol):
    """The metrics over the whole range of the scores."""

    @property
    def sweep(self) -> ThresholdSweep: ...

    @property
    def ks(self) -> Ks: ...
