import json
import socket
import time

from tests.server import ADMIN_KEY, Server, ok

HEAD = f"PUT /v1/courses/c HTTP/1.1\r\nAuthorization: Bearer {ADMIN_KEY}\r\nContent-Length: 99\r\n\r\n"


def test_half_sent_requests_are_closed_and_a_slow_one_gets_through():
    with Server(environment={"MASTERYMAP_REQUEST_TIMEOUT_SECONDS": "2"}) as server:
        stalled = [socket.create_connection(("127.0.0.1", server.port), timeout=60) for _ in range(3)]
        for connection, sent in zip(stalled, ("", HEAD[:30], HEAD + "{"), strict=True):
            connection.sendall(sent.encode())

        def slowly():
            for _ in range(15):
                time.sleep(0.2)
                yield b" " * 1000
            yield b'{"items": [{"id": "a"}]}'

        ok(server.admin.put("/v1/courses/c", content=slowly()))
        for connection in stalled:
            with connection:
                assert connection.recv(1) == b""
        assert server.admin.get("/v1/courses/c").status_code == 200


def test_an_overlong_address_gets_a_problem_document(sqlite_server):
    with socket.create_connection(("127.0.0.1", sqlite_server.port)) as connection:
        connection.sendall(b"GET /v1/courses?after=" + b"x" * 70_000 + b" HTTP/1.1\r\nHost: here\r\n\r\n")
        head, _, body = connection.makefile("rb").read().partition(b"\r\n\r\n")
    assert head.startswith(b"HTTP/1.1 400") and b"application/problem+json" in head
    assert "too long" in json.loads(body)["detail"]
