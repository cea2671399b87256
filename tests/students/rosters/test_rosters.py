from tests.conftest import COURSE
from tests.data import ROOT
from tests.server import ok, segment

PARTICIPANTS = """First name,Last name,ID number,Email address,Groups
Sam,Lee,007,Sam@example.org,7A
Sam,Lee,008,sam.lee@example.org,7B
"""


def upload(server, course, text, **form):
    return ok(server.admin.post(f"{course}/roster", files={"file": text.encode()}, data=form))


def students(server, course):
    return [tuple(student.values())[:4] for student in ok(server.admin.get(f"{course}/students"))["students"]]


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
    assert upload(server, course, "name,id number,email\nBo Park,007,bo@example.org\n")["notes"]
    assert students(server, course) == [("bo@example.org", "Bo Park", None, []), *before]


def test_two_class_lists_that_both_number_from_one(server, course):
    for name in ("roster-8a.csv", "roster-8b.csv"):
        upload(server, course, (ROOT / "tests/samples/misread" / name).read_text(encoding="utf-8"))
    assert [section for _, _, section, _ in students(server, course)] == ["8A"] * 3 + ["8B"] * 3

    bare = "ID,Name,Class\n1,Fay Moss,8C\n2,Gus Quill,8C\n"
    asked = server.admin.post(f"{course}/roster", files={"file": bare.encode()}).json()
    assert [need["option"] for need in asked["needs"]] == ["same_ids"]
    assert upload(server, course, bare, same_ids="others")["added"] == 2
    assert len({name for _, name, _, _ in students(server, course)}) == 7  # two are called Eli Smith


def test_a_section_is_spelt_one_way(server, course):
    upload(server, course, "id,class\na,8A\nb,8a\nc,8A\nd,8B\n")
    upload(server, course, 'id,class\ne,8 a\nf,"8b, 8A"\n')
    assert [section for _, _, section, _ in students(server, course)] == ["8A", "8A", "8A", "8B", "8A", "8B"]


def test_columns_overrule_the_reader_and_are_remembered(server, course):
    upload(
        server,
        course,
        "Kid,SID,Tutor\nada,7,Voss\n",
        columns='{"Kid": "student", "SID": "ignore", "Tutor": "section"}',
    )
    upload(server, course, "Kid,SID,Tutor\nbo,8,Park\n")
    assert students(server, course) == [("ada", None, "Voss", []), ("bo", None, "Park", [])]


def test_results_that_came_under_names_are_joined_only_on_request(server, course):
    answer(server, course, "Quill, Ada")
    text = "email,name\nada@example.org,Ada Quill\n"
    assert server.admin.post(f"{course}/roster", files={"file": text.encode()}).status_code == 422
    upload(server, course, text, match_names="yes")
    assert mastery(server, course, "ada@example.org")["parts"]["evidence"] == 1


def test_an_undo_takes_back_all_but_answers_and_later_changes(server, course):
    upload(server, course, "id,name,class\nada,Ada,7A\ncy,Cy,7A\n")
    answer(server, course, "ada", "a1")
    before = ok(server.admin.get(f"{course}/students"))["students"]
    text = "student,aliases,name,class\nada,a1; a2,Ada Quill,7B\nbo,b1,Bo,7B\ncy,,Cy Jones,\ndi,,Di,7B\n"
    roster = upload(server, course, text)["id"]
    assert ok(server.admin.get(f"{course}/rosters"))["rosters"][0]["id"] == roster
    answer(server, course, "di")
    ok(server.admin.put(f"{course}/students/cy", json={"display_name": "Cy Park"}))

    ok(server.admin.delete(f"{course}/rosters/{roster}"))
    *old, di = ok(server.admin.get(f"{course}/students"))["students"]
    assert old == [*before[:2], before[2] | {"display_name": "Cy Park"}]
    assert (di["id"], di["display_name"], di["section"]) == ("di", None, None)
    assert server.admin.delete(f"{course}/rosters/{roster}").status_code == 404


def test_a_teacher_of_one_section_reaches_no_other(server, course, course_id):
    whole = upload(server, course, PARTICIPANTS)["id"]
    key = ok(
        server.admin.post(
            "/v1/keys", json={"name": "t", "role": "teacher", "courses": [course_id], "sections": ["7A"]}
        )
    )
    teacher = server.client(key["key"])
    text = (
        b"email,name,class\nsam.lee@example.org,Mine Now,7A\nbo@example.org,Bo,7a\n"
        b"cy@example.org,Cy,\ndi@example.org,Di,7B\n"
    )
    change = ok(teacher.post(f"{course}/roster", files={"file": text}))
    assert (change["added"], [entry["row"] for entry in change["skipped"]]) == (2, [2, 5])
    assert [section for _, _, section, _ in students(server, course)] == ["7A", "7A", "7B", "7A"]
    assert teacher.delete(f"{course}/rosters/{whole}").status_code == 404
    ok(teacher.delete(f"{course}/rosters/{change['id']}"))
    assert len(students(server, course)) == 2


def test_the_command(sqlite_server, course_id, tmp_path):
    ok(sqlite_server.admin.put(f"/v1/courses/{course_id}", json=COURSE))
    (tmp_path / "class.csv").write_text(PARTICIPANTS + "No,Id,,,7A\n")
    assert sqlite_server.command("roster", course_id, tmp_path / "class.csv").stdout.splitlines() == [
        "Students: 2 added, 0 updated, 0 unchanged. Ids came from: Email address, ID number.",
        "Row 4 was skipped. The row has no id, and a name alone identifies nobody.",
    ]
