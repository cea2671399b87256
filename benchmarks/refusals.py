"""What it costs to refuse input past the limits, and what a really full disk does.

python -m benchmarks.refusals [--full-disk]      # --full-disk mounts a tmpfs, so it needs root
"""

import argparse
import io
import shutil
import subprocess
import tempfile
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import openpyxl
import psutil
import psycopg

from tests.conftest import COURSE
from tests.postgres import Postgres
from tests.server import Server, ok

PATH = "/v1/courses/c"


def oversized() -> Iterator[tuple[str, str, str, dict[str, Any]]]:
    yield "A JSON body of 1 GB, streamed", "POST", "/evidence", {"content": iter([b" " * 2**20] * 1024)}
    yield "10 million empty arrays", "POST", "/evidence", {"content": b"[" + b"[]," * 10**7 + b"[]]"}
    yield "JSON nested a million deep", "POST", "/evidence", {"content": b"[" * 10**6}
    yield (
        "100,000 records",
        "POST",
        "/evidence",
        {"json": {"evidence": [{"student": "a", "item": "add", "score": 1}] * 10**5}},
    )
    yield "100,000 items", "PUT", "", {"json": {"items": [{"id": str(n)} for n in range(10**5)]}}
    with (
        zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("a.csv", "w") as file,
    ):
        for _ in range(1024):
            file.write(b"0" * 2**20)
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "student", 1
    book.save(sparse := io.BytesIO())
    for label, data in (
        ("500 MB that is no sheet", bytes(500 * 2**20)),
        ("A zip that unpacks to 1 GB", packed.getvalue()),
        ("A workbook that spans 17 billion cells", sparse.getvalue()),
        ("10 million rows", b"a,1\n" * 10**7),
        ("A million columns", b"a," * 10**6),
    ):
        yield label, "POST", "/imports", {"files": {"file": ("f", data)}}


def refusals() -> None:
    print("| Input | Answer | Seconds | Largest process so far, MB |\n|---|---|---|---|")
    with Server() as server:
        ok(server.admin.put(PATH, json=COURSE))
        for label, method, ending, options in oversized():
            started = time.perf_counter()
            response = server.admin.request(method, PATH + ending, **options)
            status = (
                server.finish(response)["problem"]["status"] if response.is_success else response.status_code
            )
            seconds, parent = time.perf_counter() - started, psutil.Process(server.process.pid)
            peaks = (Path(f"/proc/{each.pid}/status").read_text() for each in (parent, *parent.children()))
            peak = max(int(text.split("VmHWM:")[1].split()[0]) for text in peaks) / 1024
            print(f"| {label} | {status} | {seconds:.1f} | {peak:.0f} |")


@contextmanager
def small_disk() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m,mode=700", "tmpfs", folder], check=True)
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


def fill_disk(kind: str, url: str, disk: Path) -> None:
    batch = {"evidence": [{"student": "a", "item": "add", "score": 1}] * 5000}
    with Server(url) as server:
        ok(server.admin.put(PATH, json=COURSE))
        statuses = [server.admin.post(f"{PATH}/evidence", json=batch).status_code for _ in range(40)]
        subprocess.run(["mount", "-o", "remount,size=200m", disk], check=True)
        cell = ok(server.admin.post(f"{PATH}/evidence?mastery=true", json=batch))["mastery"]["a"]["items"][
            "add"
        ]
        assert set(statuses) == {200, 503} and cell["evidence"] == 5000 * (statuses.count(200) + 1)
        print(f"{kind}: {statuses.count(503)} of 40 batches got 503, none was lost, and it recovered.")


def full_disks() -> None:
    with small_disk() as disk:
        fill_disk("SQLite", f"sqlite:///{disk / 'a.db'}", disk)
    with small_disk() as disk, Postgres() as postgres:
        shutil.chown(disk, postgres.user)
        server = f"postgresql://postgres@127.0.0.1:{postgres.port}"
        with psycopg.connect(server, autocommit=True) as connection:
            connection.execute(f"CREATE TABLESPACE small LOCATION '{disk}'")
            connection.execute("CREATE DATABASE school TABLESPACE small")
        fill_disk("PostgreSQL", f"{server}/school", disk)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full-disk", action="store_true")
    full_disks() if parser.parse_args().full_disk else refusals()
