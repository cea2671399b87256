"""How soon a page can be used in Chromium: python -m benchmarks.pages"""

import itertools
import statistics
import time

from tests.data import curriculum_document
from tests.helpers import answer, post
from tests.server import ADMIN_KEY, Server
from tests.web.browser import chromium, visit
from tests.web.school import fill_course

RUNS = 5
# Resolves once a frame has been drawn and the page is free to take input again.
PAINTED = "() => new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
SERVED = "performance.getEntriesByType('navigation').map(e => [e.responseStart, e.decodedBodySize])[0]"


def main():
    precalculus = curriculum_document("alcpl-precalculus")
    precalculus["items"] += [{"id": f"extra-{n}"} for n in range(200 - len(precalculus["items"]))]
    junyi = curriculum_document("junyi-hiercdf")
    hubs = itertools.cycle(sorted(junyi["items"], key=lambda item: -len(item["prerequisites"])))
    with Server() as server:
        fill_course(server, "large", precalculus, students=300, items=200)
        fill_course(server, "long", junyi, students=300, items=100, answers=2)

        def after_a_quiz():
            post(server.admin, "/v1/courses/large", *(answer(f"s{n}", "q0-0", n % 2) for n in range(300)))
            return "/courses/large"

        def after_a_change():
            question = {"id": f"new-{time.time_ns()}", "items": ["Addition"]}
            server.admin.post(
                "/v1/courses/large/questions", json={"questions": [question]}
            ).raise_for_status()
            return "/courses/large"

        cases = {
            "Class, 300 by 200": lambda: "/courses/large",
            "The same, after every student has answered again": after_a_quiz,
            "The same, after a change to the question map": after_a_change,
            "Student, 200 items": lambda: "/courses/large/students/s7",
            "A figure and its evidence": lambda: "/courses/large/students/s7/items/Addition",
            "Item, 300 students": lambda: "/courses/large/items/Addition",
            "Questions, 600 mapped": lambda: "/courses/large/questions",
            "Class, 300 by 734, first 250 items": lambda: "/courses/long",
            "Class map, 734 items": lambda: f"/courses/long/items?show=item:{next(hubs)['id']}",
            "Student map, 734 items": lambda: f"/courses/long/students/s7?show=item:{next(hubs)['id']}",
        }
        print(
            "| Page | First visit, s | Usable, s | Of which the server, s | Size, kB |\n|---|---|---|---|---|"
        )
        with chromium() as browser, visit(browser, server, ADMIN_KEY) as page:
            for name, address in cases.items():
                first, *runs = (load(page, address()) for _ in range(RUNS + 1))
                usable, served, size = map(statistics.median, zip(*runs, strict=True))
                print(
                    f"| {name} | {first[0]:.2f} | {usable:.2f} | {served:.2f} | {size / 1000:,.0f} |",
                    flush=True,
                )


def load(page, address):
    page.goto("/")
    assert page.goto(address).ok
    usable, (served, size) = page.evaluate(PAINTED), page.evaluate(SERVED)
    return usable / 1000, served / 1000, size


if __name__ == "__main__":
    main()
