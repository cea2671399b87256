"""Two replicas on one PostgreSQL behind nginx, and two workers on one SQLite file."""

import shutil
import socket
import subprocess
from contextlib import contextmanager

import httpx
import pytest

from tests.conftest import COURSE
from tests.durability.test_failures import eventually
from tests.durability.traffic import Traffic
from tests.helpers import answer, assert_same_mastery, mastery, post
from tests.postgres import free_port
from tests.server import ADMIN_KEY, Server, ok

PATH = "/v1/courses/c"


@contextmanager
def proxy(folder, *servers, options=""):
    nginx = (
        shutil.which("nginx")
        or shutil.which("nginx", path="/usr/sbin")
        or pytest.skip("nginx is not installed")
    )
    port = free_port()
    upstreams = "".join(f"server 127.0.0.1:{server.port} {options};" for server in servers)
    scratch = "".join(
        f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; error_log {folder}/errors; events {{}} "
        f"http {{ access_log off; {scratch} upstream replicas {{ {upstreams} }} "
        f"server {{ listen 127.0.0.1:{port}; location / {{ proxy_pass http://replicas; }} }} }}"
    )

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([nginx, "-c", folder / "nginx.conf"]) as process:
        try:
            eventually(listening, 30)
            with admin_of(f"http://127.0.0.1:{port}") as client:
                yield client
        finally:
            process.terminate()


def admin_of(url):
    """A new connection for each request, so that requests spread over the processes."""
    headers = {"Authorization": f"Bearer {ADMIN_KEY}", "Connection": "close"}
    return httpx.Client(base_url=url, headers=headers, timeout=180, trust_env=False)


def check_changes_reach_everyone(writer, readers):
    """`readers` are clients that between them reach every process."""
    ok(writer.put(PATH, json=COURSE))
    key = ok(writer.post("/v1/keys", json={"name": "lms", "role": "lms", "courses": ["c"]}))
    as_lms = {"Authorization": f"Bearer {key['key']}"}
    for score in (0, 1):
        written = post(writer, PATH, answer("a/b", "q1", score), mastery=True)["mastery"]["a/b"]["items"]
        for reader in readers:
            assert_same_mastery(mastery(reader, PATH, "a/b"), written)
            assert reader.get(PATH, headers=as_lms).status_code == 200
    ok(writer.delete(f"/v1/keys/{key['id']}"))
    ok(writer.put(PATH, json={"items": [*COURSE["items"], {"id": "new"}]}))
    for reader in readers:
        assert reader.get(PATH, headers=as_lms).status_code == 401
        assert "new" in mastery(reader, PATH, "a/b")


def check_each_job_runs_once(server, client):
    ok(client.put("/v1/courses/jobs", json=COURSE))
    sheets = [f"student,question,score,maximum,time\ns{n},q1,1,1,2026-03-02T09:00:00Z\n" for n in range(6)]
    started = [
        client.post("/v1/courses/jobs/imports", files={"file": ("marks.csv", sheet)}) for sheet in sheets
    ]
    assert [server.result(response)["accepted"] for response in started] == [1] * 6
    entries = ok(client.get("/v1/audit?course=jobs"))["entries"]
    assert [entry["action"] for entry in entries].count("evidence.add") == 6


def test_two_replicas_behind_a_proxy_act_as_one(postgres, tmp_path):
    url = postgres.new_database()
    with Server(url, wait=False) as one, Server(url, wait=False) as two, proxy(tmp_path, one, two) as front:
        one.wait_until_healthy()
        two.wait_until_healthy()
        assert len(ok(front.get("/v1/keys"))["keys"]) == 1
        check_changes_reach_everyone(one.admin, [two.admin, front, front])
        check_each_job_runs_once(two, front)
        ok(front.put("/v1/courses/busy", json=COURSE))
        traffic = Traffic("/v1/courses/busy")
        with traffic.flowing(front):
            traffic.wait_for(60)
            assert traffic.statuses.keys() == {200}
            one.kill()
            traffic.wait_for(60)
        traffic.check(front, url)


def test_two_workers_on_sqlite_act_as_one():
    with Server(None, "--workers", "2") as server, admin_of(server.url) as client:
        eventually(lambda: server.log.read_text().count("Application startup complete") == 2)
        check_changes_reach_everyone(client, [client] * 8)
        check_each_job_runs_once(server, client)
        ok(client.put("/v1/courses/busy", json=COURSE))
        traffic = Traffic("/v1/courses/busy")
        with traffic.flowing(client):
            traffic.wait_for(120)
        assert traffic.statuses.keys() == {200}
        traffic.check(client, server.database_url)
        counted = '_count{method="POST",route="/v1/courses/{course}/evidence",status="200"}'
        eventually(lambda: f"{counted} {traffic.statuses[200] + 2}.0" in client.get("/metrics").text, 10)
