import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from app.courses.setup.commands import commands
from tests.conftest import COURSE
from tests.data import ROOT, curriculum, data_path
from tests.server import ok

SAMPLES = ROOT / "tests" / "samples"


def upload(client, course, data, **form):
    return client.post(f"{course}/file", files={"file": data}, data=form)


def items(server, course):
    return {item.pop("id"): item for item in ok(server.admin.get(course))["items"]}


def test_a_teacher_creates_a_course_from_the_template(server, course_id):
    teacher, course = server.client_as("teacher"), f"/v1/courses/{course_id}"
    template = teacher.get("/v1/templates/course").content
    assert ok(upload(teacher, course, template, dry_run=True))["items"] == 4
    assert server.admin.get(course).status_code == 404

    assert upload(teacher, course, template, title="Fractions").status_code == 201
    ok(upload(server.admin, course, template, external_ids=["lms:1"]))
    assert teacher.get(f"{course}/file").content == template
    again = ok(upload(teacher, course, template))
    assert (again["created"], again["added"], again["changed"], again["removed"]) == (False, [], [], [])
    assert [ok(teacher.get(course))[field] for field in ("title", "external_ids")] == ["Fractions", ["lms:1"]]


def test_only_its_teacher_may_load_a_course(server, course, course_id):
    for dry_run in (True, False):
        assert upload(server.client_as("teacher"), course, b"item\na\n", dry_run=dry_run).status_code == 404
    assert upload(server.client_as("lms", course_id), course, b"item\na\n").status_code == 403
    assert upload(server.admin, "/v1/courses/-bad", b"item\na\n").status_code == 422


def test_an_update_keeps_evidence_the_map_and_tables_that_still_fit(server, course):
    table = [[0.4, 0.3, 0.2, 0.1]]
    document = json.loads(json.dumps(COURSE))
    document["items"][0]["table"], document["items"][1]["table"] = table, table * 4
    ok(upload(server.admin, course, json.dumps(document).encode()))
    ok(
        server.admin.post(
            f"{course}/evidence", json={"evidence": [{"student": "a", "question": "q1", "score": 1}]}
        )
    )

    change = ok(
        upload(server.admin, course, b"item,prerequisites\nparts,\nnew,\ncompare,parts; new\nadd,parts\n")
    )
    assert (change["added"], change["changed"], change["removed"]) == (
        ["new"],
        ["compare"],
        ["problems", "time"],
    )
    assert "'compare'" in change["notes"][0]
    assert items(server, course)["parts"] == {"table": table}
    assert ok(server.admin.get(course))["questions"] == COURSE["questions"]
    assert ok(server.admin.get(f"{course}/students/a/mastery"))["items"]["parts"]["evidence"] == 1


def test_loading_a_framework_again_keeps_the_prerequisites_that_a_teacher_added(server, course_id):
    course, framework = f"/v1/courses/{course_id}", (SAMPLES / "moodle-competencies.csv").read_bytes()
    assert ok(upload(server.admin, course, framework))["format"] == "moodle-competencies"
    sheet = server.admin.get(f"{course}/file").content
    ok(upload(server.admin, course, sheet.replace(b"Add fractions,", b"Add fractions,compare fractions")))
    ok(upload(server.admin, course, framework))
    wanted = {"title": "Add fractions", "chapter": "Fractions", "prerequisites": ["FR,1"]}
    assert items(server, course)["FR.2"] == wanted


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"item,prerequisites\na,b\nb,a\n", "cycle"),
        (b"item,prerequisites\nsums,\nb,sumz\n", "Row 3"),
        (b"item\n..\n", '".."'),
        (b'{"items": [{"id": "a", "table": [[NaN, 0, 0, 1]]}]}', "items[0].table"),
        (b'{"items": [{"id": "\\ud800"}]}', "items[0].id"),
        (
            b'{"CFDocument": {}, "CFItems": [{"identifier": "a", "fullStatement": "\\u0000"}]}',
            "title",
        ),
        (b"", "empty"),
    ],
)
def test_a_bad_file_changes_nothing(server, course, data, cause):
    reply = upload(server.admin, course, data)
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]
    assert ok(server.admin.get(course)) == COURSE


@pytest.mark.parametrize("name", ["alcpl-precalculus", "junyi-hiercdf"])
def test_real_curricula_load_as_they_are(sqlite_server, course_id, name):
    folder = data_path(f"curricula/{name}")
    files = {"file": (folder / "edges.csv").read_bytes(), "nodes": (folder / "nodes.csv").read_bytes()}
    ok(sqlite_server.admin.post(f"/v1/courses/{course_id}/file", files=files))
    loaded = items(sqlite_server, f"/v1/courses/{course_id}")
    assert {key: item.get("prerequisites", []) for key, item in loaded.items()} == curriculum(name)


def test_the_command_finds_an_edge_lists_nodes(sqlite_server, course_id):
    name = "common-core-6-8"
    done = sqlite_server.command("courses", "load", course_id, data_path(f"curricula/{name}/edges.csv"))
    assert done.stdout.startswith(f"Created {course_id} from edge-list: {len(curriculum(name))} items"), (
        done.stderr
    )
    loaded = items(sqlite_server, f"/v1/courses/{course_id}")
    assert {key: item.get("prerequisites", []) for key, item in loaded.items()} == curriculum(name)


def test_the_commands_from_json_to_a_copy(tmp_path):
    def run(*arguments):
        environment = {"MASTERYMAP_DATABASE_URL": f"sqlite:///{tmp_path / 'test.db'}"}
        words = ["courses", *map(str, arguments)]
        return CliRunner().invoke(commands, words, env=environment, catch_exceptions=False).stdout

    (tmp_path / "course.json").write_text(json.dumps(COURSE))
    (tmp_path / "map.csv").write_text("question,items\nq9,time\n")
    assert run("load", "c", tmp_path / "course.json") == "Created c from json: 5 items, 4 prerequisites.\n"
    assert "1 mapped" in run("map", "c", tmp_path / "map.csv")
    run("copy", "c", "c-2")
    assert "q9,,time" in run("questions", "c-2")
    assert "problems,,compare; add," in run("sheet", "c-2")
    (tmp_path / "new.csv").write_text(run("template"), encoding="utf-8")
    assert "Removed: 'parts'" in run("load", "c", tmp_path / "new.csv", "--dry-run")


@pytest.mark.parametrize("name", ["canvas-outcomes", "case-package", "moodle-competencies"])
def test_a_frameworks_leaves_become_items(sqlite_server, course_id, name):
    samples = Path(__file__).parents[2] / "samples"
    stated = (samples / f"{name}.expected.json").read_text(encoding="utf-8")
    # The sample's expectation names CASE items by their identifiers, and a course by their codes.
    for item in json.loads((samples / "case-package.json").read_bytes())["CFItems"]:
        stated = stated.replace(item["identifier"], item.get("humanCodingScheme", item["identifier"]))
    expected = json.loads(stated)
    course, data = f"/v1/courses/{course_id}", (samples / expected["file"]).read_bytes()
    assert (
        ok(sqlite_server.admin.post(f"{course}/file", files={"file": data}))["format"] == expected["format"]
    )
    items = ok(sqlite_server.admin.get(course))["items"]
    groups = {parent for item in expected["items"] for parent in item["parents"]}
    assert {item["id"] for item in items} == {item["id"] for item in expected["items"]} - groups
    assert [
        {"before": before, "after": item["id"]} for item in items for before in item.get("prerequisites", ())
    ] == expected["prerequisites"]
