from datetime import UTC, datetime
from pathlib import Path

import pytest

from app.formats.errors import FormatError, OptionsNeeded
from app.formats.results import CourseNames, Options, read_question_texts, read_results

SAMPLES = Path(__file__).parents[2] / "samples"
COURSE = CourseNames(items={"fractions": "Adding fractions", "decimals": None}, questions={"q1", "q2"})
MOODLE = (
    "Last name,First name,Email address,Status,Started,Completed,Duration,Grade/2.00,Q. 1 /1.00,Q. 2 /1.00\n"
)
ADA = "Quill,Ada,Ada@Example.org,Finished,2 March 2026  9:07 AM,2 March 2026  9:14 AM,7 mins,"


def read(text, **options):
    return read_results(text.encode(), Options(**options), COURSE)


def marks(text, **options):
    return [(a.student, a.question or a.item, a.score) for a in read(text, **options).answers]


def needs(text, **options):
    with pytest.raises(OptionsNeeded) as asked:
        read(text, **options)
    return {need.option: need for need in asked.value.needs}


def sample(name):
    return (SAMPLES / name).read_text(encoding="utf-8-sig")


def test_everything_left_open_is_asked_at_once():
    assert set(needs(sample("moodle-grades-en.csv"))) == {"quiz", "timezone", "random_questions"}
    assert set(needs("student,question,score,date\nada,q1,4,02/03/2026")) == {
        *("date_order", "timezone", "max_points")
    }


def test_every_moodle_row_is_accounted_for():
    results = read(sample("moodle-grades-en.csv"), quiz="w", timezone="UTC")
    assert results.skipped == [
        (4, "w/Q2", "no mark"),
        (4, "w/Q3", "not marked yet"),
        (5, None, "the attempt is not finished"),
        (6, None, "the attempt is not finished"),
        (7, None, "a row of totals"),
    ]


def test_attempts_in_one_minute_stay_apart_under_any_time_zone():
    text = f"{MOODLE}{ADA}1,1,0\n{ADA}2,1,1\n"
    here, there = (read(text, quiz="w", timezone=zone).answers for zone in ("UTC", "Asia/Tokyo"))
    assert len({(a.student, a.question, a.attempt) for a in here}) == 4
    assert [a.attempt for a in here] == [a.attempt for a in there]
    assert there[0].at == datetime(2026, 3, 2, 0, 14, tzinfo=UTC)


def test_random_positions_are_left_out():
    text, options = f"{MOODLE}{ADA}1,1,0\n", {"quiz": "w", "timezone": "UTC"}
    assert set(needs(text, **options, random_questions="ask")) == {"random_questions"}
    assert marks(text, **options, random_questions="2") == [("ada@example.org", "w/Q1", 1)]
    for answer, cause in (("1-2", "Every position"), ("7", "not a position")):
        with pytest.raises(FormatError, match=cause):
            read(text, **options, random_questions=answer)


def test_names_are_never_taken_for_ids_unasked():
    text = (MOODLE + ADA).replace("Email address,", "").replace("Ada@Example.org,", "") + "1,1,0"
    need = needs(text, quiz="w", timezone="UTC")["student_column"]
    assert marks(text, quiz="w", timezone="UTC", student_column=need.choices[0].value)[0][0] == "Ada Quill"


def test_a_bad_date_names_its_row():
    with pytest.raises(FormatError, match='Row 2, column "Completed"'):
        read(f"{MOODLE}{ADA}1,1,0".replace("2 March 2026  9:14", "2 Smarch 2026  9:14"), quiz="w")


def test_the_responses_report_gives_wording_and_shows_random_questions():
    other = (
        'Voss,Dara,d@example.org,Finished,"2 March 2026 9:07","2 March 2026 9:14",7 mins,5,'
        '"Which is larger?\n: 3/4\n; 2/3",3/4,3/4,"Name a prime",7,7\n'
    )
    found = read_question_texts((sample("moodle-responses.csv") + other).encode(), quiz="w")
    assert found.texts == {"w/Q1": "Which is larger?", "w/Q2": "Half of nine?"}
    assert found.random == ("w/Q2",)
    assert read_question_texts(b"question,items\nq1,fractions") is None


