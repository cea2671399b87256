import json

from app.admin.demo import read_demo_course
from tests.helpers import answer, assert_same_mastery, mastery, post, refusal
from tests.server import ok

RING = {
    "items": [
        {"id": "a"},
        {"id": "b", "prerequisites": ["a"]},
        {"id": "c", "prerequisites": ["a"]},
        {"id": "d", "prerequisites": ["b"]},
        {"id": "e", "prerequisites": ["a", "c", "d"]},
    ]
}


def test_the_report_names_each_step(server, course_id):
    path = f"/v1/courses/{course_id}"
    ok(server.admin.put(path, json=RING))
    report = ok(server.client_as("teacher", course_id).get(f"{path}/junction-tree"))
    assert report["implied_edges"] == [["a", "e"]]
    assert report["moral_edges"] == [["c", "d"]]
    assert report["fill_in_edges"] in ([["b", "c"]], [["a", "d"]])
    assert (report["exact"], report["cells"], report["cut_edges"]) == (True, 3 * 64, [])
    assert len(report["separators"]) == 2
    for separator in report["separators"]:
        one, other = (set(report["cliques"][place]) for place in separator["cliques"])
        assert set(separator["items"]) == one & other
    refusal(server.client_as("lms", course_id).get(f"{path}/junction-tree"), 403)
    refusal(server.client_as("teacher").get(f"{path}/network"), 404)


def test_an_exported_course_comes_back_with_the_same_mastery(sqlite_server, course_id):
    teacher = sqlite_server.client_as("teacher")
    first, second = f"/v1/courses/{course_id}", f"/v1/courses/{course_id}-copy"
    document = read_demo_course().model_dump(exclude_unset=True)
    document["items"].append(
        {"id": "项目/1", "prerequisites": ["arrays", "functions", "nested-loops", "break-continue"]}
    )
    ok(teacher.put(first, json=document))
    file = teacher.get(f"{first}/network").content
    created = teacher.post(f"{second}/network", files={"file": file})
    assert (created.status_code, created.json()["items"]) == (201, 18)
    for course in (first, second):
        post(
            teacher,
            course,
            answer("ada", None, 1, 0, item="项目/1"),
            answer("ada", None, 0, 0, item="increment"),
        )
    assert_same_mastery(mastery(teacher, second, "ada"), mastery(teacher, first, "ada"))

    assert "well-formed" in refusal(teacher.post(f"{first}/network", files={"file": file[:500]}), 422)
    refusal(teacher.post("/v1/courses/bad%20id/network", files={"file": file}), 422)
    assert ok(teacher.get(first))["items"] == document["items"]


def test_the_commands_update_a_course_in_place(sqlite_server, course_id, tmp_path):
    path, file = f"/v1/courses/{course_id}", tmp_path / "course.bif"
    document = read_demo_course().model_dump(exclude_unset=True)
    ok(sqlite_server.admin.put(path, json=document))
    assert sqlite_server.command("network", "export", course_id, file).returncode == 0
    file.write_text(file.read_text().replace("table 0.3, 0.3,", "table 0.5, 0.1,"))
    assert (
        sqlite_server.command("network", "import", course_id, file).stdout
        == f"Updated {course_id}: 17 items.\n"
    )
    stored = ok(sqlite_server.admin.get(path))
    assert [round(p, 9) for p in stored["items"][0]["table"][0]] == [0.5, 0.1, 0.22, 0.18]
    assert [(i["id"], i["title"], i["chapter"]) for i in stored["items"]] == [
        (i["id"], i["title"], i["chapter"]) for i in document["items"]
    ]
    assert (stored["title"], len(stored["questions"])) == (document["title"], len(document["questions"]))
    shown = sqlite_server.command("network", "show", course_id, "--json").stdout
    assert json.loads(shown) == ok(sqlite_server.admin.get(f"{path}/junction-tree"))
