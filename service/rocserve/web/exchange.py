"""One request and its response, over ASGI, with the facts that telemetry reports."""

import asyncio
import random
import re
import time
from collections.abc import Sequence
from contextlib import suppress

from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive, Scope, Send

from rocserve.refusal import Refusal
from rocserve.settings import Settings
from rocserve.web import problems
from rocserve.web.connection import Connection

Header = tuple[bytes, bytes]

CLIENT_LEFT = 499  # As nginx logs it. It is never sent.

_PLAIN_ID = re.compile(rb"[\w.:;/=+@|-]{1,128}")


class Exchange:
    def __init__(self, scope: Scope, receive: Receive, send: Send, settings: Settings) -> None:
        self.started = time.perf_counter()
        self.scope = scope
        self._receive = receive
        self._send = send
        self.settings = settings
        self.connection: Connection = scope["state"]["connection"]
        self.headers: dict[bytes, bytes] = dict(scope["headers"])
        self.path: str = scope["path"].removeprefix(scope["root_path"])
        given_id = self.headers.get(b"x-request-id", b"")
        self.request_id = given_id if _PLAIN_ID.fullmatch(given_id) else b"%032x" % random.getrandbits(128)
        # None for a chunked body. The parser has checked the digits, but lets any number of zeros lead.
        self.body_length = (
            None if b"transfer-encoding" in self.headers else int(self.header(b"content-length")[-20:] or 0)
        )
        self._body_pending = self.body_length != 0
        self.status = 0
        self.code: str | None = None
        self.rows = 0
        self.received_bytes = 0
        self.sent_bytes = 0
        self.seconds = 0.0

    def header(self, name: bytes) -> str:
        return self.headers.get(name, b"").decode("latin-1")

    async def receive(self) -> Message:
        message = await self._receive()
        if message["type"] == "http.disconnect":
            self._body_pending = False
            raise ClientDisconnect
        self._body_pending = message["more_body"]
        self.received_bytes += len(message["body"])
        return message

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            message["headers"] = [*message["headers"], (b"x-request-id", self.request_id)]
            if self._body_pending:
                message["headers"].append((b"connection", b"close"))
            self.connection.send_head_with_body()
            await self._send(message)
            return
        self.sent_bytes += len(message.get("body", b""))
        self.seconds = time.perf_counter() - self.started
        if self._body_pending and not message.get("more_body") and self.status != 408:
            await self._send({**message, "more_body": True})
            await self._discard_body()
            message = {"type": "http.response.body"}
        await self._send(message)

    async def respond(self, status: int, media_type: str, body: bytes, headers: Sequence[Header] = ()) -> None:
        head = [(b"content-type", media_type.encode()), (b"content-length", b"%d" % len(body)), *headers]
        await self.send({"type": "http.response.start", "status": status, "headers": head})
        # In pieces, because the connection gives a reader a fixed time for each.
        piece = self.settings.bytes_per_timeout
        for end in range(piece, len(body) + piece, piece):
            self.require_client()
            await self.send(
                {"type": "http.response.body", "body": body[end - piece : end], "more_body": end < len(body)}
            )

    async def refuse(self, refusal: Refusal, headers: Sequence[Header] = ()) -> None:
        self.code = refusal.code
        if refusal.status == 503:
            headers = [*headers, (b"retry-after", b"%d" % problems.RETRY_AFTER_SECONDS)]
        await self.respond(refusal.status, problems.MEDIA_TYPE, problems.document(refusal), headers)

    def require_client(self) -> None:
        """Spares the work for a client that gave up while it waited."""
        if self.connection.transport.is_closing():
            raise ClientDisconnect

    def abandon(self) -> None:
        self.status, self.code = CLIENT_LEFT, "client_left"
        self.seconds = time.perf_counter() - self.started

    async def _discard_body(self) -> None:
        # Closing on unread bytes resets the connection, and a client that is still sending never sees its answer.
        with suppress(TimeoutError, ClientDisconnect):
            async with asyncio.timeout(self.settings.client_timeout_seconds):
                while self._body_pending:
                    await self.receive()
