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
