"""Did reteaching work, and how fast are the class pages: python -m benchmarks.school_year PART"""

import argparse
import re
import statistics
import time
from itertools import groupby
from pathlib import Path

import numpy as np
import psutil

from app.admin.demo.school_year import simulate_year
from app.kit.db.database import chunks
from app.learner.advice.marks import Marks
from app.learner.advice.reteaching import Teaching, check_lesson, course_spread
from tests.helpers import post
from tests.server import ADMIN_KEY, Server, ok
from tests.tutoring.classes import load_year
from tests.tutoring.simulated import course_document, generated_course
from tests.web.browser import sign_in

COURSE = "/v1/courses/year"


def verdicts(year):
    """Each reteaching's truth, its verdict after two later questions, and whether marks rose."""
    student, question, at, score = (year.answers[field] for field in ("student", "question", "at", "score"))
    every = Marks(student, year.question_item[question], question, at, score)
    for week, lessons in groupby(year.reteachings, lambda lesson: lesson.week):
        known = every.where(every.at <= year.end_of(week))
        spread = course_spread(known, year.section_of[known.student])
        for lesson in lessons:
            marks = known.where(known.item == lesson.item)
            section = year.section_of[marks.student]
            teachings = {
                other: Teaching(other.week, other.at, section == other.section)
                for other in year.reteachings
                if other.item == lesson.item and other.week <= week
            }
            before, after, effect = check_lesson(
                marks, section, teachings[lesson], teachings.values(), spread
            )
            rose = effect and marks.score[after].mean() > marks.score[before].mean()
            yield lesson.worked, effect.chance >= 0.5 if effect else -1, bool(rose)


def reteaching(options):
    print("| Sections | Lessons | Told rightly | By any rise | Failures called a success | By any rise |")
    print("|---" * 6 + "|")
    for sections, years in ((12, options.years), (1, 12 * options.years)):
        simulated = (
            simulate_year(seed, sections=sections, course_seed=seed, miskeyed=0)
            for seed in range(1000, 1000 + years)
        )
        found = [verdict for year in simulated for verdict in verdicts(year)]
        worked, verdict, rose = np.array(found).T
        failed = worked == 0
        figures = (verdict == worked, rose == worked, verdict[failed] == 1, rose[failed])
        print(f"| {sections} | {len(found)} |", *(f"{share.mean():.1%} |" for share in figures), flush=True)


def pages(server, _):
    year = simulate_year(items=200, quiz_length=10)
    load_year(server, COURSE, year)
    paths = [
        "",
        "?section=Section+A",
        "?at=2026-01-31",
        "?since=2026-03-01",
        "/reteaching",
        "/progress",
        "/items",
    ]
    paths += [
        "/items/item-100",
        "/students/sim-07",
        "/students/sim-07/items/item-100",
        "/reports?section=Section+A",
    ]
    print(f"{len(year.students)} students, {len(year.items)} items, {len(year.answers):,} answers")
    server.stop()
    server.start()
    time_pages(server, [*paths, "/workbook"])


def large(server, options):
    """Each student has answered two questions on each of their items, which are spread over the course."""
    rng = np.random.default_rng(0)
    ok(
        server.admin.put(
            COURSE, json=course_document(generated_course(5000, rng)) | {"calibration": "manual"}
        )
    )
    records = [
        {
            "student": f"s{student}",
            "question": f"i{item}/{n}",
            "score": int(rng.random() < skill),
            "at": f"2026-03-{1 + turn % 28:02}T09:00:00Z",
        }
        for student, skill in enumerate(rng.beta(4, 2, 2000))
        for turn, item in enumerate(np.sort(rng.choice(5000, options.answers // 2, replace=False)))
        for n in range(2)
    ]
    for some in chunks(records, 10_000):
        post(server.admin, COURSE, *some)
    server.stop()
    server.start()
    print(f"2,000 students, 5,000 items, {len(records):,} answers")
    time_pages(server, [""])


def time_pages(server, paths):
    client, process = sign_in(server, ADMIN_KEY), psutil.Process(server.process.pid)
    print(f"Before the first page the server holds {process.memory_info().rss / 1e6:.0f} MB.")
    print("| Page | First, s | Again, s | Server CPU, s | Server's peak memory, MB |\n" + "|---" * 5 + "|")
    for path in paths:
        runs = []
        for run in range(6):
            if run == 1:
                # Resets the kernel's record of the process's peak memory.
                Path(f"/proc/{process.pid}/clear_refs").write_text("5")
            start, cpu = time.perf_counter(), sum(process.cpu_times()[:2])
            client.get(COURSE.removeprefix("/v1") + path).raise_for_status()
            runs.append((time.perf_counter() - start, sum(process.cpu_times()[:2]) - cpu))
        peak = (
            int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) * 1024 / 1e6
        )
        again, cpu = map(statistics.median, zip(*runs[1:], strict=True))
        print(f"| `{path or '/'}` | {runs[0][0]:.2f} | {again:.2f} | {cpu:.2f} | {peak:.0f} |", flush=True)


def main():
    parts = {"reteaching": reteaching, "pages": pages, "large": large}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--years", type=int, default=20, help="of 12 sections, for `reteaching`")
    parser.add_argument("--answers", type=int, default=100, help="of each student, for `large`")
    options = parser.parse_args()
    if options.part == "reteaching":
        return reteaching(options)
    with Server() as server:
        return parts[options.part](server, options)


if __name__ == "__main__":
    main()
