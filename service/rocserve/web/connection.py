"""uvicorn's HTTP/1.1 connection on llhttp, with the timeouts and the bounds on a head that ASGI has no place for."""

import asyncio
from http import HTTPStatus
from typing import Any

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from rocserve.refusal import Refusal
from rocserve.settings import Settings
from rocserve.web import problems

LONGEST_LINE = 2**14
LONGEST_HEAD = 2**17


class Connection(HttpToolsProtocol):
    def __init__(self, settings: Settings, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._patience = settings.client_timeout_seconds
        self._head_timer: asyncio.TimerHandle | None = None
        self._write_timer: asyncio.TimerHandle | None = None
        self._head_bytes = 0
        self._answering: RequestResponseCycle | None = None
        server = self.server_state
        self.app_state = {**self.app_state, "is_draining": lambda: server.lame_duck}

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._time_the_head()

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self._head_bytes += len(data)
        try:
            self._parse(data)
        except httptools.HttpParserError:
            self._refuse(problems.not_http())
        if self._head_bytes > LONGEST_HEAD:
            self._refuse(problems.not_http())
        self._time_the_head()

    def _parse(self, data: bytes) -> None:
        while True:
            try:
                return self.parser.feed_data(data)  # type: ignore[no-any-return, unused-ignore]
            except httptools.HttpParserUpgrade as offer:
                # llhttp skips the body of a request that offers HTTP/2, as Java's do. So it gets the head again,
                # without the offer.
                if self.parser.get_method() == b"CONNECT":
                    raise httptools.HttpParserError from None
                version = self.parser.get_http_version().encode()
                lines = [b"%s: %s\r\n" % header for header in self.headers if header[0] != b"upgrade"]
                start = b"%s %s HTTP/%s\r\n" % (self.parser.get_method(), self.url, version)
                data = b"".join([start, *lines, b"\r\n", data[offer.args[0] :]])
                self.parser = httptools.HttpRequestParser(self)

    def _should_upgrade(self) -> bool:
        """Has uvicorn leave alone every request that makes an offer, which `_parse` then repeats."""
        return True

    def on_headers_complete(self) -> None:
        if len(self.url) > LONGEST_LINE or any(len(value) > LONGEST_LINE for _, value in self.headers):
            raise httptools.HttpParserError
        self._head_bytes = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        # uvicorn adds each piece to a bytearray, then makes bytes of that. Added to empty bytes, it is never copied.
        if not self.cycle.body:
            self.cycle.body = b""  # type: ignore[assignment]
        elif not isinstance(self.cycle.body, bytearray):
            self.cycle.body = bytearray(self.cycle.body)
        super().on_body(body)

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        self._answering = cycle
        super()._start_asgi_task(cycle, app)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        # uvicorn tells only the last of several requests that were sent ahead.
        if self._answering and not self._answering.response_complete:
            self._answering.disconnected = True
            self._answering.message_event.set()
        for timer in (self._head_timer, self._write_timer, self.timeout_keep_alive_task):
            if timer:
                timer.cancel()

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

    @property
    def _in_request(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _time_the_head(self) -> None:
        """A request's head must arrive in time, however it trickles."""
        if not self._in_request:
            late = self._head_timer or self.loop.call_later(self._patience, lambda: self._refuse(problems.too_slow()))
            self._head_timer = late
        elif self._head_timer:
            self._head_timer.cancel()
            self._head_timer = None

    def _time_the_reader(self) -> None:
        self._write_timer = self._write_timer or self.loop.call_later(self._patience, self.transport.abort)

    def _close(self) -> None:
        # Closing waits for unsent bytes, which a client may never take.
        self.transport.close()
        self._time_the_reader()

    def _refuse(self, refusal: Refusal) -> None:
        """Answers without the application, which has no request to answer."""
        answering = self._answering if self._answering and not self._answering.response_complete else None
        if not self.transport.is_closing() and not (answering and answering.response_started):
            body = problems.document(refusal)
            head = (
                f"HTTP/1.1 {refusal.status} {HTTPStatus(refusal.status).phrase}\r\nconnection: close\r\n"
                f"content-type: {problems.MEDIA_TYPE}\r\ncontent-length: {len(body)}\r\n\r\n"
            )
            self.transport.write(head.encode() + body)
        if answering:
            answering.disconnected = True
        self._close()