def test_canvas_keeps_question_text_with_newlines_quotes_and_commas():
    texts = read(sample("canvas-classic.csv")).question_texts
    assert texts["7001"] == "Which is larger,\n2/3 or 3/4?"
    assert texts["7003"] == 'Tick all that equal "one half"'


def test_a_mark_above_its_maximum_is_flagged():
    results = read("name,id,submitted,7001: Why?,1.0\nAda,48,2026-03-02 16:00:00 UTC,x,20")
    assert results.answers[0].score == 1
    assert '"7001" exceed the maximum' in results.warnings[0]


def test_canvas_in_another_language():
    text = "Name,Kennung,Abschnitt,Abschnitts-ID,abgegeben,Versuch,7001: Warum?,2.0\n"
    assert marks(text + "Ada,48,A,11,2026-03-02 16:00:00 UTC,1,x,1") == [("48", "7001", 0.5)]


def test_new_quizzes_offers_the_best_mark_only_as_a_guess():
    need = needs(sample("canvas-new-quizzes.csv"), max_points={"91001": 2})["max_points"]
    assert (need.suggestion, need.choices[0].label) == ({"91002": 3}, "Explain why.")


def test_forms_in_another_language_with_repeated_titles():
    header = "Zeitstempel,Nutzername,Gesamtpunktzahl" + ",Warum?,Warum? [Punktzahl],Warum? [Feedback]" * 2
    text = f"{header}\n2026/03/02 9:14:07 AM GMT+1,a@b.org,1.00 / 3,x,1.00 / 1,,y,0.00 / 2,"
    assert marks(text, quiz="w") == [("a@b.org", "w/Warum?", 1), ("a@b.org", "w/Warum? (2)", 0)]
    assert set(needs(text)) == {"quiz"}


def test_long_titles_give_distinct_valid_ids():
    titles = ["x" * 600 + end for end in "ab"]
    header = "Timestamp,Username" + "".join(f",{title},{title} [Score]" for title in titles)
    found = marks(f"{header}\n2026/03/02 9:14 GMT,a@b.org,x,1 / 1,y,0 / 1", quiz="w")
    assert len({question for _, question, _ in found if len(question) == 512}) == 2


def test_datashop_asks_between_skill_models():
    text = (
        "Anon Student Id\tProblem Hierarchy\tProblem Name\tStep Name\tFirst Transaction Time\t"
        "Correct First Attempt\tKC(Rules)\tKC(Skills)\ns\tU\tP\tx\t2026-03-02 10:00:12.0\t1\tr\ta~~b\n"
    )
    assert set(needs(text, timezone="UTC")) == {"kc_model"}
    assert read(text, timezone="UTC", kc_model="skills").question_items == {"U|P|x": ["a", "b"]}


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("Student,ID,SIS Login ID,Section,Quiz 1 (77)\nAda,48,ada,A,7", "Student Analysis"),
        ("First name,Last name,Email address,Quiz: Week 3 (Real)\nAda,Quill,a@b.org,7", "Results > Grades"),
        (MOODLE.split(",Q. 1")[0] + f"\n{ADA}1", "Marks for each question"),
        ("Anon Student Id\tOutcome\ns\tCORRECT", "By Student-Step"),
        ("section,section_id,submitted,7001: Why?,1.0\nA,11,2026-03-02 16:00:00 UTC,x,1", "anonymous"),
        ('{\n "statements": []\n}', "is JSON"),
        ("Dear parents\nThe test is on Monday", "No column holds marks"),
        ("Student,Total\nada,7", "a total is not enough"),
        ("student,q1,Q1\nada,1,0", "2 columns are named"),
        ('student,question,score,max\nada,q1,800,"1,000"', "thousands"),
    ],
)
def test_an_unusable_file_says_what_to_do(text, advice):
    with pytest.raises(FormatError, match=advice):
        read(text)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("student,question,score\nada,q1,0.75\nada,q2,0", {}),
        ("Out of;Points;Question;Student ID\n4;3,0;Q1;ada\n2;0;q2;ada", {}),
        ("student,question,score\nada,q1,3/4\nada,q2,Wrong", {}),
        ("student,item,score (%)\nada,q1,75\nada,q2,0", {}),
        ("student,question,score\nada,q1,3\nada,q2,0", {"max_points": 4}),
        ("Name,Class,Q1,Q2,Total,Remark\nada,7,75%,0%,3,good\nAverage,,75%,0%,3,", {}),
        ("Student,q1 /4,q2 (max 2)\nada,3,0", {}),
        ("Student,q1,q2\nMax points,4,2\nada,3,0", {}),
        ("Student,q1,q2\nMax,4,2\nada,3,0", {}),
        ("Week 3\n\nKid,q1,q2\nada,3,0", {"student_column": "kid", "max_points": {"q1": 4, "q2": 2}}),
    ],
)
def test_own_sheets_in_many_layouts(text, options):
    assert marks(text, **options) == [("ada", "q1", 0.75), ("ada", "q2", 0)]


