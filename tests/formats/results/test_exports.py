"""Other tools' exports and teachers' mark books. The files under samples/misread are invented."""

import pytest

from app.formats.errors import FormatError, OptionsNeeded
from app.formats.results import CourseNames, Options, read_results
from app.formats.sheets.people import Known, KnownStudents
from tests.data import ROOT
from tests.formats.test_sheet import workbook

ITEMS = {"fractions": None, "ratio": None}
CANVAS = "name,id,section_id,submitted,7001: Why?,{},n correct,n incorrect\n"


def read(file, students=None, **options):
    if isinstance(file, str):
        file = (
            (ROOT / "tests/samples/misread" / file).read_bytes() if file.endswith(".csv") else file.encode()
        )
    course = CourseNames(ITEMS, students=KnownStudents(students))
    return read_results(file, Options(**{"quiz": "q", "timezone": "UTC"} | options), course)


def scores(file, **options):
    found = {}
    for answer in read(file, **options).answers:
        found.setdefault(answer.student, []).append(answer.score)
    return found


def needs(file, **options):
    with pytest.raises(OptionsNeeded) as asked:
        read(file, **options)
    return {need.option: need for need in asked.value.needs}


@pytest.mark.parametrize(
    ("file", "expected", "questions", "points"),
    [
        (
            "msforms-true-false.csv",
            {"ada@example.org": [1], "bruno@example.org": [0]},
            ["q/Nine is prime."],
            {None},
        ),
        (
            "markbook-tick-and-x.csv",
            {"Ada Quill": [1, 0], "Bruno Voss": [0, 1], "Chen Oyel": [0, 0]},
            [None],
            {None},
        ),
        ("brightspace-attempt-details.csv", {"aquill": [1, 0], "bvoss": [0.5, 1]}, ["q/Q1", "q/Q2"], {2}),
        (
            "blackboard-results-by-user.csv",
            {"aquill": [1, 0.25], "bvoss": [0.75, 0.5]},
            ["q/Q1", "q/Q2"],
            {4, 8},
        ),
        (
            "zipgrade-two-versions.csv",
            {"7001": [1, 0], "7002": [0, 1]},
            ["q/1/Q1", "q/1/Q2", "q/2/Q1", "q/2/Q2"],
            {None},
        ),
        (
            "gradescope-scores.csv",
            {"ada@example.org": [1, 0.5], "bruno@example.org": [0.5, 0]},
            ["q/1: Halves", "q/2: Thirds"],
            {4, 6},
        ),
        ("moodle-average-row-na.csv", {"ada@example.org": [1, 0]}, ["q/Q1", "q/Q2"], {1}),
    ],
)
def test_files_that_were_once_misread(file, expected, questions, points):
    results = read(file)
    assert scores(file) == expected
    assert list(dict.fromkeys(answer.question for answer in results.answers)) == questions
    assert {answer.points for answer in results.answers} == points
    assert any("key versions" in warning for warning in results.warnings) == ("zipgrade" in file)


@pytest.mark.parametrize(("week", "day"), [(1, 16), (2, 23)])
def test_the_number_of_a_response_is_no_student(week, day):
    file = f"msforms-id-week{week}.csv"
    name = needs(file)["student_column"].choices[0].value
    assert scores(file, student_column=name) == {"Ada Quill": [1], "Bruno Voss": [0]}
    assert {answer.at.day for answer in read(file, columns={name: "student"}).answers} == {day}


def test_a_date_in_a_heading_is_no_maximum():
    file = "markbook-date-in-heading.csv"
    assert needs(file)["max_points"].suggestion == {"fractions": 7, "ratio": 7}
    assert scores(file, max_points=10) == {"Ada Quill": [0.7, 0.7], "Bruno Voss": [0.5, 0.5]}


def test_moodles_gradebook_in_any_language_unless_the_teacher_wants_its_totals():
    with pytest.raises(FormatError, match="Moodle's gradebook"):
        read("moodle-gradebook-de.csv")
    told = {
        "columns": {
            "Test: Brüche (Punkte)": "mark",
            "Kurs gesamt (Punkte)": "ignore",
            "Zuletzt aus diesem Kurs geladen": "ignore",
        }
    }
    assert scores("moodle-gradebook-de.csv", max_points=10, **told)["ada@example.org"] == [0.7]


