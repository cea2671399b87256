"""A web server on loopback that plays another site, and can be made to fail or be slow."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Reply:
    body: object = b""  # bytes, text, or anything else as JSON
    status: int = 200
    headers: dict = field(default_factory=dict)
    seconds_a_byte: float = 0


@dataclass
class Call:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode()))

    @property
    def name(self):
        """The web service function, or else the path."""
        return self.form.get("wsfunction", self.path)


class Site:
    """`answer(call)` gives a Reply. `interfere(call)` may give one in its place, or just take its time."""

    def __init__(self, answer=None):
        self.calls, self.most_at_once, self._at_once = [], 0, 0
        self.interfere = lambda call: None
        self._lock = threading.Lock()
        if answer:
            self.answer = answer
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                with suppress(ConnectionError):
                    site._serve(self)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        # The service is at 127.0.0.1, so a browser treats this name as a third party.
        self.url = f"http://localhost:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def count(self, name):
        return sum(call.name == name for call in self.calls)

    def _serve(self, handler):
        address = urlsplit(handler.path)
        sent = handler.rfile.read(size := int(handler.headers.get("Content-Length", 0)))
        if len(sent) < size:  # The sender was killed.
            return
        call = Call(handler.command, address.path, dict(parse_qsl(address.query)), handler.headers, sent)
        with self._lock:
            self.calls.append(call)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            reply = self.interfere(call) or self.answer(call)
        finally:
            with self._lock:
                self._at_once -= 1
        body, media = reply.body, "text/html"
        if not isinstance(body, bytes | str):
            body, media = json.dumps(body), "application/json"
        body = body.encode() if isinstance(body, str) else body
        handler.send_response(reply.status)
        for name, value in {"Content-Type": media, "Content-Length": len(body), **reply.headers}.items():
            handler.send_header(name, value)
        handler.end_headers()
        for part in (bytes([byte]) for byte in body) if reply.seconds_a_byte else [body]:
            handler.wfile.write(part)
            time.sleep(reply.seconds_a_byte)
