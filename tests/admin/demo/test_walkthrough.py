"""Keeps docs/junction-tree.md true."""

import numpy as np

from app.admin.demo import read_demo_course
from app.courses.compiled import compile_course
from tests.data import ROOT
from tests.helpers import mastery, post
from tests.inference.peers import pyagrum_marginals
from tests.server import ok

OBSERVED = ("conditional-expression", "loop-condition")


def walk_through(server, course_id):
    """The page's passages that hold figures, from a real server."""
    course, document = f"/v1/courses/{course_id}", read_demo_course()
    ok(server.admin.put(course, json=document.model_dump(exclude_unset=True)))
    post(server.admin, course, {"student": "new", "question": "unmapped", "score": 1})
    post(server.admin, course, *({"student": "ada", "item": item, "state": "E"} for item in OBSERVED))
    prior, posterior = (mastery(server.admin, course, student) for student in ("new", "ada"))

    model = compile_course(document.items, {})
    likelihoods = np.array([[1, 0, 0, 0] if item in OBSERVED else [1] * 4 for item in model.items], float)
    served = [[posterior[item][state] for state in "EFAN"] for item in model.items]
    np.testing.assert_allclose(
        served, pyagrum_marginals(model.network.network, likelihoods), rtol=0, atol=1e-9
    )

    def rows(cells):
        return "\n".join(f"| {' | '.join(map(str, row))} |" for row in cells)

    def figures(cell):
        return " ".join(f"{cell[state]:.2f}" for state in "EFAN")

    report = ok(server.admin.get(f"{course}/junction-tree"))
    links = {
        link["cliques"][0]: (link["cliques"][1], ", ".join(link["items"])) for link in report["separators"]
    }
    return {
        "items": rows((item.id, ", ".join(item.prerequisites)) for item in document.items),
        "moral": "\n".join(map(" -- ".join, report["moral_edges"])),
        "fill": "\n".join(map(" -- ".join, report["fill_in_edges"])),
        "cliques": rows((n, ", ".join(c), *links.get(n, ("", ""))) for n, c in enumerate(report["cliques"])),
        "cells": f"{report['cells']:,} cells",
        "figures": rows((i.id, figures(prior[i.id]), figures(posterior[i.id])) for i in document.items),
    }


def test_the_page_says_what_the_service_does(sqlite_server, course_id):
    page = (ROOT / "docs" / "junction-tree.md").read_text(encoding="utf-8")
    for passage in walk_through(sqlite_server, course_id).values():
        assert passage in page
