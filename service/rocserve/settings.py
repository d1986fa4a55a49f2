"""The server's settings. Each is read from the environment variable `ROCSERVE_<NAME>`."""

from functools import cached_property
from ipaddress import ip_network
from typing import Annotated

from pydantic import AfterValidator, Field
from pydantic_settings import BaseSettings, SettingsConfigDict

from rocserve.limits import Limits


def _checked_proxies(listed: str) -> str:
    # uvicorn would silently treat a mistyped address as a host name that never matches.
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
    workers: int = Field(1, ge=1, description="The number of worker processes.")
    threads: int = Field(4, ge=1, description="Child processes per worker that compute large requests at once.")
    root_path: Prefix = Field("", description="The path prefix that a gateway strips, such as `/rocserve`.")
    trusted_proxies: Annotated[str, AfterValidator(_checked_proxies)] = Field(
        "", description="Comma-separated addresses or networks whose `X-Forwarded-For` is trusted; `*` for any."
    )
    memory_budget_bytes: int | None = Field(
        None, ge=2**20, description="Memory for all workers' requests. By default, derived from the container's limit."
    )
    max_seconds: Seconds = Field(60, gt=0, description="Seconds of CPU time that a request may take.")
    queue_seconds: Seconds = Field(5, ge=0, description="How long a request may wait in a queue before a 503.")
    client_timeout_seconds: Seconds = Field(15, gt=0, description="How long a client may stall, sending or reading.")
    min_bytes_per_second: int = Field(32_768, gt=0, description="A client that is slower than this counts as stalled.")
    keep_alive_seconds: int = Field(75, gt=0, description="How long an idle connection stays open.")
    drain_seconds: int = Field(1, ge=0, description="How long to keep serving after SIGTERM, while readiness fails.")
    shutdown_seconds: int = Field(
        60, ge=0, description="How long requests in flight may take to finish after draining."
    )
    log_requests: bool = Field(True, description="Whether to log each request.")

    @cached_property
    def bytes_per_timeout(self) -> int:
        """The bytes that a client must send or read within each `client_timeout_seconds`."""
        return max(1, round(self.min_bytes_per_second * self.client_timeout_seconds))
