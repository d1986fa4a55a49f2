"""The limits on the size of one request."""

from pydantic import BaseModel, Field

from rocserve.errors import Path, RequestError, over_limit


class Limits(BaseModel):
    """Each limit is a setting, and its error message names the environment variable `ROCSERVE_<NAME>`."""

    max_body_bytes: int = Field(256 * 2**20, gt=0, description="Bytes in a body: as sent, decompressed and decoded.")
    max_values: int = Field(50_000_000, gt=0, description="Scores and predictions in a request.")
    max_work: int = Field(2_000_000_000, gt=0, description="Estimated operations in a request.")
    max_results: int = Field(100_000, gt=0, description="Results in a response: classes x segments x models or pairs.")
    max_numbers: int = Field(10_000_000, gt=0, description="Numbers in a response.")
    max_classes: int = Field(2_000, gt=1, description="Classes in a request.")
    max_models: int = Field(100, gt=1, description="Models or arms in a comparison.")
    max_name_bytes: int = Field(256, gt=0, description="Bytes in a label, a segment value or a name.")

    def exceeded(self, limit: str, path: Path, found: str, remedy: str) -> RequestError:
        return over_limit(path, f"{found}; the limit is {getattr(self, limit):,} (ROCSERVE_{limit.upper()}). {remedy}")
