import io
import json

import openpyxl
import pytest

from tests.grades.schools import OWN, as_file, simulated
from tests.helpers import refusal
from tests.server import ok

MODELS, PREDICTIONS = "/v1/grades/models", "/v1/grades/predictions"
STUDENT = {"Autumn": 80, "Spring": 84}


@pytest.fixture
def subject(course_id):
    return f"Língua/{course_id}"


def upload(client, path, table=None, **fields):
    return client.post(path, files={"file": ("past.csv", as_file(table or simulated(120)))}, data=fields)


def train(server, subject, table=None, **fields):
    return server.result(upload(server.admin, MODELS, table, **OWN | {"subject": subject} | fields))


def used_model(server, **body):
    return ok(server.admin.post(PREDICTIONS, json={"students": [STUDENT], **body}))["model"]


def test_who_may_do_what(server):
    assert server.anonymous.post(PREDICTIONS, json={"students": []}).status_code == 401
    for role in ("teacher", "lms"):
        client = server.client_as(role)
        assert ok(client.post(PREDICTIONS, json={"students": []}))["predictions"] == []
        refused = [
            upload(client, MODELS),
            upload(client, "/v1/grades/previews"),
            client.get(MODELS),
            client.post(f"{MODELS}/shipped/activation"),
            client.delete(f"{MODELS}/shipped"),
        ]
        assert {reply.status_code for reply in refused} == {403}


def test_prediction_works_at_first_start(server):
    reply = ok(server.admin.post(PREDICTIONS, json={"students": [{"G1": 12, "G2": 13}, {}]}))
    assert (reply["model"], reply["trained_on"]["scale"]) == ("shipped", [0, 20])
    assert "Cortez" in reply["trained_on"]["data"]
    assert [prediction["band"] for prediction in reply["predictions"]] == ["C", "D"]
    assert sum(reply["predictions"][0]["probabilities"].values()) == pytest.approx(1)
    assert "students[1].G2" in refusal(
        server.admin.post(PREDICTIONS, json={"students": [{}, {"G2": 65}]}), 422
    )


def test_train_list_roll_back_and_delete(server, subject):
    assert "no active" in refusal(
        server.admin.post(PREDICTIONS, json={"students": [], "subject": subject}), 404
    )
    first = train(server, subject, exclude="Gender")
    assert (first["active"], first["version"], first["algorithm"]) == (True, 1, "iwhnb-tuned")
    assert first["attributes"] == ["Set", "Days absent", "Autumn", "Spring"]
    assert list(first["bands"]) == ["Distinction", "Merit", "Pass", "Fail"]
    assert set(first["metrics"]) == {"accuracy", "precision", "recall", "f1", "auc", "log_loss"}

    second = train(server, subject, simulated(120, seed=1), exclude="Gender")
    assert second["compared_with"]["active_model"]["model"] == first["model"]
    again = train(server, subject, simulated(120, seed=1), algorithm="nb", exclude="Gender, Spring, Autumn")
    rival = again["compared_with"]["active_model"]
    assert (rival["accuracy"], rival["measured_on"]) == (second["metrics"]["accuracy"], "its own folds")
    ok(server.admin.delete(f"{MODELS}/{again['model']}"))
    worse = train(server, subject, algorithm="nb", exclude="Autumn, Spring")
    assert not worse["active"]
    assert "clearly worse" in worse["held_back"]
    assert used_model(server, subject=subject) == second["model"]
    assert used_model(server, model=worse["model"]) == worse["model"]

    assert ok(server.admin.post(f"{MODELS}/{first['model']}/activation"))["active"]
    assert used_model(server, subject=subject) == first["model"]
    listed = ok(server.admin.get(MODELS, params={"subject": subject}))["models"]
    assert [(model["version"], model["active"]) for model in listed] == [(4, False), (2, False), (1, True)]

    assert "active" in refusal(server.admin.delete(f"{MODELS}/{first['model']}"), 409)
    ok(server.admin.delete(f"{MODELS}/{second['model']}"))
    refusal(server.admin.post(PREDICTIONS, json={"students": [], "model": second["model"]}), 404)

    ids, page = [], {"next": None}
    while not ids or page["next"]:
        page = ok(server.admin.get(MODELS, params={"limit": 1} | ({"after": page["next"]} if ids else {})))
        ids += [model["model"] for model in page["models"]]
    assert ids == [model["model"] for model in ok(server.admin.get(MODELS))["models"]]
    assert ids[-1] == "shipped"


