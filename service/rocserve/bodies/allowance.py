"""What reading one body may take."""

from collections.abc import Callable
from dataclasses import dataclass

from rocserve.limits import Limits
from rocserve.refusal import over_limit


@dataclass(frozen=True)
class Allowance:
    """`reserve` is told of bytes before they are taken, and raises a refusal if the server cannot spare them."""

    limits: Limits
    reserve: Callable[[int], None]

    def check_size(self, size: int, state: str) -> None:
        """Refuse a body that has `size` bytes in some state, such as "once decompressed"."""
        if size > self.limits.max_body_bytes:
            raise over_limit(
                (),
                f"The body is larger than {self.limits.max_body_bytes:,} bytes {state} (ROCSERVE_MAX_BODY_BYTES). "
                "Send fewer rows or columns, or merge equal rows and send `counts`.",
            )
