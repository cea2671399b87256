"""The sample files that release 0.1.0 misread."""

from collections import Counter
from functools import cache
from pathlib import Path

import pytest

from app.formats.errors import OptionsNeeded
from app.grades.class_file import predict_class
from app.grades.model import from_json
from app.grades.options import ClassOptions
from app.grades.prediction import predict_students
from tests.grades.schools import past, trained
from tests.grades.test_training import shipped


def sample(name):
    return (Path(__file__).parent / "samples" / name).read_bytes()


@cache
def percent_model():
    return trained(sample("percent-past.csv"), target="Final %", bands="A=70, B=60, C=50, D=40, F=0").model


def test_summary_rows_are_no_students():
    found = past(sample("training-summary-rows.csv"), target="Final", bands="A=70,B=45,Fail=0")
    assert (len(found.labels), found.notes) == (24, ["Rows 26, 27, 28 took no part: a row of totals."])
    for data in (sample("class-average-row.csv"), sample("class-average-row.csv") + b"Total,19,21\n"):
        assert predict_class(shipped(), data).students == ["Ada Quill", "Bruno Voss"]


def test_cells_formatted_as_percentages_are_marks_out_of_100():
    predicted = predict_class(percent_model(), sample("percent-class.xlsx"))
    assert Counter(each["band"] for each in predicted.predictions) == {
        "A": 7,
        "B": 4,
        "C": 10,
        "D": 2,
        "F": 1,
    }


def test_earlier_grades_under_other_headings_are_asked_about():
    data = sample("percent-class-other-headings.csv")
    with pytest.raises(OptionsNeeded) as asked:
        predict_class(percent_model(), data)
    (need,) = asked.value.needs
    assert need.suggestion == {"Term 1": "Autumn %", "Term 2": "Spring %"}
    answered = predict_class(percent_model(), data, ClassOptions(columns=need.suggestion))
    renamed = data.replace(b"Term 1,Term 2", b"Autumn %,Spring %")
    assert answered.predictions == predict_class(percent_model(), renamed).predictions


@pytest.mark.parametrize(
    "bands", ["9,8,7,6,5,4,3,2,1,U", ",".join(f"{n or 'U'}={n}" for n in range(9, -1, -1))]
)
def test_ungraded_is_the_lowest_grade(bands):
    result = trained(sample("nine-to-one-past.csv"), target="GCSE grade", bands=bands, pass_mark="4")
    assert result.report["rows"] == 300
    ranked = predict_class(result.model, sample("nine-to-one-class.csv")).riskiest_first()
    assert (ranked[0]["name"], ranked[0]["band"]) == ("Una Ungraded", "U")
    assert ranked[0]["risk"] == max(each["risk"] for each in ranked)
    assert [each["name"].split()[0] for each in ranked[3:]] == ["Tess", "Fred", "Nina"]


def test_a_stored_model_that_took_ungraded_for_absent_no_longer_does():
    stored = shipped().to_json()
    stored["attributes"][-1]["absences"] = ["u"]
    ungraded, nought = predict_students(from_json(stored), [{"G2": "U"}, {"G2": 0}])
    assert ungraded == nought


def test_students_are_named_by_their_names():
    students = predict_class(shipped(), sample("class-with-namesakes.csv")).students
    assert students[:4] == ["Amelia Smith", "Oliver Jones", "Jack Taylor", "Jack Brown"]