def test_a_boy_named_max_is_a_student():
    text = "Student,q1\nMax,1\nNia,0"
    assert set(needs(text)) == {"max_row"}
    assert [student for student, _, _ in marks(text, max_row="student")] == ["Max", "Nia"]
    assert len(marks("Student,q1\nMax,0\nNia,1")) == 2


def test_own_sheets_name_items_by_id_or_title():
    assert [a.item for a in read("student,ADDING FRACTIONS,decimals\nada,1,0").answers] == [*COURSE.items]
    results = read("student,item,score\nada,fractions,1\nada,algebra,1")
    assert (len(results.answers), results.skipped) == (1, [(3, None, "not an item of the course")])


def test_a_wide_sheet_of_unknown_questions_needs_a_quiz():
    assert set(needs("student,A,B\nada,1,0")) == {"quiz"}
    assert marks("student,quiz,A\nada,w1,1\nada,w2,0") == [("ada", "w1/A", 1), ("ada", "w2/A", 0)]


def test_a_second_test_on_an_item_is_another_attempt():
    text = "student,fractions\nada,1"
    options = [{}, {"quiz": "a"}, {"quiz": "b"}, {"date": "2026-03-02", "timezone": "UTC"}]
    assert len({read(text, **option).answers[0].attempt for option in options}) == 4


def test_date_and_time_may_have_a_column_each():
    text = "student,question,score,Date,Time\nada,q1,1,17/03/2026,2:05 pm\nada,q2,1,,"
    results = read(text, timezone="Europe/Paris")
    assert [a.at for a in results.answers] == [datetime(2026, 3, 17, 13, 5, tzinfo=UTC)]
    assert results.skipped == [(3, None, "no date")]


def test_two_students_with_one_name_are_not_merged():
    assert "student_column" in needs("Student,Email,q1\nAda,a@b.org,1\nAda,c@b.org,0")


def test_an_id_that_only_numbers_the_rows_is_not_taken_for_students():
    assert "student_column" in needs("id,name,question,score\n1,Ada,q1,1\n2,Ada,q2,0")
    assert len(marks("id,student,question,score\n1,Ada,q1,1\n2,Ada,q2,0")) == 2


def test_dates_are_found_under_any_heading_but_birthdays():
    (answer,) = read("student,Born,Taken on,q1\nada,2014-05-06,2026-03-02,1", timezone="UTC").answers
    assert answer.at == datetime(2026, 3, 2, tzinfo=UTC)


def test_percentages_as_a_workbook_stores_them():
    assert marks("student,q1 %,q2 (%)\nada,0.75,75") == [("ada", "q1", 0.75), ("ada", "q2", 0.75)]


def test_a_row_with_a_question_and_items_maps_the_question():
    text = "student,question,skill,score\nada,new,Adding fractions; decimals,1"
    assert marks(text) == [("ada", "new", 1)]
    assert read(text).question_items == {"new": ["decimals", "fractions"]}
    with pytest.raises(FormatError, match="different items"):
        read(text + "\nbo,new,decimals,0")


def test_a_numbered_question_title_does_not_pass_for_canvas():
    text = (
        "Student,Date,Question,Score,Max\nada,2026-03-02 09:14,1: Add,3,4\nada,2026-03-02 09:15,2: Halve,1,2"
    )
    assert marks(text, timezone="UTC") == [("ada", "1: Add", 0.75), ("ada", "2: Halve", 0.5)]


