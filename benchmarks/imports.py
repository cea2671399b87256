"""Time and memory of importing simulated result files, over HTTP and from the command line.

python -m benchmarks.imports [--answers N] [--formats moodle,long] [--postgresql] [--every-step]
"""

import argparse
import csv
import io
import random
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime, timedelta

import openpyxl
import psutil

from tests.postgres import Postgres
from tests.server import COMMAND, Server, ok

QUESTIONS = 20
COURSE = {
    "items": [{"id": f"i{n}", "prerequisites": [f"i{n // 2}"] if n else []} for n in range(QUESTIONS)],
    "questions": [{"id": f"w/Q{n + 1}", "items": [f"i{n}"]} for n in range(QUESTIONS)],
}
OPTIONS = {"quiz": "w", "timezone": "Europe/London"}


def attempts(answers):
    """Students, times and marks. Each student makes about five attempts, in no order."""
    rng = random.Random(0)
    for _ in range(answers // QUESTIONS):
        student = f"student{rng.randrange(answers // QUESTIONS // 5)}@example.org"
        at = datetime(2025, 9, 1) + timedelta(seconds=rng.randrange(300 * 86_400))
        yield student, at, [rng.choice((0, 0.5, 1, 1)) for _ in range(QUESTIONS)]


def single_answers(answers):
    """In the order of time, so that students are interleaved, and nearly every time is distinct."""
    rows = (
        (at + timedelta(seconds=41 * n), student, f"Q{n + 1}", mark)
        for student, at, marks in attempts(answers)
        for n, mark in enumerate(marks)
    )
    return sorted(rows)


def moodle(answers):
    leading = ["Last name", "First name", "Email address", "Status", "Started", "Completed", "Duration"]
    yield [*leading, "Grade/20.00", *(f"Q. {n + 1} /1.00" for n in range(QUESTIONS))]
    for student, at, marks in attempts(answers):
        when = [f"{moment:%d %B %Y  %I:%M %p}" for moment in (at, at + timedelta(minutes=9))]
        yield ["Quill", "Ada", student, "Finished", *when, "9 mins", sum(marks), *marks]


def canvas(answers):
    yield ["name", "id", "submitted", *(c for n in range(QUESTIONS) for c in (f"{7000 + n}: Why?", "1.0"))]
    for student, at, marks in attempts(answers):
        yield ["Ada Quill", student, f"{at} UTC", *(cell for mark in marks for cell in ("an answer", mark))]


def forms(answers):
    titles = (f"Q{n + 1}{end}" for n in range(QUESTIONS) for end in ("", " [Score]", " [Feedback]"))
    yield ["Timestamp", "Username", "Total score", *titles]
    for student, at, marks in attempts(answers):
        cells = (cell for mark in marks for cell in ("an answer", f"{mark:.2f} / 1", ""))
        yield [f"{at:%Y/%m/%d %I:%M:%S %p} GMT+1", student, f"{sum(marks):.2f} / 20", *cells]


def long(answers):
    yield ["Date", "Student", "Question", "Score"]
    for at, *rest in single_answers(answers):
        yield [f"{at:%m/%d/%Y %I:%M:%S %p}", *rest]


def datashop(answers):
    yield [
        *("Row", "Anon Student Id", "Problem Hierarchy", "Problem Name", "Step Name", "Step Start Time"),
        *("First Transaction Time", "Correct Transaction Time", "Step End Time", "First Attempt"),
        *("KC (Default)", *(f"Other {n}" for n in range(11))),
    ]
    for row, (at, student, step, mark) in enumerate(single_answers(answers)):
        when = [at + timedelta(seconds=seconds) for seconds in (-9, 0, 5, 5)]
        outcome = "correct" if mark == 1 else "incorrect"
        yield [
            row,
            student,
            "Unit 1",
            f"P{at.day}",
            step,
            *when,
            outcome,
            f"i{int(step[1:]) - 1}",
            *range(11),
        ]


def as_text(rows, delimiter=","):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return text.getvalue().encode()


def as_workbook(rows):
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


FILES = {
    "moodle": lambda answers: as_text(moodle(answers)),
    "moodle-xlsx": lambda answers: as_workbook(moodle(answers)),
    "canvas": lambda answers: as_text(canvas(answers)),
    "forms": lambda answers: as_text(forms(answers)),
    "long": lambda answers: as_text(long(answers)),
    "datashop": lambda answers: as_text(datashop(answers), "\t"),
}


@contextmanager
def measured(name, step, pid):
    """Print the time, and the CPU time and peak memory of a process together with its children."""
    stop, cpu, largest, together = threading.Event(), {}, 0, 0

    def sample():
        nonlocal largest, together
        with suppress(psutil.Error):
            family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
            sizes = [process.memory_info().rss / 1e6 for process in family]
            shared_once = sum(process.memory_full_info().pss for process in family) / 1e6
            largest, together = max(largest, *sizes), max(together, shared_once)
            cpu.update({process.pid: sum(process.cpu_times()[:2]) for process in family})

    def watch():
        while not stop.wait(0.2):
            sample()

    sample()
    before, start = sum(cpu.values()), time.perf_counter()
    threading.Thread(target=watch, daemon=True).start()
    yield
    seconds = time.perf_counter() - start
    stop.set()
    used = sum(cpu.values()) - before
    print(f"| {name} | {step} | {seconds:.1f} | {used:.1f} | {largest:.0f} | {together:.0f} |", flush=True)


def measure(server, name, answers, *, every_step):
    data = FILES[name](answers)
    name = f"{name}, {len(data) / 1e6:.1f} MB"
    ok(server.admin.put("/v1/courses/c", json=COURSE))

    def upload(step, expected, **more):
        with measured(name, step, server.process.pid):
            reply = server.admin.post("/v1/courses/c/imports", files={"file": data}, data=OPTIONS | more)
            result = server.result(reply, timeout=3600)
        assert sum(result[count] for count in expected) == answers, result
        return result

    stored = upload("import", ("accepted", "held"))
    if not every_step:
        return
    upload("second import", ("duplicates",))
    with measured(name, "undo", server.process.pid):
        ok(server.admin.delete(f"/v1/courses/c/imports/{stored['id']}"))
    upload("dry run", ("accepted", "held"), dry_run="true")
    (path := server.folder / "results").write_bytes(data)
    command = [*COMMAND, "import", "c", path, *(f"--{key}={value}" for key, value in OPTIONS.items())]
    child = subprocess.Popen(
        command, env=server.environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    )
    with measured(name, "`masterymap import`", child.pid):
        child.communicate()
    assert child.returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", type=int, default=200_000)
    parser.add_argument("--formats", default=",".join(FILES))
    parser.add_argument("--postgresql", action="store_true")
    parser.add_argument(
        "--every-step", action="store_true", help="also repeat, undo, dry run and the command"
    )
    arguments = parser.parse_args()
    print("| File | Step | Seconds | CPU seconds | Largest process, MB | All processes, MB |")
    print("|---|---|---:|---:|---:|---:|")
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres()) if arguments.postgresql else None
        for name in arguments.formats.split(","):
            with Server(postgres and postgres.new_database()) as server:
                measure(server, name, arguments.answers, every_step=arguments.every_step)


if __name__ == "__main__":
    main()
