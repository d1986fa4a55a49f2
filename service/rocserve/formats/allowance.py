"""How large one request's data may be."""

from dataclasses import dataclass

from rocserve.errors import over_limit
from rocserve.limits import Limits


@dataclass
class Allowance:
    """Counts a request's bytes against `max_body_bytes`, over all its columns and all its parts."""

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
        """Refuse a body that has `size` bytes in some state, such as "once decompressed"."""
        if size > self.limits.max_body_bytes:
            raise over_limit(
                (),
                f"The body is larger than {self.limits.max_body_bytes:,} bytes {state} (ROCSERVE_MAX_BODY_BYTES). "
                "Send fewer rows or columns, or merge equal rows and send `counts`.",
            )
