"""uvicorn's HTTP/1.1 connection, with the timeouts and the direct reads that ASGI has no place for.

Its parser is zttp. httptools drops the body of a request that offers HTTP/2, as Java's client does; h11 is slow.
"""

import asyncio
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from uvicorn.protocols.http.zttp_impl import ZttpProtocol

from rocserve.refusal import Refusal
from rocserve.settings import Settings
from rocserve.web import problems, sink

_FILLER = bytes(2**16)


class _HeadHolder:
    """A transport whose first write goes out with its second."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._head: bytes | None = None

    def write(self, data: bytes) -> None:
        if self._head is None:
            self._head = data
        else:
            self._transport.write(self._head + data)
            self._head = b""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)


class Connection(ZttpProtocol):
    def __init__(self, settings: Settings, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._patience = settings.client_timeout_seconds
        self._head_timer: asyncio.TimerHandle | None = None
        self._write_timer: asyncio.TimerHandle | None = None
        self.app_state = {**self.app_state, "connection": self}

    @property
    def draining(self) -> bool:
        """ASGI tells an application of a shutdown only when it is over, which is too late for a readiness probe."""
        return self.server_state.lame_duck

    @property
    def body_arrived(self) -> bool:
        return not self.cycle.more_body

    async def receive_into(self, space: memoryview, progress: Callable[[int], None]) -> bool:
        """Read on from the last ASGI `receive`, without its three copies. At least one byte must be left to follow."""
        self.flow.pause_reading()
        if not await sink.fill(self.transport, space, progress):
            return False
        # The parser only counts a body's bytes, so any others will keep it in step.
        for start in range(0, len(space), len(_FILLER)):
            self.conn.receive_event(_FILLER[: len(space) - start])
        return True

    def send_head_with_body(self) -> None:
        """Call before a response starts. uvicorn writes the head by itself, which wakes the client for nothing."""
        self.cycle.transport = _HeadHolder(self.transport)  # type: ignore[assignment]

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._time_the_head()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._time_the_head()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        for timer in (self._head_timer, self._write_timer, self.timeout_keep_alive_task):
            if timer:
                timer.cancel()
        self.app_state = {}

    def pause_writing(self) -> None:
        super().pause_writing()
        self._time_the_reader()

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._write_timer and not self.transport.is_closing():
            self._write_timer.cancel()
            self._write_timer = None

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self.transport.is_closing():
            self._time_the_reader()

    def timeout_keep_alive_handler(self) -> None:
        self._close()

    def send_400_response(self, msg: str) -> None:
        self._refuse(problems.not_http())

    def _should_upgrade(self) -> bool:
        # An offer of HTTP/2 is declined by answering in HTTP/1.1. uvicorn would log two warnings for each.
        return False

    @property
    def _in_request(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _time_the_head(self) -> None:
        """A request's head must arrive in time, however it trickles."""
        if not self._in_request:
            self._head_timer = self._head_timer or self.loop.call_later(self._patience, self._head_is_late)
        elif self._head_timer:
            self._head_timer.cancel()
            self._head_timer = None

    def _head_is_late(self) -> None:
        self._refuse(problems.too_slow())

    def _time_the_reader(self) -> None:
        self._write_timer = self._write_timer or self.loop.call_later(self._patience, self.transport.abort)

    def _close(self) -> None:
        # Closing waits for unsent bytes, which a client may never take.
        self.transport.close()
        self._time_the_reader()

    def _refuse(self, refusal: Refusal) -> None:
        """Answer without the parser, which may be in no state to."""
        if not self.transport.is_closing() and not (self._in_request and self.cycle.response_started):
            body = problems.document(refusal)
            head = (
                f"HTTP/1.1 {refusal.status} {HTTPStatus(refusal.status).phrase}\r\nconnection: close\r\n"
                f"content-type: {problems.MEDIA_TYPE}\r\ncontent-length: {len(body)}\r\n\r\n"
            )
            self.transport.write(head.encode() + body)
        if self._in_request:
            self.cycle.disconnected = True
        self._close()
