"""What reading one body may take."""

from collections.abc import Callable
from dataclasses import dataclass

from rocserve.limits import Limits
from rocserve.refusal import over_limit


@dataclass
class Allowance:
    """`reserve` is told of bytes before they are taken, and raises a refusal if the server cannot spare them."""

    limits: Limits
    reserve: Callable[[int], None]
    decoded: int = 0
    borrowed: int = 0

    def decode(self, size: int, copies: int = 2) -> None:
        """Account for `size` more bytes of columns, which exist `copies` times while they are put together."""
        self.decoded += size
        self.check_size(self.decoded, "as decoded columns")
        self.reserve(copies * size)

    def borrow(self, size: int) -> None:
        """Account for `size` bytes that are free again before the next are borrowed."""
        if size > self.borrowed:
            self.reserve(size - self.borrowed)
            self.borrowed = size

    def check_size(self, size: int, state: str) -> None:
        """Refuse a body that has `size` bytes in some state, such as "once decompressed"."""
        if size > self.limits.max_body_bytes:
            raise over_limit(
                (),
                f"The body is larger than {self.limits.max_body_bytes:,} bytes {state} (ROCSERVE_MAX_BODY_BYTES). "
                "Send fewer rows or columns, or merge equal rows and send `counts`.",
            )
