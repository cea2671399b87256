from tests.conftest import COURSE
from tests.helpers import refusal
from tests.server import ok


def test_only_an_admin_ties_an_lms_course_and_a_teacher_may_keep_or_drop_the_tie(server, course, course_id):
    teacher, tied = server.client_as("teacher", course_id), {"external_ids": [f"lms:{course_id}"]}
    sheet = {"file": ("course.csv", "id,title\na,A\n")}
    for refused in (
        teacher.put(course, json=COURSE | tied),
        teacher.put(f"{course}-new", json=COURSE | tied),
        teacher.post(f"{course}/copy", json={"id": f"{course_id}-copy"} | tied),
        teacher.post(f"{course}/file", files=sheet, data=tied),
    ):
        assert "Only an admin" in refusal(refused, 403)
    assert "external_ids" not in ok(teacher.get(course))
    assert server.admin.get(f"{course}-new").status_code == 404

    ok(server.admin.put(course, json=COURSE | tied))
    ok(teacher.put(course, json=ok(teacher.get(course))))
    assert ok(teacher.get(course))["external_ids"] == tied["external_ids"]
    ok(teacher.put(course, json=COURSE | {"external_ids": []}))
    assert "external_ids" not in ok(teacher.get(course))
