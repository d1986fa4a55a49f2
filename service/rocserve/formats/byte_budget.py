"""The limit on the size of one request's data."""

from dataclasses import dataclass

from rocserve.errors import over_limit
from rocserve.limits import Limits


@dataclass
class ByteBudget:
    """A running count of a request's bytes, over all its columns and parts, checked against `max_body_bytes`."""

    limits: Limits
    decoded: int = 0
    decompressed: int = 0

    def decode(self, size: int) -> None:
        self.decoded += size
        self.check_size(self.decoded, "as decoded columns")

    def decompress(self, size: int) -> None:
        self.decompressed += size
        self.check_size(self.decompressed, "once decompressed")

    def check_size(self, size: int, state: str) -> None:
        """Raises if `size` exceeds the limit. `state` words the error, as in "once decompressed"."""
        if size > self.limits.max_body_bytes:
            raise over_limit(
                (),
                f"The body is larger than {self.limits.max_body_bytes:,} bytes {state} (ROCSERVE_MAX_BODY_BYTES). "
                "Send fewer rows or columns, or merge equal rows and send `counts`.",
            )
