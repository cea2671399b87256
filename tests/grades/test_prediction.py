import csv
import io
from functools import cache

import pytest

from app.errors import Invalid
from app.formats.errors import FormatError
from app.grades.class_file import as_csv, predict_class
from app.grades.options import ClassOptions
from app.grades.prediction import predict_students
from app.grades.versions import Chosen
from tests.grades.schools import OWN, as_file, simulated_long, trained
from tests.grades.test_training import shipped

model = cache(shipped)


def predict(**student):
    return predict_students(model(), [student])[0]


def test_an_influence_is_what_withholding_the_attribute_changes():
    whole, without = predict(G1=14, G2=8, school="GP"), predict(G1=14, school="GP")
    moved = sum(abs(whole["probabilities"][b] - without["probabilities"][b]) for b in "ABCDE") / 2
    assert whole["influences"][0] == {
        "attribute": "G2",
        "value": 8,
        "direction": "down",
        "shift": pytest.approx(moved),
        "alone": False,
    }
    assert whole["risk"] == pytest.approx(whole["probabilities"]["E"])


@pytest.mark.parametrize(("mark", "direction"), [(4, "down"), (19, "up")])
def test_grades_that_agree_are_the_reason_although_neither_is_needed(mark, direction):
    influences = predict(G1=mark, G2=mark, studytime=2)["influences"]
    assert {(each["attribute"], each["direction"]) for each in influences} == {
        ("G1", direction),
        ("G2", direction),
    }
    alone, nothing = (
        predict(**{influences[0]["attribute"]: mark})["probabilities"],
        predict()["probabilities"],
    )
    assert influences[0]["shift"] == pytest.approx(
        sum(abs(alone[band] - nothing[band]) for band in alone) / 2
    )


def test_a_mark_may_state_the_models_own_maximum():
    assert predict(G2="8/20") == predict(G2=8)


def test_a_prediction_from_nothing_says_so():
    assert predict(G2=12)["informed"]
    assert not predict(sex="F", G2=None)["informed"]
    assert b"nothing is known" in as_csv(
        Chosen("shipped", "default", 0, model()), predict_class(model(), b"name,G2\nCy,\n")
    )


def test_risk_falls_as_grades_rise():
    risks = [predict(G1=mark, G2=mark)["risk"] for mark in (6, 8, 9, 10, 11, 13)]
    assert risks == sorted(risks, reverse=True)
    assert [predict(G2=mark)["band"] for mark in (0, 3, 20)] == ["E", "E", "A"]


def test_every_way_to_give_the_same_student():
    plain = predict(G2=13, higher="yes")
    assert predict(G2="13,0", higher=True, G1=None, age="", absences="ABS") == plain
    assert predict(G2=13.0, higher=" ＹＥＳ.", sex="F", G3=2) == plain
    assert predict(G2=13, higher="yes", school="new") == plain | {"unrecognised": ["school"]}


@pytest.mark.parametrize(
    ("student", "message"),
    [
        ({"studytme": 2}, r'students\[0\].studytme is not one .* Perhaps it is "studytime"'),
        ({"g2": 2}, 'Perhaps it is "G2"'),
        ({"height": None}, "Those are 'school'"),
        ({"G2": 21}, 'G2 is "21", outside the model\'s scale of 0 to 20'),
        ({"G1": -1}, "G1 .* outside"),
        ({"G2": "8/10"}, "G2 .* out of 20"),
        ({"G2": "15%"}, "G2 .* out of 20"),
        ({"G2": "twelve"}, "G2 .* not a number"),
        ({"G2": True}, "G2 .* not a number"),
        ({"age": 1e300}, "age .* not a number"),
        ({"absences": -4}, "absences .* cannot be negative"),
        ({"school": ["GP"]}, "school .* single value"),
    ],
)
def test_slips_are_refused_by_name(student, message):
    with pytest.raises(Invalid, match=message):
        predict(**student)


def test_a_class_file_comes_back_with_predictions():
    predicted = predict_class(model(), b"Year 11\n\nName;g1;G2;Note\nAda;12;13;=1+1\n\nBo;7;ABS;\n")
    assert (predicted.used, predicted.passed_through) == (["g1", "G2"], ["Name", "Note"])
    assert predicted.predictions[1]["probabilities"] == pytest.approx(predict(G1=7)["probabilities"])

    data = as_csv(Chosen("shipped", "default", 0, model()), predicted)
    ada, bo = csv.DictReader(io.StringIO(data.decode("utf-8-sig")))
    assert (ada["Name"], ada["predicted band"], ada["Note"], bo["G2"]) == ("Ada", "C", "'=1+1", "ABS")
    assert float(bo["risk of failing"]) == pytest.approx(predict(G1=7)["risk"], abs=1e-4)
    assert ada["predicted by"] == "default, version 0"
    assert ada["model trained on"].endswith("(marks 0 to 20)")
    assert as_csv(Chosen("shipped", "default", 0, model()), predict_class(model(), data)) == data


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"name,G1,absenses\nAda,12,3\n", '"absenses". It looks like the model\'s "absences"'),
        (b"name,G1,G1\nAda,12,3\n", "same heading"),
        (b"name,G1\nAda,0.6\nBo,0.45\n", "shares such as 0.6"),
        (b"name,G1\nAda,12\nBo,75\n", 'Row 3 has "75" for "G1", outside'),
        (b"name,G1\nAda,1O\n", 'Row 2 has "1O" for "G1", which is not a number'),
        (b"name,form\nAda,8A\n", "none of the model's attributes"),
    ],
)
def test_a_class_file_with_a_slip_is_refused(data, message):
    with pytest.raises(FormatError, match=message):
        predict_class(model(), data)


def test_a_row_without_a_name_or_data_is_no_student():
    predicted = predict_class(model(), b"Name,G1,Note\n,-,(optional)\nAda,12,\n,7,\n```\n")
    assert (predicted.row_numbers, predicted.notes) == (
        [3, 4],
        ["Row 2 took no part: no name and no data."],
    )


def test_each_row_of_a_long_class_file_predicts_the_next():
    sequential = trained(simulated_long(), "dnbn", **OWN | {"target": "mark"}).model
    rows = {
        "student": ["a", "b", "a"],
        "week": ["2026-03-09", "2026-03-02", "2026-03-02"],
        "mark": [70, 30, 50],
    }
    expected = predict_students(sequential, [{"mark": [50, 70]}, {"mark": [30]}, {"mark": [50]}])
    for got, wanted in zip(predict_class(sequential, as_file(rows)).predictions, expected, strict=True):
        assert got["probabilities"] == pytest.approx(wanted["probabilities"])
    latest = predict_class(sequential, as_file(rows), ClassOptions(latest_only=True))
    assert latest.students == ["a", "b"]
    assert [each["risk"] for each in latest.predictions] == pytest.approx(
        [each["risk"] for each in expected[:2]]
    )
