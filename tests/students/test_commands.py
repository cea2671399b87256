import json

from tests.conftest import COURSE
from tests.helpers import answer, post
from tests.server import ok


def test_the_commands_export_for_a_parent_and_erase(sqlite_server, course_id, tmp_path):
    server, course, zelda = sqlite_server, f"/v1/courses/{course_id}", f"zelda-{course_id}"
    ok(server.admin.put(course, json=COURSE))
    ok(
        server.admin.put(
            f"{course}/students/{zelda}", json={"display_name": "Zelda <b>Ng</b>", "section": "8A"}
        )
    )
    rating, estimate = (
        {"item": "add", "state": "F"},
        {"item": "time", "likelihood": {"E": 1, "F": 1, "A": 0.5, "N": 0.1}},
    )
    marks = [
        answer(zelda, "q1", 0.75, 0, points=4),
        answer(zelda, "q2", 0, 1, id="a"),
        answer(zelda, "new", 1, 2),
    ]
    post(
        server.admin,
        course,
        *marks,
        rating | {"student": zelda},
        estimate | {"student": zelda},
        answer("classmate", "q1", 1),
    )
    ok(server.admin.delete(f"{course}/evidence/a"))

    for name in ("zelda.html", "zelda.json"):
        done = server.command("students", "export", zelda, tmp_path / name)
        assert done.returncode == 0, done.stderr
    page = (tmp_path / "zelda.html").read_text()
    for words in (
        "Zelda &lt;b&gt;Ng",
        "2 Mar 2026",
        "3 out of 4",
        "withdrawn",
        "rating: mostly mastered",
        "Not linked",
    ):
        assert words in page
    assert "classmate" not in page
    assert len(json.loads((tmp_path / "zelda.json").read_text())["courses"][0]["evidence"]) == 5

    assert "Zelda" in server.command("students", "erase", zelda, "--yes").stdout
    assert server.admin.get(f"{course}/students/{zelda}").status_code == 404