@pytest.mark.parametrize(
    ("text", "format"),
    [
        (
            "Username,Question ID,Question,Answer,Possible Points,Auto Score,Manual Score\n"
            "ada,Question ID 1,Why?,x,4,1,3\nada,Question ID 2,How?,y,2,0,",
            "blackboard-test",
        ),
        (
            "Last Name,Username,Total [Total Pts: up to 6 Score] |1,A [Total Pts: 4 Score] |2,B "
            "[Total Pts: 2 Score] |3\nQuill,ada,3,3,0",
            "blackboard-grade-center",
        ),
        (
            "Name,SID,A,A - Max Points,A - Submission Time,B,B - Max Points,B - Submission Time\n"
            "Ada Q,ada,3,4,2026-03-16 09:20:00 -0400,0,2,2026-03-23 09:20:00 -0400",
            "gradescope-gradebook",
        ),
        (
            "Username,Attempt #,Q #,Q Text,Answer,Score,Out Of\nada,1,1,Why?,a,3,4\n"
            "ada,1,1,Why?,b,3,4\nada,1,2,How?,,0,2",
            "brightspace",
        ),
    ],
)
def test_other_layouts_of_these_tools(text, format):
    assert (read(text).format, scores(text)) == (format, {"ada": [0.75, 0]})


def test_kahoots_raw_tab_is_found_and_speed_earns_nothing():
    header = ["Question Number", "Question", "Player", "Correct / Incorrect", "Correct", "Score (points)"]
    rows = [
        ["1 Quiz", "Why?", "Ada", "Correct", 1, 612],
        ["2 Poll", "Fun?", "Ada", "", 0, 0],
        ["3 Quiz", "How?", "Ada", "Incorrect", 0, 0],
    ]
    tabs = {"Final Scores": [["Name", "Total"], ["Ada", 612]], "RawReportData Data": [header, *rows]}
    assert [(a.question, a.score) for a in read(workbook(tabs)).answers] == [("q/Q1", 1), ("q/Q3", 0)]


def test_shuffled_questions_are_named_by_their_wording():
    rows = "ada,1,1,Why?,1,1\nada,1,2,How?,0,1\nbo,1,1,How?,0,1\nbo,1,2,Why?,1,1"
    answers = read(f"Username,Attempt #,Q #,Q Text,Score,Out Of\n{rows}").answers
    assert {(a.question, a.score) for a in answers} == {("q/Why?", 1), ("q/How?", 0)}


def canvas(maximum, *rows):
    lines = (f"S{n},{n},11,2026-03-0{n} 16:00:00 UTC,{row}\n" for n, row in enumerate(rows, 1))
    return CANVAS.format(maximum) + "".join(lines)


def test_an_unmarked_canvas_essay_is_not_wrong():
    first, second = "Because twelfths are the same size", "I drew both of them out"
    assert scores(canvas(5, f"{first},0,1,0", f"{second},0,1,0", ",0,0,1")) == {"3": [0]}
    half_marked = canvas(5, f"{first},4,1,0", f"{second},0,1,0")
    assert set(needs(half_marked)) == {"essay_zeros"}
    assert scores(half_marked, essay_zeros="unmarked") == {"1": [0.8]}
    assert scores(half_marked, essay_zeros="wrong") == {"1": [0.8], "2": [0]}


def test_canvas_points_that_were_changed():
    assert scores(canvas(5, "a,1,1,0", "b,0,0,1", "a,5,1,0")) == {"1": [1], "2": [0], "3": [1]}
    assert scores(canvas(1, "c,2.5,1,0", "a,5,1,0", "a,1,1,0")) == {"1": [0.5], "2": [1], "3": [1]}
    since_then_nobody = canvas(5, "a,1,1,0", "b,0,0,1")
    assert needs(since_then_nobody)["max_points"].suggestion == {"7001": 1}
    assert scores(since_then_nobody, max_points={"7001": 1}) == {"1": [1], "2": [0]}
    assert scores(canvas(5, "c,1,1,0", "a,5,1,0")) == {"1": [0.2], "2": [1]}


def test_canvas_test_student_is_no_student():
    assert scores(canvas(1, "a,1,1,0", "a,1,1,0").replace("S2", "Test Student")) == {"1": [1]}


def test_a_percent_cell_under_a_maximum():
    data = workbook({"Marks": [["Name", "fractions /20"], ["Ada", 0.75], ["Bo", 10]]}, formats=[("B2", "0%")])
    assert [(a.score, a.points) for a in read(data).answers] == [(0.75, 20), (0.5, 20)]


@pytest.mark.parametrize(
    ("cells", "suggestion"),
    [(("x", "1"), {"x": 0}), (("G", "R"), {"g": None, "r": None}), (("✓", ""), {"(empty)": 0})],
)
def test_words_are_asked_about(cells, suggestion):
    text = "Name,fractions\nAda,{}\nBo,{}".format(*cells)
    assert needs(text)["words"].suggestion == suggestion
    assert sorted(scores(text, words=dict.fromkeys(suggestion, 0.5)).values())[0] == [0.5]


def test_two_tests_of_one_item_with_their_own_dates_and_maxima():
    text = "Name,fractions,fractions\nDate,2026-03-02,2026-03-09\nOut of,10,20\nAda,5,15"
    assert [(a.item, a.score, a.at.day) for a in read(text).answers] == [
        ("fractions", 0.5, 2),
        ("fractions", 0.75, 9),
    ]
    undated = read("Name,fractions /10,fractions /20\nAda,5,15").answers
    assert len({answer.attempt for answer in undated}) == 2


