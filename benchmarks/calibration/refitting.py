"""How long a refit takes, from the request to the job's result."""

import time
from statistics import median

from app.admin.demo.school_year import simulate_year
from benchmarks.calibration.courses import by_student, header, row
from benchmarks.calibration.school_year import enrol

SIZES = [
    {"sections": 1, "section_size": 30},
    {"sections": 12, "section_size": 25, "items": 200, "quiz_length": 10},
]


def run(server):
    header("Students", "Items", "Answers", "The first refit", "Median of the next three")
    for size in SIZES:
        year = simulate_year(**size)
        course, seconds = enrol(server, year), []
        course.post(by_student(year.evidence()))
        for _ in range(4):
            start = time.perf_counter()
            course.calibrate()
            seconds.append(time.perf_counter() - start)
        sizes = (len(year.students), len(year.items), f"{len(year.answers):,}")
        row(*sizes, f"{seconds[0]:.2f} s", f"{median(seconds[1:]):.2f} s")
