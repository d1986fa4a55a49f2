"""Starts the server: a single worker process, or a supervisor with several workers."""

import os
import signal
from functools import partial
from tempfile import TemporaryDirectory

from prometheus_client.multiprocess import mark_process_dead
from starlette.types import ASGIApp
from uvicorn import Config, Server
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors.multiprocess import Multiprocess

from rocserve.settings import Settings
from rocserve.web import logs, tuning
from rocserve.web.connection import Connection


def serve(settings: Settings) -> None:
    # FastAPI fails to load if this names a propagator that is not installed, though the service uses none.
    os.environ.pop("OTEL_PROPAGATORS", None)
    config = Config(
        partial(_start_worker, settings),
        factory=True,
        host=settings.host,
        port=settings.port,
        workers=settings.workers,
        http=partial(Connection, settings),  # type: ignore[arg-type]
        ws="none",
        lifespan="on",
        root_path=settings.root_path,
        proxy_headers=bool(settings.trusted_proxies),
        forwarded_allow_ips=settings.trusted_proxies,
        server_header=False,
        access_log=False,
        log_config=logs.CONFIG,
        timeout_keep_alive=settings.keep_alive_seconds,
        timeout_lame_duck=settings.drain_seconds,
        timeout_graceful_shutdown=settings.shutdown_seconds,
        # A worker that is still loading its libraries on a busy machine has not hung.
        timeout_worker_healthcheck=30,
    )
    if settings.workers == 1:
        # uvicorn raises the signal again after draining, which would give the exit status of a killed process.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: os._exit(0))
        Server(config).run()
        return
    with TemporaryDirectory(prefix="rocserve-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        supervisor = _Supervisor(config, [config.bind_socket()])
        supervisor.run()
    if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
        raise SystemExit("A worker could not start.")


def _start_worker(settings: Settings) -> ASGIApp:
    # Imported here so that the supervisor does not load most of the libraries.
    from rocserve.web.app import create_app

    logs.capture_warnings()
    app = create_app(settings)
    tuning.tune_process()
    return app


class _Supervisor(Multiprocess):
    def keep_subprocess_alive(self) -> None:
        before = {worker.pid for worker in self.processes}
        super().keep_subprocess_alive()
        for dead in before - {worker.pid for worker in self.processes}:
            mark_process_dead(dead)  # type: ignore[no-untyped-call]

    def terminate_all(self) -> None:
        super().terminate_all()
        # Otherwise the kernel would keep accepting connections that no worker will serve.
        for listener in self.sockets:
            listener.close()