WIDE = "Student,q1 /4,q2 /2\nMax,3,2\nBo,1,0\n"
WIDE_MARKS = [("Max", "q1", 0.75), ("Max", "q2", 1), ("Bo", "q1", 0.25), ("Bo", "q2", 0)]


@pytest.mark.parametrize(
    "labels", ["Class mean", "Average score", "Durchschnitt", "Std dev", "% correct", "Max+Min", "Mean+Max"]
)
def test_rows_of_statistics_are_no_students(labels):
    rows = [f"{label},2,1\n" for label in labels.split("+")]
    assert marks(WIDE + "".join(rows), max_row="student") == WIDE_MARKS
    assert read(WIDE + "".join(rows), max_row="student").skip_counts == {"a row of totals": len(rows)}


def test_students_may_be_named_like_statistics():
    text = "Student,q1\nAda,1\nMark,1\nMax Mark,0\nMin,1\nAverage,0.75"
    assert [student for student, _, _ in marks(text)] == ["Ada", "Mark", "Max Mark", "Min"]


def test_columns_of_totals_are_no_questions():
    assert marks("Name,q1,Total mark,Final grade,Percent correct\nada,1,5,5,83") == [("ada", "q1", 1)]


@pytest.mark.parametrize("details", ["Topic,Fractions,Marks,20", "Name:,Ms Voss,Class:,7B"])
def test_a_line_of_details_is_not_the_header(details):
    assert marks(f"{details}\n\n{WIDE}", max_row="student") == WIDE_MARKS


def test_a_column_of_roles_is_not_the_header():
    assert marks("Email,Role,q1\nbo@x.org,Student,\nada@x.org,Student,1") == [("ada@x.org", "q1", 1)]


def test_a_topic_and_a_total_do_not_hide_the_questions():
    text = "Student,Topic,q1,q2,Score\nada,fractions,1,0,1"
    assert marks(text) == [("ada", "q1", 1), ("ada", "q2", 0)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Student,q1,q2\nada,1,0\n\nStudent,q3,q4\nada,0,1", "Row 4 begins another table"),
        ("Student,Question,Score\nbo,q1,1\nada,q1,0,5", "Row 3 has a mark beyond"),
        ("Student,q1,q2\nQuill, Ada,1,0\nbo,1,1", "Row 2 has a mark beyond"),
    ],
)
def test_marks_never_land_on_another_question(text, cause):
    with pytest.raises(FormatError, match=cause):
        read(text, quiz="w")


@pytest.mark.parametrize(
    ("text", "suggestion"),
    [
        ("Name,q1,,q2\nada,1,0,1", {"column 3": "mark"}),
        ("Student,Question,Got\nada,q1,1\nada,q2,0", {"Got": "mark"}),
        ("Name,Locker,Effort,q1\nada,10457,4,1", {"Locker": "ignore", "Effort": "mark"}),
        ("Name,Joined,q1\nada,2025-09-01,1", {"Joined": "date"}),
    ],
)
def test_a_column_that_is_not_certain_is_asked_about(text, suggestion):
    assert needs(text)["columns"].suggestion == suggestion


def test_a_misspelt_name_in_max_points_is_asked_about():
    assert set(needs("student,q1\nada,1", max_points={"question 1": 4})) == {"max_points"}


def test_moodle_accounts_that_share_an_address_are_not_merged():
    text = f"{MOODLE}{ADA}1,1,0\n{ADA.replace('Quill,Ada', 'Quill,Bo')}2,1,1\n"
    assert "student_column" in needs(text, quiz="w", timezone="UTC")
    told = marks(text, quiz="w", timezone="UTC", student_column="First name+Last name")
    assert {student for student, _, _ in told} == {"Ada Quill", "Bo Quill"}


def test_a_duration_and_a_total_do_not_pass_for_moodle():
    text = "Student,Class,Duration,q1 /2,q2 /2,Total/4\nada,7,5,1,2,3"
    assert marks(text) == [("ada", "q1", 0.5), ("ada", "q2", 1)]


def test_a_date_without_a_year_is_not_passed_over():
    with pytest.raises(FormatError, match='Row 2, column "date"'):
        read("student,question,score,date\nada,q1,1,3/2")
