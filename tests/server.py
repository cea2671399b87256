"""A real `masterymap serve` process, for tests and benchmarks."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import httpx

from tests.postgres import free_port

ADMIN_KEY = "an-admin-key-for-tests"
COMMAND = [sys.executable, "-m", "app"]
# Each client would otherwise take 30 ms to load them.
_CERTIFICATES = httpx.create_ssl_context()


def segment(text):
    """An id as one segment of a path."""
    return quote(text, safe="")


def ok(response):
    """The JSON of a reply that must have succeeded."""
    assert response.is_success, f"{response.status_code}: {response.text[:1000]}"
    return response.json() if response.content else None


class Server:
    """`with Server() as server: server.admin.get(...)`. Without a URL it uses a new SQLite file."""

    def __init__(self, database_url=None, *arguments, environment=None, wait=True):
        self._folder = tempfile.TemporaryDirectory(prefix="masterymap-")
        self.folder = Path(self._folder.name)
        self.database_url = database_url or f"sqlite:///{self.folder / 'test.db'}"
        self.arguments = arguments
        self._wait = wait
        self.environment = os.environ | {
            "MASTERYMAP_DATABASE_URL": self.database_url,
            "MASTERYMAP_ADMIN_KEY": ADMIN_KEY,
            # Or figures would move between two lines of a test.
            "MASTERYMAP_CALIBRATION_DELAY_SECONDS": "86400",
        }
        self.environment |= environment or {}
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = self.folder / "server.log"
        self._clients = []
        self.anonymous = self.client()
        self.admin = self.client(ADMIN_KEY)

    def __enter__(self):
        self.start(self._wait)
        return self

    def __exit__(self, *_):
        for client in self._clients:
            client.close()
        self.kill()
        self._folder.cleanup()

    def start(self, wait=True):
        command = [*COMMAND, "serve", "--port", str(self.port), *self.arguments]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                command, env=self.environment, stdout=log, stderr=log, process_group=0
            )
        if wait:
            self.wait_until_healthy()

    def wait_until_healthy(self):
        deadline = time.monotonic() + 180
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if self.anonymous.get("/healthz").status_code == 200:
                    return
            time.sleep(0.02)
        raise RuntimeError(f"The server did not start:\n{self.log.read_text()}")

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        """SIGKILL the server and every process that it started."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def client(self, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        options = {"timeout": 180, "trust_env": False, "verify": _CERTIFICATES}
        self._clients.append(httpx.Client(base_url=self.url, headers=headers, **options))
        return self._clients[-1]

    def new_key(self, role, *courses):
        return ok(self.admin.post("/v1/keys", json={"name": role, "role": role, "courses": courses}))["key"]

    def client_as(self, role, *courses):
        return self.client(self.new_key(role, *courses))

    def finish(self, response, timeout=300):
        """Follow a 202 reply's job to its end, and give its last state."""
        assert response.status_code == 202, f"{response.status_code}: {response.text[:1000]}"
        deadline = time.monotonic() + timeout
        while (job := ok(self.admin.get(f"/v1/jobs/{response.json()['job']}")))["status"] in (
            "queued",
            "running",
        ):
            assert time.monotonic() < deadline, f"The job did not end: {job}"
            time.sleep(0.03)
        return job

    def result(self, response, timeout=300):
        """The result of a job that must succeed."""
        job = self.finish(response, timeout)
        assert job["status"] == "done", f"{job}\n{self.log.read_text()[-2000:]}"
        return job["result"]

    def command(self, *arguments):
        """Run `masterymap ARGUMENTS` on this server's database."""
        return subprocess.run(
            [*COMMAND, *map(str, arguments)], env=self.environment, capture_output=True, text=True
        )
