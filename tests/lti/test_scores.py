import io

import pytest
from openpyxl import load_workbook

from tests.helpers import answer, post, refusal
from tests.lms.site import Reply
from tests.lms.steps import link
from tests.server import ok

pytestmark = pytest.mark.parametrize("server", ["sqlite"], indirect=True)
CHAPTERS = {"parts": "Fractions", "add": "Fractions", "time": "Time", "area": "Shapes"}


@pytest.fixture
def linked(server, course_id, lms):
    course = f"/v1/courses/{course_id}"
    items = [{"id": item, "chapter": chapter} for item, chapter in CHAPTERS.items()]
    ok(
        server.admin.put(
            course, json={"items": items, "questions": [{"id": i, "items": [i]} for i in CHAPTERS]}
        )
    )
    link(server, lms.register(), course)
    marks = [
        ("s01", "parts", 1),
        ("s01", "add", 1),
        ("s03", "parts", 0),
        ("s03", "time", 1),
        ("visitor", "parts", 1),
    ]
    post(
        server.admin,
        course,
        *(answer(f"{s}@example.invalid", q, score, id=f"{s}-{q}") for s, q, score in marks),
    )
    return course


def send(server, course, *chapters):
    return server.result(server.admin.post(f"{course}/lti/scores", json={"chapters": chapters}))


def test_only_what_a_teacher_sends_reaches_the_gradebook_and_nobody_gets_a_false_zero(server, linked, lms):
    preview = ok(server.admin.get(f"{linked}/lti/scores"))
    assert "course total" in preview["warning"]
    shown = {row["student"].partition("@")[0]: row["scores"] for row in preview["students"] if row["scores"]}
    assert {student: list(scores) for student, scores in shown.items()} == {
        "s01": ["Fractions"],
        "s03": ["Fractions", "Time"],
    }
    assert shown["s01"]["Fractions"] > shown["s03"]["Fractions"]
    workbook = load_workbook(io.BytesIO(server.admin.get(f"{linked}/workbook").content)).active
    headings, *rows = workbook.values
    in_workbook = next(row for row in rows if row[0].startswith("s01"))[headings.index("Chapter: Fractions")]
    assert shown["s01"]["Fractions"] == pytest.approx(100 * in_workbook, abs=0.51)
    assert lms.line_items == []

    report = send(server, linked, "Fractions", "Shapes")
    assert (report["columns_added"], report["sent"], report["not_assessed"]) == (1, 2, 38)
    assert lms.grades() == {
        "Mastery: Fractions": {"4": shown["s01"]["Fractions"], "6": shown["s03"]["Fractions"]}
    }
    assert [len(scores) for scores in lms.scores.values()] == [2]
    assert send(server, linked, "Fractions")["unchanged"] == 2

    assert server.admin.delete(f"{linked}/evidence/s03-parts").status_code == 204
    report = send(server, linked, "Fractions")
    assert (report["columns_added"], report["cleared"]) == (0, 1)
    assert list(lms.grades()["Mastery: Fractions"]) == ["4"]
    assert "no chapter" in refusal(
        server.admin.post(f"{linked}/lti/scores", json={"chapters": ["Algebra"]}), 422
    )


def test_one_refused_score_does_not_stop_the_rest_but_a_refused_tool_is_explained(server, linked, lms):
    lms.members = [member for member in lms.members if member["user_id"] != "4"]
    report = send(server, linked, "Fractions")
    assert (report["sent"], report["refused"]) == (1, 1)
    lms.interfere = lambda call: call.path.endswith("token.php") and Reply({"error": "invalid_client"}, 400)
    started = server.admin.post(f"{linked}/lti/scores", json={"chapters": ["Time"]})
    assert "tool is active" in server.finish(started)["error"]
