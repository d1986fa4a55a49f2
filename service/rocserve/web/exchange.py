"""One request and its response, over ASGI, with the facts that telemetry reports."""

import asyncio
import random
import re
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive, Scope, Send

from rocserve.settings import Settings
from rocserve.web.task import Outcome

EXCHANGE = "rocserve.exchange"  # Its key in the ASGI scope.
CLIENT_LEFT = 499  # nginx's status for a client that disconnected. It is logged, but never sent.
# A wait shorter than this is not worth an asyncio task that listens for a disconnect.
LISTEN_AFTER_SECONDS = 0.02

_PLAIN_ID = re.compile(r"[\w.:;/=+@|-]{1,128}", re.ASCII)


class Exchange:
    def __init__(self, scope: Scope, receive: Receive, send: Send, settings: Settings) -> None:
        self.started = time.perf_counter()
        self.scope = scope
        self._receive = receive
        self._send = send
        self.settings = settings
        self._headers = _combined(scope["headers"])
        self.path: str = scope["path"].removeprefix(scope.get("root_path", ""))
        given_id = self.header(b"x-request-id")
        self.request_id = given_id if _PLAIN_ID.fullmatch(given_id) else f"{random.getrandbits(128):032x}"
        # The server has checked the digits, but allows any number of leading zeros.
        declared = self.header(b"content-length")[-20:]
        self.body_length = int(declared) if declared.isdecimal() and not self.header(b"transfer-encoding") else None
        self._body_pending = bool(self.body_length or self.header(b"transfer-encoding"))
        self.status = 0
        self.code: str | None = None
        self.rows = 0
        self.received_bytes = 0
        self.sent_bytes = 0
        self.seconds = 0.0

    def header(self, name: bytes) -> str:
        return self._headers.get(name, b"").decode("latin-1")

    async def receive(self) -> Message:
        message = await self._receive()
        if message["type"] == "http.disconnect":
            self._body_pending = False
            raise ClientDisconnect
        self._body_pending = message.get("more_body", False)
        self.received_bytes += len(message.get("body", b""))
        return message

    async def respond(self, outcome: Outcome, body: bytes | bytearray) -> None:
        """Sends a whole response, unless another one has been started."""
        self.code, self.rows = outcome.code, outcome.rows
        if not self.status:
            headers = [(name.lower().encode(), value.encode()) for name, value in outcome.headers.items()]
            headers.append((b"content-length", b"%d" % len(body)))
            await self.send({"type": "http.response.start", "status": outcome.status, "headers": headers})
            await self.send({"type": "http.response.body", "body": body})

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            message["headers"] = [*message["headers"], (b"x-request-id", self.request_id.encode())]
            if self._body_pending:
                message["headers"].append((b"connection", b"close"))
            await self._send(message)
            return
        body = message.get("body", b"")
        if len(body) > self.settings.bytes_per_timeout:
            body = await self._send_all_but_last_chunk(body)
        message["body"] = bytes(body)
        self.sent_bytes += len(body)
        self.seconds = time.perf_counter() - self.started
        if self._body_pending and not message.get("more_body") and self.status != 408:
            await self._send({**message, "more_body": True})
            await self._discard_body()
            message = {"type": "http.response.body"}
        await self._send(message)

    @asynccontextmanager
    async def while_connected(self) -> AsyncIterator[None]:
        """Cancels the block and raises `ClientDisconnect` on a disconnect. The body must have been read already."""
        loop, listeners = asyncio.get_running_loop(), []

        async def listen() -> None:
            if (await self._receive())["type"] == "http.disconnect":
                block.reschedule(loop.time())

        timer = loop.call_later(LISTEN_AFTER_SECONDS, lambda: listeners.append(loop.create_task(listen())))
        try:
            async with asyncio.timeout(None) as block:
                yield
        except TimeoutError:
            raise ClientDisconnect from None
        finally:
            timer.cancel()
            for listener in listeners:
                listener.cancel()

    def abandon(self) -> None:
        self.status, self.code = CLIENT_LEFT, "client_left"
        self.seconds = time.perf_counter() - self.started

    async def _send_all_but_last_chunk(self, body: bytes | bytearray) -> memoryview:
        """Sends the body in chunks, each with its own timeout and buffer. Returns the last chunk, which is unsent."""
        view, size = memoryview(body), self.settings.bytes_per_timeout
        async with self.while_connected():
            while len(view) > size:
                async with asyncio.timeout(self.settings.client_timeout_seconds):
                    await self._send({"type": "http.response.body", "body": bytes(view[:size]), "more_body": True})
                await asyncio.sleep(0)
                self.sent_bytes += size
                view = view[size:]
        return view

    async def _discard_body(self) -> None:
        # Closing with unread bytes resets the connection, and a client that is still sending would miss the response.
        with suppress(TimeoutError, ClientDisconnect):
            async with asyncio.timeout(self.settings.client_timeout_seconds):
                while self._body_pending:
                    await self.receive()


def _combined(lines: Sequence[tuple[bytes, bytes]]) -> dict[bytes, bytes]:
    """The headers by name, with the values of a repeated header joined by commas (RFC 9110, section 5.3)."""
    headers = dict(lines)
    if len(headers) < len(lines):
        values: dict[bytes, dict[bytes, None]] = {name: {} for name in headers}
        for name, value in lines:
            values[name][value] = None
        return {name: b", ".join(distinct) for name, distinct in values.items()}
    return headers
