"""Everything that an operator can set, each as the environment variable `ROCSERVE_<NAME>`."""

from ipaddress import ip_network
from typing import Annotated

from pydantic import AfterValidator, Field
from pydantic_settings import BaseSettings, SettingsConfigDict

from rocserve.limits import Limits


def _checked_proxies(listed: str) -> str:
    # uvicorn takes a mistyped address for a name that never matches, and says nothing.
    if listed not in ("", "*"):
        for proxy in listed.split(","):
            ip_network(proxy.strip())
    return listed


Prefix = Annotated[str, Field(pattern=r"^(/[A-Za-z0-9._~-]+)*/?$"), AfterValidator(lambda path: path.rstrip("/"))]
Seconds = Annotated[float, Field(allow_inf_nan=False)]


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(env_prefix="ROCSERVE_", env_ignore_empty=True, frozen=True)

    host: str = Field("127.0.0.1", description="The address to listen on.")
    port: int = Field(8000, ge=0, le=65535, description="The port to listen on.")
    workers: int = Field(1, ge=1, description="Processes that serve requests.")
    threads: int = Field(4, ge=1, description="Large requests that one worker computes at a time, each in a child.")
    root_path: Prefix = Field("", description="The path prefix that a gateway strips, such as `/rocserve`.")
    trusted_proxies: Annotated[str, AfterValidator(_checked_proxies)] = Field(
        "", description="Addresses or networks, with commas between, whose `X-Forwarded-For` is believed; `*` for any."
    )
    memory_budget_bytes: int | None = Field(
        None, ge=2**20, description="Memory for requests in flight, over all workers. Unset, it follows the container."
    )
    max_seconds: Seconds = Field(60, gt=0, description="Seconds of processor time that a request may take.")
    queue_seconds: Seconds = Field(5, ge=0, description="How long a request may wait for room before it gets a 503.")
    client_timeout_seconds: Seconds = Field(15, gt=0, description="How long a client may stall, sending or reading.")
    min_bytes_per_second: int = Field(32_768, gt=0, description="A client that is slower than this counts as stalled.")
    keep_alive_seconds: int = Field(75, gt=0, description="How long an idle connection stays open.")
    drain_seconds: int = Field(1, ge=0, description="After SIGTERM: how long to keep serving while readiness fails.")
    shutdown_seconds: int = Field(60, ge=0, description="After that: how long the requests in flight get to finish.")
    log_requests: bool = Field(True, description="Whether each request gets a line in the log.")

    @property
    def bytes_per_timeout(self) -> int:
        """What a client must move within each `client_timeout_seconds`."""
        return max(1, round(self.min_bytes_per_second * self.client_timeout_seconds))
