"""What a running Moodle 5.1 gave, held against its own database."""

from datetime import UTC, datetime

import pytest

from app.formats.errors import FormatError, OptionsNeeded
from app.formats.results import Options, read_question_texts, read_results
from tests.data import data_path, read_rows


def export(name):
    return data_path(f"moodle-5.1/exports/{name}").read_bytes()


def read(name, **options):
    return read_results(export(name), Options(**{"quiz": "w", "timezone": "Europe/London"} | options))


def truth(name, quiz):
    """Each marked answer's student, question and finishing minute, with its score and the marks available."""
    return sorted(
        (
            (
                row["email"].lower(),
                f"w/Q{row['number']}",
                datetime.fromtimestamp(int(row["timefinish"]) // 60 * 60, UTC),
            ),
            max(float(row["fraction"]), 0),
            float(row["maxmark"]),
        )
        for row in read_rows(f"moodle-5.1/exports/{name}.csv")
        if (row["quiz"], row["attempt_state"]) == (quiz, "finished") and row["fraction"]
    )


@pytest.mark.parametrize(
    ("name", "source", "quiz", "count"),
    [
        *(
            (f"week-1-grades{end}", "truth", "week-1", 186)
            for end in (".csv", ".xlsx", ".ods", "-all-users.csv")
        ),
        *((f"week-1-grades-before.{end}", "truth-before", "week-1", 166) for end in ("csv", "xlsx", "ods")),
        *((f"v-{name}.csv", "truth", "week-1", 186) for name in ("1-decimal", "max-1", "max-100")),
        *((f"week-2-grades.{end}", "truth", "week-2", 86) for end in ("csv", "xlsx", "ods")),
        *((f"week-3-grades.{end}", "truth", "week-3", 112) for end in ("csv", "xlsx", "ods")),
        *((f"v-{name}.csv", "truth", "week-3", 112) for name in ("identity", "numbers-dotted")),
        ("week-4-grades-before.csv", "truth-week-4-before", "week-4", 59),
    ],
)
def test_a_grades_report_agrees_with_moodles_database(name, source, quiz, count):
    random = ("w/Q2", "w/Q3", "w/Q4") if quiz == "week-2" else ()
    expected = [entry for entry in truth(source, quiz) if entry[0][1] not in random]
    answers = read(name, random_questions="2-4" if random else "no").answers
    answers.sort(key=lambda a: (a.student, a.question, a.at, a.score))
    assert len(answers) == len(expected) == count
    for answer, (which, score, points) in zip(answers, expected, strict=True):
        assert (answer.student, answer.question, answer.at) == which
        assert answer.score == pytest.approx(score, abs=min(answer.rounding, 0.09))
        assert answer.points == pytest.approx(points, abs=0.01)


def test_one_groups_report_is_part_of_the_whole():
    whole, group = (
        {a[1:] for a in read(name).answers} for name in ("week-1-grades.csv", "week-1-grades-group-6A.csv")
    )
    assert set() < group < whole


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("v-0-decimals.csv", "Decimal places"),
        ("v-max-0.csv", "Maximum grade above 0"),
        ("week-1-grades-no-marks.csv", "Marks for each question"),
        *((f"gradebook.{end}", "Moodle's gradebook") for end in ("csv", "xlsx", "ods")),
        *((f"week-1-responses.{end}", "Responses report") for end in ("csv", "xlsx", "ods")),
    ],
)
def test_a_file_without_true_marks_gets_advice(name, advice):
    with pytest.raises(FormatError, match=advice):
        read(name)


def test_students_without_an_id_are_reported_and_namesakes_never_merged():
    assert "were left out" in read("v-idnumber.csv", random_questions="no").warnings[0]
    with pytest.raises(OptionsNeeded, match="student_column"):
        read("v-no-identity.csv")
    with pytest.raises(OptionsNeeded, match="same name"):
        read("v-no-identity.csv", student_column="First name+Last name")
    answers = read("v-no-identity.csv", student_column="First name+Last name", repeated="namesakes").answers
    others = [entry for entry in truth("truth", "week-3") if entry[0][0][:3] not in ("s05", "s06")]
    assert len(answers) == len(others)


@pytest.mark.parametrize(
    ("name", "questions", "random"),
    [
        ("week-1-responses.csv", 9, ()),
        ("week-1-responses.xlsx", 9, ()),
        *((f"week-2-responses.{end}", 7, ("Q2", "Q3", "Q4")) for end in ("csv", "xlsx", "ods")),
        ("week-3-responses-all-tries.csv", 6, ()),
        *((f"week-4-responses.{end}", 5, ()) for end in ("csv", "xlsx", "ods")),
    ],
)
def test_a_responses_report_shows_which_positions_are_random(name, questions, random):
    found = read_question_texts(export(name))
    assert (len(found.texts), found.random) == (questions, random)