ROSTER = {
    "ada@x.org": Known("ada@x.org", "Ada Quill"),
    "1": Known("ada@x.org", "Ada Quill"),
    "s1@x.org": Known("s1@x.org", "Sam Lee"),
    "s2@x.org": Known("s2@x.org", "Sam Lee"),
}


def test_names_are_matched_to_the_roster_but_namesakes_never():
    results = read('Name,fractions\n"QUILL, Ada",1\nSam Lee,1\nBo Voss,0', ROSTER)
    assert {own: person.match for own, person in results.people.items()} == {
        "ada@x.org": "name",
        "Bo Voss": "new",
    }
    assert results.skipped == [(3, None, "several students have this name")]


def test_an_unknown_id_beside_a_known_name_is_asked_about():
    text = "Username,Name,fractions\naq,Ada Quill,1"
    assert set(needs(text, students=ROSTER)) == {"match_names"}
    assert list(scores(text, students=ROSTER, match_names="yes")) == ["ada@x.org"]
    assert list(scores(text, students=ROSTER, match_names="no")) == ["aq"]


def test_the_ids_that_the_course_knows_are_preferred():
    assert list(scores("Student ID,Email,fractions\n77,ada@x.org,1", students=ROSTER)) == ["ada@x.org"]


@pytest.mark.parametrize(
    ("text", "students"),
    [
        ("Student ID,Name,fractions\n1,Dara Voss,1", ROSTER),
        ("Student ID,Name,fractions\n1,Dara Voss,1\n1,Eli Smith,0", None),
        ("ID,Name,fractions\n1,Dara Voss,1\n2,Eli Smith,0", None),
    ],
)
def test_a_number_that_may_be_another_childs_is_asked_about(text, students):
    assert set(needs(text, students=students)) == {"student_column"}


def test_one_name_on_two_rows_is_asked_about():
    text = "Name,fractions\nSam Lee,1\nAda,1\nSam Lee,0"
    assert set(needs(text)) == {"repeated"}
    assert scores(text, repeated="namesakes") == {"Ada": [1]}
    assert scores(text, repeated="attempts")["Sam Lee"] == [1, 0]


def test_tabs_are_classes_or_tests():
    def tabs(second):
        return workbook({"A": [["Name", "Q1"], ["Ada", 1]], "B": [["Name", "Q1"], [second, 0]]})

    assert [a.question for a in read(tabs("Bo"), sheet="*").answers] == ["q/Q1", "q/Q1"]
    assert [a.question for a in read(tabs("Ada"), sheet="*").answers] == ["q/A/Q1", "q/B/Q1"]


@pytest.mark.parametrize(
    "text",
    [
        "Name,Q1,Q1 max,Q2,Q2 max\nada,3,4,0,2",
        "Name,Q1 Answer,Q1 Score /4,Q2 Answer,Q2 Score /2\nada,12,3,7,0",
        "Name,Q1,,Q2,\n,Mark,Max,Mark,Max\nada,3,4,0,2",
        "Forename,Surname,Q1 /4,Q2 (10)\nada,,3,0\nClass,Average,3,0",
        "Name,Ms Voss,Class,7B\nStudent,1a /4,1b /2,Total\nada,3,0,3",
    ],
)
def test_more_mark_books(text):
    assert scores(text) == {"ada": [0.75, 0]}


@pytest.mark.parametrize("last", ["Target,8,4", "Ø,5,3", "Average,5,3\nAdded value,2,1"])
def test_a_row_that_may_be_no_student_is_asked_about(last):
    assert set(needs(f"Name,Q1 /10,Q2 /5\nAda,7,4\nBo,3,1\n{last}")) == {"rows"}


def test_microsoft_forms_in_another_language():
    text = (
        "ID,Startzeit,Fertigstellungszeit,E-Mail,2+2?,Punkte – 2+2?\n"
        "1,16.03.2026 09:05,16.03.2026 09:09,a@x.org,4,1"
    )
    assert [(a.student, a.question, a.at.minute) for a in read(text).answers] == [("a@x.org", "q/2+2?", 9)]


@pytest.mark.parametrize(
    ("text", "advice"),
    [("Question,Ada,Bo\nQ1,1,0\nQ2,0,0", "Transpose"), ("Ada,1,0\nBo,0,1", "Add a row of headings")],
)
def test_a_table_of_another_shape_gets_advice(text, advice):
    with pytest.raises(FormatError, match=advice):
        read(text)


def test_namesakes_in_two_classes_can_be_told_apart_by_them():
    text = "Name,Class,Q1\nSam Lee,8A,1\nSam Lee,8B,0"
    assert "Class+Name" in [choice.value for choice in needs(text)["student_column"].choices]
    assert scores(text, student_column="Class+Name") == {"8A Sam Lee": [1], "8B Sam Lee": [0]}