def test_a_failed_training_leaves_the_active_model_alone(server):
    job = server.finish(upload(server.admin, MODELS, target="Final"))
    assert job["status"] == "failed"
    assert "needs `bands`" in job["error"]
    assert ok(server.admin.get(f"{MODELS}/shipped"))["active"]


@pytest.mark.parametrize("fields", [{"algorithm": "svm"}, {"bands": "{"}, {"earlier_grade": "Spring"}])
def test_a_bad_field_is_refused_at_once(sqlite_server, fields):
    assert next(iter(fields)) in refusal(upload(sqlite_server.admin, MODELS, **fields), 422)


def test_a_preview_shows_the_roles_and_stores_nothing(sqlite_server, subject):
    preview = ok(upload(sqlite_server.admin, "/v1/grades/previews", subject=subject, **OWN))
    assert [(c["column"], c["role"]) for c in preview["left_out"]] == [
        ("Pupil", "id"),
        ("Gender", "sensitive"),
    ]
    assert ok(sqlite_server.admin.get(MODELS, params={"subject": subject}))["models"] == []


def test_a_teacher_uploads_a_class(sqlite_server):
    teacher, files = sqlite_server.client_as("teacher"), {"file": ("c.csv", "Nomé,G2\nAda,13\n".encode())}
    reply = ok(teacher.post("/v1/grades/class-predictions", files=files))
    assert (reply["rows"], reply["passed_through"]) == ([["Ada", "13"]], ["Nomé"])
    sheet = teacher.post("/v1/grades/class-predictions", files=files, headers={"Accept": "text/csv"})
    assert sheet.headers["passed-through-columns"] == "Nom%C3%A9"
    assert sheet.text.splitlines()[1].startswith(f"Ada,13,C,{reply['predictions'][0]['risk']:.4f},")


def test_the_commands_train_and_predict_for_a_running_server(sqlite_server, subject, tmp_path):
    (path := tmp_path / "past.csv").write_bytes(as_file(simulated()))
    options = ["--subject", subject, "--algorithm", "dnbn", "--target", "Final", "--bands", OWN["bands"]]
    result = json.loads(sqlite_server.command("grades", "train", path, *options, "--json").stdout)
    assert used_model(sqlite_server, model=result["model"]) == result["model"]

    printed = sqlite_server.command("grades", "predict", path, "--model", result["model"])
    assert len(printed.stdout.splitlines()) == 201
    assert "Passed through: Pupil, Gender, Final" in printed.stderr
    refused = sqlite_server.command("grades", "predict", "G2=75")
    assert refused.returncode == 1
    assert "outside the model's scale" in refused.stderr


def test_a_band_without_a_mark_is_named(sqlite_server):
    reply = upload(sqlite_server.admin, MODELS, target="Final", bands='{"A": "high", "Fail": 0}')
    assert refusal(reply, 422).startswith("bands.marks.A: ")


def test_a_workbook_and_a_file_with_decimal_commas_train_the_same_model(sqlite_server, subject):
    table = simulated(80)
    table |= {name: [mark / 10 for mark in table[name]] for name in ("Autumn", "Spring", "Final")}
    table["Spring"][::9] = ["ABS"] * 9
    table["Passed"] = ["yes" if mark >= 4.5 else "no" for mark in table["Final"]]
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in [["Year 11"], list(table), *zip(*table.values(), strict=True)]:
        book.active.append(row)
    book.save(saved)
    fields = {"subject": subject, "target": "Final", "bands": '{"Good": 6.5, "Pass": 4.5, "Fail": 0}'}
    first, second = (
        sqlite_server.result(sqlite_server.admin.post(MODELS, files={"file": ("past", data)}, data=fields))
        for data in (saved.getvalue(), as_file(table, ";").replace(b".", b","))
    )
    assert first["metrics"] == second["metrics"]
    left_out = {column["column"]: column["role"] for column in first["left_out"]}
    assert left_out == {"Pupil": "id", "Gender": "sensitive", "Passed": "leak"}
    assert sum(group["rows"] for group in first["accuracy_by_group"]["Gender"].values()) == 80
