import sqlite3
from contextlib import closing

import pytest

from tests.access.accounts import id_of, invite, join, member, try_password
from tests.conftest import COURSE
from tests.durability.traffic import Traffic, all_evidence
from tests.helpers import answer, assert_same_mastery, mastery, post
from tests.server import Server, ok

PATH = "/v1/courses/c"


@pytest.mark.parametrize("moving_to", ["postgresql", "sqlite"])
def test_a_live_backup_moves_a_school_to_the_other_database(postgres, tmp_path, moving_to):
    urls = [None, postgres.new_database()][:: 1 if moving_to == "postgresql" else -1]
    backup = tmp_path / "school.backup"
    with (
        Server(urls[0]) as old,
        Server(urls[1], environment={"MASTERYMAP_ADMIN_KEY": "the-new-admin-key"}) as new,
    ):
        for path in (PATH, "/v1/courses/busy"):
            ok(old.admin.put(path, json=COURSE))
        likelihood = {"E": 0.1 + 0.2, "F": 0.5, "A": 0.2, "N": 0}
        post(old.admin, PATH, answer("17", "q1", 1 / 3, id="a"), answer("17", "held", 1, id="b\\N\\t"))
        post(old.admin, PATH, {"student": "Zoë", "item": "add", "likelihood": likelihood})
        ok(old.admin.post(f"{PATH}/students/Zoë/aliases", json={"aliases": ["17"]}))
        ok(old.admin.put(f"{PATH}/evidence/a", json=answer("17", "q2", 2 / 3)))
        teacher = new.client(old.new_key("teacher", "c", "busy"))
        traffic = Traffic("/v1/courses/busy")
        with traffic.flowing(old.admin, writers=1):
            traffic.wait_for(10)
            before = list(traffic.acknowledged)
            assert old.command("backup", backup).returncode == 0
        assert backup.stat().st_mode & 0o077 == 0
        assert list(tmp_path.iterdir()) == [backup]

        ok(new.client("the-new-admin-key").put("/v1/courses/other", json=COURSE))
        assert "--replace" in new.command("restore", backup).stderr
        restored = new.command("restore", backup, "--replace")
        assert restored.returncode == 0, restored.stderr

        assert new.admin.get(PATH).status_code == 401
        assert [c["id"] for c in ok(new.client("the-new-admin-key").get("/v1/courses"))["courses"]] == [
            "busy",
            "c",
        ]
        assert list(all_evidence(teacher, PATH)) == list(all_evidence(old.admin, PATH))
        assert_same_mastery(mastery(teacher, PATH, "17"), mastery(old.admin, PATH, "Zoë"))
        ok(teacher.put("/v1/courses/next", json=COURSE))
        assert (
            post(teacher, PATH, answer("cy", "q9", 1), answer("17", "q1", 1 / 3, id="a"))["duplicates"] == 1
        )
        # What was acknowledged before the backup began is in it, and later batches are whole or absent.
        traffic.acknowledged, traffic.unanswered = before, traffic.acknowledged[len(before) :]
        ok(teacher.get("/v1/courses/busy/mastery"))
        traffic.check(teacher, new.database_url)


def test_a_newer_releases_database_and_a_stray_file_are_refused(sqlite_server, tmp_path):
    newer, stray = tmp_path / "newer.db", tmp_path / "notes.txt"
    stray.write_text("not a database " * 100)
    assert "not a masterymap backup" in sqlite_server.command("restore", stray, "--replace").stderr
    with closing(sqlite3.connect(newer)) as connection:
        connection.executescript(
            "CREATE TABLE evidence (id); CREATE TABLE alembic_version (version_num);"
            "INSERT INTO alembic_version VALUES ('9999');"
        )
    assert "newer release" in sqlite_server.command("restore", newer, "--replace").stderr
    with pytest.raises(RuntimeError, match="newer release"), Server(f"sqlite:///{newer}"):
        pass


def test_a_restore_brings_back_data_and_no_access(new_database_url, tmp_path):
    with Server(new_database_url()) as server:
        admin, gone = server.admin, "/v1/courses/gone"
        for path in (PATH, gone):
            ok(admin.put(path, json=COURSE))
        post(admin, PATH, *(answer(name, "q1", 1, id=name) for name in ("ada", "bo", "zelda")))
        ok(admin.post(f"{PATH}/students/bo/aliases", json={"aliases": ["zelda"]}))
        revoked, narrowed = (
            ok(admin.post("/v1/keys", json={"name": "Old", "role": "teacher", "courses": ["c", "gone"]}))
            for _ in "12"
        )
        token = server.client(ok(admin.post(f"{PATH}/students/ada/tokens"))["key"])
        removed, demoted = (member(server, "c", "owner")[0] for _ in "12")
        used = invite(server, "late@school.example")
        site = ok(admin.post("/v1/moodle-sites", json={"url": "https://moodle.school.example"}))
        assert server.command("backup", tmp_path / "backup").returncode == 0

        ok(admin.delete(f"/v1/keys/{revoked['id']}"))
        ok(admin.patch(f"/v1/keys/{narrowed['id']}", json={"remove_courses": ["c"]}))
        ok(admin.delete(f"{PATH}/students/ada/tokens"))
        ok(admin.delete(f"/v1/people/{id_of(server, removed)}"))
        ok(admin.put(f"{PATH}/members/{id_of(server, demoted)}", json={"role": "viewer"}))
        ok(admin.post(f"/v1/people/{id_of(server, demoted)}/password-reset"))
        join(server, used)
        ok(admin.delete(f"{PATH}/students/bo/aliases/zelda"))
        ok(admin.delete(f"{PATH}/students/zelda"))
        ok(admin.delete(f"{PATH}/evidence/ada"))
        ok(admin.delete(gone))
        ok(admin.delete(f"/v1/moodle-sites/{site['id']}"))
        newer = server.client_as("lms", "c")
        restored = server.command("restore", tmp_path / "backup", "--replace")
        assert restored.returncode == 0, restored.stderr

        assert [record["id"] for record in ok(admin.get(f"{PATH}/evidence"))["evidence"]] == ["ada", "bo"]
        assert post(newer, PATH, answer("zelda", "q1", 1))["accepted"] == 0
        assert server.client(revoked["key"]).get(PATH).status_code == 401
        assert [server.client(narrowed["key"]).get(path).status_code for path in (PATH, gone)] == [404, 200]
        assert token.get(f"{PATH}/students/ada/mastery").status_code == 401
        assert server.anonymous.get(used).status_code == 404
        tries = [try_password(server.client(), email) for email in (removed, demoted, "late@school.example")]
        assert [reply.status_code for reply in tries] == [401, 401, 303]
        assert [one["role"] for one in ok(admin.get(f"{PATH}/members"))["members"]] == ["viewer"]
        assert ok(admin.get("/v1/moodle-sites"))["sites"] == []
        assert "key.revoke" in [entry["action"] for entry in ok(admin.get("/v1/audit"))["entries"]]
