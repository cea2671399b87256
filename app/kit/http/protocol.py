"""uvicorn's HTTP protocol, with a limit on how long a request may stay half sent."""

import asyncio

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from app.errors import problem_document
from app.kit.http.problems import problem_reply
from app.settings import Settings

_SLOWEST_BYTES_A_SECOND = 500


class ImpatientProtocol(HttpToolsProtocol):
    """A request has some seconds to arrive. Each byte buys a little more, so a slow upload gets through."""

    patience = Settings().request_timeout_seconds
    _deadline: float | None = None  # None while no request is awaited.

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._deadline = self.loop.time() + self.patience
        self._watch = self.loop.call_later(self.patience, self._check)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watch.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        latest = self.loop.time() + self.patience
        self._deadline = min(latest, (self._deadline or latest) + len(data) / _SLOWEST_BYTES_A_SECOND)
        super().data_received(data)

    def on_message_begin(self) -> None:
        self._deadline = self._deadline or self.loop.time() + self.patience
        super().on_message_begin()

    def on_message_complete(self) -> None:
        self._deadline = None
        super().on_message_complete()

    def send_400_response(self, msg: str) -> None:
        """uvicorn's own is plain text. An address of over 64 kB ends here."""
        reply = problem_reply(
            problem_document(400, "The request is not valid HTTP, or its address is too long.")
        )
        headers = b"".join(b"%s: %s\r\n" % header for header in reply.raw_headers)
        self.transport.write(STATUS_LINE[400] + headers + b"connection: close\r\n\r\n" + reply.body)
        self.transport.close()

    def _check(self) -> None:
        if self._deadline and self.flow.read_paused:  # The delay is ours, and not the sender's.
            self._deadline = self.loop.time() + self.patience
        if self._deadline and self._deadline <= self.loop.time():
            self.transport.close()
        else:
            self._watch = self.loop.call_later(self.patience / 4, self._check)
