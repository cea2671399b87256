from tests.conftest import COURSE
from tests.server import ok, segment

PARTICIPANTS = """First name,Last name,ID number,Email address,Groups
Sam,Lee,007,Sam@example.org,7A
Sam,Lee,008,sam.lee@example.org,7B
"""


def upload(server, course, text, **form):
    return ok(server.admin.post(f"{course}/roster", files={"file": text.encode()}, data=form))


def students(server, course):
    return [tuple(student.values()) for student in ok(server.admin.get(f"{course}/students"))["students"]]


def mastery(server, course, student):
    return ok(server.admin.get(f"{course}/students/{segment(student)}/mastery"))["items"]


def answer(server, course, *students):
    records = [
        {"student": student, "question": "q1", "score": day % 2, "at": f"2026-03-0{day}T09:00:00Z"}
        for day, student in enumerate(students, 1)
    ]
    ok(server.admin.post(f"{course}/evidence", json={"evidence": records}))


def test_rostered_students_appear_before_they_answer_and_namesakes_stay_apart(server, course, course_id):
    assert upload(server, course, PARTICIPANTS, dry_run=True)["added"] == 2
    assert students(server, course) == []
    assert upload(server, course, PARTICIPANTS)["added"] == 2
    assert students(server, course) == [
        ("sam.lee@example.org", "Sam Lee", "7B", ["008"]),
        ("sam@example.org", "Sam Lee", "7A", ["007"]),
    ]
    assert len(ok(server.admin.get(f"{course}/mastery"))["students"]) == 2
    assert upload(server, course, PARTICIPANTS)["unchanged"] == 2
    assert (
        server.client_as("lms", course_id).post(f"{course}/roster", files={"file": b"id\n1"}).status_code
        == 403
    )


def test_joined_ids_equal_one_id_all_along_and_can_be_split(server, course):
    feed = "https://moodle.example.org|101"
    answer(server, course, "ada@example.org", feed, "ada@example.org")
    answer(server, course, "one", "one", "one")
    before = [mastery(server, course, name) for name in ("ada@example.org", feed)]

    change = upload(server, course, "id,email\n101,ada@example.org\n", site="https://moodle.example.org")
    assert change["merged"] == [{"student": "ada@example.org", "alias": feed}]
    assert mastery(server, course, feed) == mastery(server, course, "101") == mastery(server, course, "one")

    ok(server.admin.delete(f"{course}/students/ada@example.org/aliases/{segment(feed)}"))
    assert [mastery(server, course, name) for name in ("ada@example.org", feed)] == before


def test_a_student_who_has_aliases_brings_them_along_and_takes_them_away(server, course):
    upload(server, course, "id,alias,class\n101,x,7A\n")
    answer(server, course, "ada@example.org", "x")
    before = students(server, course)
    upload(server, course, "id,email,name\n101,ada@example.org,Ada\n")
    assert students(server, course) == [("ada@example.org", "Ada", "7A", ["101", "x"])]
    assert mastery(server, course, "ada@example.org")["parts"]["evidence"] == 2
    ok(server.admin.delete(f"{course}/students/ada@example.org/aliases/101"))
    assert students(server, course)[0] == before[0]


def test_a_later_roster_renames_and_moves_but_removes_nobody(server, course):
    upload(server, course, PARTICIPANTS)
    assert upload(server, course, "email,name,class\nsam@example.org,Samira Lee,8A\n")["updated"] == 1
    upload(server, course, "email\nsam@example.org\n")
    assert [student[1:3] for student in students(server, course)] == [("Sam Lee", "7B"), ("Samira Lee", "8A")]


def test_a_number_that_another_class_list_also_uses_joins_nobody(server, course):
    upload(server, course, PARTICIPANTS)
    before = students(server, course)
    change = upload(server, course, "name,id number,email\nBo Park,007,bo@example.org\n")
    assert [entry["row"] for entry in change["skipped"]] == [2]
    assert len(upload(server, course, "id,name\n007,A\nsam@example.org,B\n")["skipped"]) == 2
    assert students(server, course) == before


def test_the_command(sqlite_server, course_id, tmp_path):
    ok(sqlite_server.admin.put(f"/v1/courses/{course_id}", json=COURSE))
    (tmp_path / "class.csv").write_text(PARTICIPANTS + "No,Id,,,7A\n")
    assert sqlite_server.command("roster", course_id, tmp_path / "class.csv").stdout.splitlines() == [
        "Students: 2 added, 0 updated, 0 unchanged. Ids came from: Email address, ID number.",
        "Row 4 was skipped. The row has no id, and a name alone identifies nobody.",
    ]
