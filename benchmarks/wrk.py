"""Bounded load on loopback from `wrk`, a client that takes little of the machine."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import httpx
import psutil

from tests.postgres import free_port

_REPORT = """
done = function(summary, latency)
  local e = summary.errors
  local failures = e.connect + e.read + e.write + e.status + e.timeout
  io.write(string.format('\\n{"requests":%d,"seconds":%f,"p99_ms":%f,"failures":%d}',
    summary.requests, summary.duration / 1e6, latency:percentile(99) / 1e3, failures))
end
"""


class Load(NamedTuple):
    requests: int
    seconds: float
    p99_ms: float
    failures: int
    cpu_seconds: float

    @property
    def rate(self) -> float:
        return self.requests / self.seconds

    @property
    def cpu_microseconds(self) -> float:
        return 1e6 * self.cpu_seconds / self.requests


def run_load(port: int, *, pid: int, script: str = "", clients: int = 32, seconds: int = 5) -> Load:
    """`script` is Lua that builds each request. CPU time is that of the server process `pid`."""
    server = psutil.Process(pid)
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as lua:
        lua.write(script + _REPORT)
        lua.flush()
        before = sum(server.cpu_times()[:2])
        options = ["-t1", f"-c{clients}", f"-d{seconds}s", "--timeout=30s", "-s", lua.name]
        output = subprocess.check_output(["wrk", *options, f"http://127.0.0.1:{port}/"], text=True)
    return Load(**json.loads(output.splitlines()[-1]), cpu_seconds=sum(server.cpu_times()[:2]) - before)


@contextmanager
def empty_service() -> Iterator[tuple[int, int]]:
    """The port and the process id of an empty FastAPI service."""
    port = free_port()
    options = ["--port", str(port), "--no-access-log", "--log-level", "warning"]
    with subprocess.Popen(
        [sys.executable, "-m", "uvicorn", "benchmarks.empty_service:app", *options]
    ) as process:
        try:
            for _ in range(600):
                with suppress(httpx.TransportError):
                    httpx.get(f"http://127.0.0.1:{port}/", trust_env=False)
                    break
                time.sleep(0.1)
            yield port, process.pid
        finally:
            process.terminate()


def single_posts(course: str, *, key: str, tag: str, students: int = 300) -> str:
    """Lua that posts one new record, with an id, in each request."""
    return f"""
local n = 0
local headers = {{["Authorization"] = "Bearer {key}", ["Content-Type"] = "application/json"}}
request = function()
  n = n + 1
  local body = string.format(
    '{{"evidence":[{{"id":"{tag}-%d","student":"s%d","question":"q%d","score":%d}}]}}',
    n, n % {students}, n % 3 + 1, n % 2)
  return wrk.format("POST", "{course}/evidence", headers, body)
end
"""
