"""uvicorn's HTTP/1.1 protocol, extended with the timeouts and header limits that ASGI cannot express."""

import asyncio
from http import HTTPStatus
from typing import Any

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from rocserve.errors import RequestError
from rocserve.settings import Settings
from rocserve.web import problems

MAX_LINE_BYTES = 2**14
MAX_HEADER_BYTES = 2**17


class _JoiningTransport(asyncio.Transport):
    """One response's view of a transport, which sends the head with the start of the body, in one system call."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._head: bytes | None = None

    def write(self, data: bytes | bytearray | memoryview) -> None:
        if self._head is None:
            self._head = bytes(data)
        else:
            self._transport.write(self._head + data)
            self._head = b""

    def close(self) -> None:
        self._transport.close()


class Connection(HttpToolsProtocol):
    def __init__(self, settings: Settings, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._timeout = settings.client_timeout_seconds
        self._header_timer: asyncio.TimerHandle | None = None
        self._write_timer: asyncio.TimerHandle | None = None
        self._header_bytes = 0
        self._active_cycle: RequestResponseCycle | None = None
        server = self.server_state
        self.app_state = {**self.app_state, "is_draining": lambda: server.lame_duck}

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._update_header_timer()

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self._header_bytes += len(data)
        try:
            self._parse(data)
        except httptools.HttpParserError:
            self._reject(problems.not_http())
        if self._header_bytes > MAX_HEADER_BYTES:
            self._reject(problems.not_http())
        self._update_header_timer()

    def _parse(self, data: bytes) -> None:
        while True:
            try:
                return self.parser.feed_data(data)  # type: ignore[no-any-return, unused-ignore]
            except httptools.HttpParserUpgrade as upgrade:
                # llhttp skips the body of a request that offers an upgrade to HTTP/2, as Java's client does. So the
                # request is parsed again without its Upgrade header.
                if self.parser.get_method() == b"CONNECT":
                    raise httptools.HttpParserError from None
                version = self.parser.get_http_version().encode()
                lines = [b"%s: %s\r\n" % header for header in self.headers if header[0] != b"upgrade"]
                start = b"%s %s HTTP/%s\r\n" % (self.parser.get_method(), self.url, version)
                data = b"".join([start, *lines, b"\r\n", data[upgrade.args[0] :]])
                self.parser = httptools.HttpRequestParser(self)

    def _should_upgrade(self) -> bool:
        """Makes uvicorn ignore every request with an Upgrade header, which `_parse` then parses again without it."""
        return True

    def on_headers_complete(self) -> None:
        if len(self.url) > MAX_LINE_BYTES or any(len(value) > MAX_LINE_BYTES for _, value in self.headers):
            raise httptools.HttpParserError
        self._header_bytes = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        # uvicorn appends each chunk to a bytearray and copies that to bytes. Appending to b"" avoids both copies.
        if not self.cycle.body:
            self.cycle.body = b""  # type: ignore[assignment]
        elif not isinstance(self.cycle.body, bytearray):
            self.cycle.body = bytearray(self.cycle.body)
        super().on_body(body)

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        self._active_cycle = cycle
        # No body follows the head of a response to HEAD, or a 100 Continue.
        if cycle.scope["method"] != "HEAD" and not cycle.waiting_for_100_continue:
            cycle.transport = _JoiningTransport(self.transport)
        super()._start_asgi_task(cycle, app)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        # Of several pipelined requests, uvicorn notifies only the last.
        if self._active_cycle and not self._active_cycle.response_complete:
            self._active_cycle.disconnected = True
            self._active_cycle.message_event.set()
        for timer in (self._header_timer, self._write_timer, self.timeout_keep_alive_task):
            if timer:
                timer.cancel()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._start_write_timer()

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._write_timer and not self.transport.is_closing():
            self._write_timer.cancel()
            self._write_timer = None

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self.transport.is_closing():
            self._start_write_timer()

    def timeout_keep_alive_handler(self) -> None:
        self._close()

    @property
    def _in_request(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _update_header_timer(self) -> None:
        """Keeps one deadline for all of a request's headers, so that sending them byte by byte does not extend it."""
        if not self._in_request:
            self._header_timer = self._header_timer or self.loop.call_later(
                self._timeout, lambda: self._reject(problems.too_slow())
            )
        elif self._header_timer:
            self._header_timer.cancel()
            self._header_timer = None

    def _start_write_timer(self) -> None:
        self._write_timer = self._write_timer or self.loop.call_later(self._timeout, self.transport.abort)

    def _close(self) -> None:
        # Closing waits for unsent bytes, which a client may never read.
        self.transport.close()
        self._start_write_timer()

    def _reject(self, error: RequestError) -> None:
        """Writes an error response directly, because there is no valid request to pass to the application."""
        active = self._active_cycle if self._active_cycle and not self._active_cycle.response_complete else None
        if not self.transport.is_closing() and not (active and active.response_started):
            body = problems.document(error)
            head = (
                f"HTTP/1.1 {error.status} {HTTPStatus(error.status).phrase}\r\nconnection: close\r\n"
                f"content-type: {problems.MEDIA_TYPE}\r\ncontent-length: {len(body)}\r\n\r\n"
            )
            self.transport.write(head.encode() + body)
        if active:
            active.disconnected = True
        self._close()
