"""What the service leaves outside its database."""

import json
import time

from tests.helpers import answer, post
from tests.server import ADMIN_KEY


def test_logs_and_metrics_hold_no_key_student_or_mark(server, course, course_id):
    key = server.new_key("lms", course_id)
    lms, start = server.client(key), server.log.stat().st_size
    post(lms, course, answer("secret-pupil", "q1", 0.123456, id="a"), mastery=True)
    lms.post(f"{course}/evidence", json={"evidence": [answer("secret-pupil", "q1", 1.123456)]})
    lms.get(f"{course}/students/secret-pupil-2/mastery")
    lms.get(f"{course}/evidence?student=secret-pupil")
    lms.get("/secret-pupil")
    server.client("secret-wrong-key").get(course)
    metrics = server.admin.get("/metrics").text
    assert 'route="/v1/courses/{course}/students/{student}/mastery",status="404"' in metrics
    logged = server.log.read_bytes()[start:].decode()
    assert [
        entry["status"] for entry in map(json.loads, logged.splitlines()) if entry.get("status", 0) >= 400
    ] == [422, 404, 403, 404, 401]
    for secret in ("secret-", ".123456", key, ADMIN_KEY):
        assert secret not in metrics + logged


def test_database_files_are_private_to_their_owner(sqlite_server):
    modes = {path.name: path.stat().st_mode & 0o077 for path in sqlite_server.folder.glob("test.db*")}
    assert modes == {"test.db": 0, "test.db-wal": 0, "test.db-shm": 0, "test.db.lock": 0}


def test_repeated_wrong_keys_are_slowed_and_a_right_one_still_works(sqlite_server):
    # uvicorn believes this header from a proxy on loopback, which keeps the delay from other tests.
    guesser, origin = sqlite_server.client("guess"), {"X-Forwarded-For": "127.0.0.99"}
    for _ in range(19):
        assert guesser.get("/v1/courses", headers=origin).status_code == 401
    started = time.monotonic()
    assert guesser.get("/v1/courses", headers=origin).status_code == 401
    assert time.monotonic() - started >= 0.19
    assert sqlite_server.admin.get("/v1/courses", headers=origin).status_code == 200
