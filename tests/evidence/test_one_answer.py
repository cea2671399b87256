"""An answer counts once, however it comes."""

import csv
from collections import defaultdict
from datetime import UTC, datetime
from itertools import permutations

import pytest

from app.access.callers import Caller
from app.courses.compiled import load_compiled
from app.errors import NotFound
from app.evidence.amendments import read_amendments
from app.evidence.latest import latest_time
from app.intake.files import history
from app.intake.inbox.reading import read_inbox
from app.kit import times
from app.students.directory import save_profile
from app.students.schemas import Profile
from tests.data import data_path
from tests.evidence.sources import attempt_url, feed_question, moodle_report, moodle_statement
from tests.intake.xapi.statements import answered, voiding

ADA, BO = "ada@example.org", "bo@example.org"
AT = "2026-03-02T09:14:07Z"
FILE_MAP = {"w/Q1": "a", "w/Q2": "b", "w/Q3": "c"}
FEED_MAP = {feed_question(1): "a", feed_question(3): "c"}
SYNC_MAP = {"sync/1": "a", "sync/2": "b", "sync/3": "c"}
QUIZ = moodle_report((ADA, 14, [0.5, 1, 1]))
# The feed has no mark for the second question, and sends the part mark as wrong.
FEED = [
    moodle_statement(ADA, feed_question(n), right, AT, attempt_url(1)) for n, right in ((1, False), (3, True))
]


def synced(*scores):
    return [{"id": f"m{n}", "question": f"sync/{n}", "score": s, "at": AT} for n, s in enumerate(scores, 1)]


def sheet(*rows):
    return "student,question,score,time\n" + "".join(
        f"{s},{q},{mark},2026-03-02 {at}\n" for s, q, mark, at in rows
    )


def mark(score, student="ada", at="09:14:07"):
    return sheet((student, "q1", score, at))


def read_truth(name):
    """Moodle's own record of the marks of finished attempts."""
    with (data_path("moodle-5.1/exports") / name).open(encoding="utf-8") as file:
        return [row for row in csv.DictReader(file) if row["attempt_state"] == "finished" and row["fraction"]]


def counts(report):
    return report["accepted"] + report["held"], report["duplicates"], report["regraded"]


@pytest.mark.parametrize("order", list(permutations(["file", "feed", "sync"])), ids="-".join)
@pytest.mark.parametrize("mapped", [True, False], ids=["mapped", "held"])
def test_an_attempt_counts_once_with_its_true_marks_in_any_order(school, order, mapped):
    school.map(FILE_MAP | FEED_MAP | SYNC_MAP if mapped else {})
    send = {
        "file": lambda: school.upload(QUIZ, quiz="w"),
        "feed": lambda: school.feed(*FEED),
        "sync": lambda: school.sync(ADA, attempt_url(1), *synced(0.5, 1, 1)),
    }
    for number, source in enumerate([*order, *order]):
        send[source]()
        assert school.scores() == {ADA: [0, 1] if (number, source) == (0, "feed") else [0.5, 1, 1]}


def test_a_file_after_the_feed_reports_what_it_changed_and_can_be_undone(school):
    school.map(FILE_MAP | FEED_MAP)
    school.feed(*FEED)
    report = school.upload(QUIZ, quiz="w")
    assert counts(report) == (1, 1, 1)
    school.undo(report)
    assert school.scores() == {ADA: [0, 1]}


def test_the_feed_counts_until_the_files_questions_are_mapped(school):
    school.map(FEED_MAP)
    school.feed(*FEED)
    assert "once its questions are mapped" in school.upload(QUIZ, quiz="w")["warnings"][-1]
    assert [r["question"] for r in school.records() if "held" not in r] == list(FEED_MAP)
    school.map(FILE_MAP)
    assert school.scores() == {ADA: [0.5, 1, 1]}


def test_another_quiz_in_the_same_minute_is_not_taken_for_it(school):
    other = [moodle_statement(ADA, feed_question(n, 500), True, AT, attempt_url(2, 500)) for n in (7, 8, 9)]
    school.map({"w/Q1": "a", "w/Q2": "a", "w/Q3": "b"} | {feed_question(n, 500): "c" for n in (7, 8, 9)})
    school.upload(QUIZ, quiz="w")
    school.feed(*other)
    assert len(school.scores()[ADA]) == 6


def test_a_correction_of_the_feeds_answer_outranks_the_file_that_comes_later(school):
    school.map(FILE_MAP | FEED_MAP)
    school.feed(*FEED)
    first, last = school.records()
    school.correct(first, score=0.75)
    school.void(last)
    assert school.upload(QUIZ, quiz="w")["conflicts"] == 1
    assert sorted(school.scores()[ADA]) == [0.75, 1]


def test_a_statement_that_is_voided_and_sent_anew_leaves_the_files_mark(school):
    school.upload(mark(0.5, ADA))
    wrong = answered(right=False)
    school.feed(wrong, voiding(wrong), answered())
    assert school.scores() == {ADA: [0.5]}


@pytest.mark.parametrize("mapped", [True, False], ids=["mapped", "held"])
def test_a_real_moodles_reports_and_its_feed_give_the_true_marks(school, mapped):
    """The statements are simulated from Moodle's own record of each attempt."""
    folder = data_path("moodle-5.1/exports")
    truth = read_truth("truth.csv")
    fed = [r for r in truth if r["qtype"] in ("multichoice", "truefalse", "match", "numerical")]
    quizzes = {"week-1": 1, "week-2": 2, "week-3": 3}

    def by_id(row):
        return feed_question(int(row["questionid"]), quizzes[row["quiz"]])

    def item(row):
        return "c" if row["quiz"] == "week-2" and row["number"] in "234" else "ab"[int(row["number"]) % 2]

    if mapped:
        school.map(
            {by_id(r): item(r) for r in truth} | {f"{r['quiz']}/Q{r['number']}": item(r) for r in truth}
        )
    school.feed(
        *(
            moodle_statement(
                r["email"],
                by_id(r),
                float(r["fraction"]) == 1,
                datetime.fromtimestamp(int(r["timefinish"]), UTC).isoformat(),
                attempt_url(r["attemptid"], quizzes[r["quiz"]]),
            )
            for r in fed
        )
    )
    for quiz in quizzes:
        data, left_out = (folder / f"{quiz}-grades.csv").read_bytes(), "2-4" if quiz == "week-2" else "no"
        school.upload(data, quiz=quiz, timezone="Europe/London", random_questions=left_out)
    expected = defaultdict(list)
    for row in truth:
        if item(row) != "c":
            expected[row["email"].lower()].append(max(0, float(row["fraction"])))
        elif row in fed:
            expected[row["email"].lower()].append(float(float(row["fraction"]) == 1))
    got = school.scores()
    assert {student: len(own) for student, own in got.items()} == {s: len(own) for s, own in expected.items()}
    for student, own in expected.items() if mapped else ():
        assert sorted(got[student]) == pytest.approx(sorted(own), abs=0.02)


@pytest.mark.parametrize("at", ["09:14:07", "09:14", ""], ids=["seconds", "minutes", "date"])
def test_json_and_a_file_give_one_answer_in_either_order(school, at):
    posted = {"id": "mine", "student": "ada", "question": "q1", "score": 1, "at": AT}
    school.post(posted)
    before = school.records()
    assert counts(school.upload(mark(1, at=at))) == (0, 1, 0)
    assert school.records() == before
    school.upload(mark(1, "bo", at))
    assert school.post(posted | {"id": "other", "student": "bo"}) == ["duplicate"]
    assert school.scores() == {"ada": [1], "bo": [1]}


def test_posts_at_one_moment_all_count_and_a_file_matches_them_one_to_one(school):
    school.post(*({"student": "ada", "question": "q1", "score": score, "at": AT} for score in (0, 1, 1)))
    assert counts(school.upload(sheet(*[("ada", "q1", score, "09:14") for score in (1, 0)]))) == (0, 2, 0)
    assert school.scores() == {"ada": [0, 1, 1]}


def test_a_mark_books_mark_is_none_of_that_days_posted_answers(school):
    school.post({"student": "ada", "item": "a", "score": 1, "at": AT})
    assert counts(school.upload("student,date,a\nada,2026-03-02,0.5")) == (1, 0, 0)


@pytest.mark.parametrize("text", [mark(0, "{}"), "student,a\n{},0"], ids=["dated", "undated"])
def test_files_under_two_ids_count_once_after_a_merge_and_a_regrade_changes_that_one(school, text):
    for student in ("ada", "17"):
        school.upload(text.format(student))
    school.merge("ada", "17")
    assert school.scores() == {"ada": [0]}
    school.upload(text.format("17").replace(",0", ",1"), overlap="same")
    assert school.scores() == {"ada": [1]}


def test_a_file_that_uses_both_of_two_merged_ids(school):
    school.merge("ada", "17")
    report = school.upload(sheet(("ada", "q1", 1, "09:14"), ("17", "q1", 1, "09:14")))
    assert (counts(report), report["students"]) == ((1, 1, 0), 1)
    assert school.scores() == {"ada": [1]}


def test_a_file_saved_again_without_seconds(school):
    rows = [("ada", "q1", 0, "09:14:07"), ("ada", "q1", 1, "09:14:40"), ("bo", "q1", 1, "09:15:59")]
    school.upload(sheet(*rows))
    before = school.records()
    report = school.upload(sheet(*((*row[:3], row[3][:5]) for row in rows)))
    assert (counts(report), report["retimed"]) == ((0, 3, 0), 0)
    assert school.records() == before


def test_a_file_that_names_an_item_by_its_former_title(school):
    text = "student,date,Fractions,b\nada,2026-03-02,1,0"
    school.retitle(a="Fractions")
    school.upload(text)
    school.retitle(a="Adding fractions")
    for again in (text, text.replace("Fractions", "Adding fractions")):
        assert counts(school.upload(again)) == (0, 2, 0)


def test_a_download_with_fewer_decimals_regrades_nothing_but_a_changed_mark_does(school):
    folder = data_path("moodle-5.1/exports")

    def upload(name):
        return school.upload((folder / name).read_bytes(), quiz="w", timezone="Europe/London")

    upload("week-1-grades-before.csv")
    # By Moodle's own record, 20 essays were marked in between, and these marks were changed.
    before, after = (
        {(r["attemptid"], r["slot"]): r["fraction"] for r in read_truth(name) if r["quiz"] == "week-1"}
        for name in ("truth-before.csv", "truth.csv")
    )
    changed = sum(fraction != after[answer] for answer, fraction in before.items())
    assert counts(upload("week-1-grades.csv")) == (20, len(before) - changed, changed)
    exact = school.scores()
    for name in ("v-1-decimal.csv", "v-max-100.csv", "v-max-1.csv"):
        assert counts(upload(name)) == (0, len(after), 0)
    assert school.scores() == exact


def test_a_canvas_question_whose_points_changed_keeps_its_earlier_marks(school):
    def report(maximum, *earned):
        rows = (f"S,{n},2026-03-0{n} 09:00:00 UTC,x{n},{points}" for n, points in enumerate(earned, 1))
        return "\n".join([f"name,id,submitted,7001: Half of ten?,{maximum}", *rows])

    school.upload(report(1.0, 1))
    assert counts(school.upload(report(5.0, 1, 5))) == (1, 1, 0)
    assert school.scores() == {"1": [1], "2": [1]}


def test_undoing_the_first_download_leaves_the_later_one_and_the_corrections(school):
    first = school.upload(
        sheet(("ada", "q1", 0, "09:14:07"), ("ada", "q2", 0, "09:14:08"), ("cy", "q1", 1, "09:00:01"))
    )
    corrected, voided, _ = school.records()
    school.correct(corrected, score=0.5, at="2026-03-01T09:00:00Z")
    school.void(voided)
    later = school.upload(
        sheet(("ada", "q1", 0, "09:14"), ("ada", "q2", 0, "09:14"), ("bo", "q1", 1, "09:20"))
    )
    school.undo(first)
    assert school.scores() == {"ada": [0.5], "bo": [1]}
    school.undo(later)
    assert school.scores() == {"ada": [0.5]}
    (ada,) = school.students()
    told = [
        (a.kind, a.before.score, a.after and a.after.score, a.by)
        for a in school.read(read_amendments, ada.pk)
    ]
    assert told == [("corrected", 0, 0.5, "command line"), ("voided", 0, None, "command line")]


def test_undoing_a_mistaken_merge_gives_each_their_own_marks_name_and_section(school):
    school.write(save_profile, "bo", Profile(display_name="Bo Voss", section="9B"))
    school.upload(mark(0))
    school.merge("ada", "bo")
    school.upload(mark(1, "bo"))
    school.split("ada", "bo")
    assert school.scores() == {"ada": [0], "bo": [1]}
    assert [s[1:4] for s in school.students()] == [("ada", None, None), ("bo", "Bo Voss", "9B")]


def test_a_split_leaves_what_a_student_had_or_was_given_since(school):
    school.write(save_profile, "ada", Profile(section="9B"))
    school.write(save_profile, "bo", Profile(display_name="Bo Voss", section="9B"))
    school.merge("ada", "bo")
    school.write(save_profile, "ada", Profile(display_name="Ada Quill"))
    school.split("ada", "bo")
    assert [s[1:4] for s in school.students()] == [("ada", "Ada Quill", "9B"), ("bo", "Bo Voss", "9B")]


def test_a_correction_stands_against_a_third_value_and_the_report_shows_it(school):
    school.upload(mark(0))
    school.correct(school.records()[0], score=0.5)
    assert school.upload(mark(0))["conflicts"] == 0
    report = school.upload(mark(1))
    assert report["conflicting"] == [
        {"row": 2, "question": "q1", "score": 1, "standing": 0.5, "by": "correction"}
    ]
    assert (counts(report), report["conflicts"]) == ((0, 1, 0), 1)
    assert school.scores() == {"ada": [0.5]}
    assert school.read(history.read_report, school.pk, report["id"]).model_dump(mode="json") == report


def test_a_corrected_mark_follows_a_corrected_time_zone(school):
    school.upload(mark(0))
    school.correct(school.records()[0], score=0.5)
    assert school.upload(mark(0), timezone="Asia/Tokyo")["retimed"] == 1
    assert [(r["score"], r["at"]) for r in school.records()] == [(0.5, "2026-03-02T00:14:07Z")]


@pytest.mark.parametrize(("reply", "score"), [("newer", 0), ("older", 1)])
def test_a_file_that_brings_a_mark_back_may_be_an_older_one(school, reply, score):
    school.upload(mark(0))
    school.upload(mark(1))
    assert school.asked(mark(0)) == ["newer", "older"]
    school.upload(mark(0), overlap=reply)
    assert school.scores() == {"ada": [score]}


def test_a_download_with_later_attempts_is_newer_and_one_that_ends_sooner_may_be_older(school):
    school.upload(moodle_report((ADA, 14, [0])), quiz="w")
    school.upload(moodle_report((ADA, 14, [1])), quiz="w")
    school.upload(moodle_report((ADA, 14, [0]), (BO, 20, [1])), quiz="w")
    assert school.scores() == {ADA: [0], BO: [1]}
    assert school.asked(moodle_report((ADA, 14, [0.5])), quiz="w") == ["newer", "older"]


@pytest.mark.parametrize("at_once", [True, False])
@pytest.mark.parametrize("ids", [True, False])
def test_three_statements_give_the_last_mark(school, at_once, ids):
    statements = [moodle_statement(ADA, "q1", right, AT, attempt_url(1)) for right in (False, True, False)]
    statements = [statement | {"id": answered()["id"]} for statement in statements] if ids else statements
    for batch in [statements] if at_once else [[statement] for statement in statements]:
        school.feed(*batch)
    assert school.scores() == {ADA: [0]}


def test_thousands_of_statements_on_one_answer(school):
    school.feed(*(answered(id=None, result={"score": {"raw": n, "max": 4000}}) for n in range(4001)))
    assert school.scores() == {ADA: [1]}


@pytest.mark.parametrize("reply", ["newer", "older"])
def test_retiming_the_first_import_and_undoing_the_second(school, reply):
    school.upload(mark(1))
    second = school.upload(mark(0))
    school.upload(mark(1), timezone="Asia/Tokyo", overlap=reply)
    school.undo(second)
    assert [(r["score"], r["at"]) for r in school.records()] == [(1, "2026-03-02T00:14:07Z")]


@pytest.mark.parametrize(
    "text", ["student,date,a\nada,2026-03-02,{}", "student,a\nada,{}"], ids=["date", "undated"]
)
def test_two_tests_of_one_item_on_one_date(school, text):
    school.upload(text.format(1))
    assert school.asked(text.format(0)) == ["same", "another"]
    assert counts(school.upload(text.format(0), overlap="another")) == (1, 0, 0)
    for again in (1, 0):
        assert counts(school.upload(text.format(again))) == (0, 1, 0)
    assert school.scores() == {"ada": [1, 0]}
    assert counts(school.upload(text.format(0.5), overlap="same")) == (0, 0, 1)


@pytest.mark.parametrize("name", ["week 1", "Monday's quiz"])
def test_the_same_file_under_another_name(school, name):
    school.upload(QUIZ, quiz="Week 1")
    assert school.asked(QUIZ, quiz=name) == ["same", "another"]
    assert counts(school.upload(QUIZ, quiz=name, overlap="same")) == (0, 3, 0)
    assert counts(school.upload(QUIZ, quiz=name, overlap="another")) == (3, 0, 0)


@pytest.mark.parametrize(
    ("text", "teacher"),
    [
        (moodle_report((ADA, 40, [0, 0, 1])), "mine"),
        (moodle_report((BO, 14, [0, 1])), "mine"),
        (moodle_report((BO, 14, [0, 0, 1])).replace("3 /1.00", "3 /4.00"), "mine"),
        (moodle_report((BO, 14, [0, 0, 1])).replace("2 March", "2 June"), "mine"),
        (moodle_report((BO, 14, [0, 0, 1])), "theirs"),
    ],
    ids=["other-attempts", "other-questions", "other-points", "other-term", "other-teacher"],
)
def test_another_quiz_under_a_used_name(school, text, teacher):
    school.upload(QUIZ, quiz="w", by=Caller("mine", "teacher", "teacher"))
    options = {"quiz": "w", "by": Caller(teacher, "teacher", "teacher")}
    assert school.asked(text, **options) == ["same", "another"]
    for _ in range(2):
        school.upload(text, overlap="another", **options)
        assert {record["question"].partition("/")[0] for record in school.records()[3:]} == {"w (2)"}


def test_another_classs_download_of_the_same_quiz_needs_no_question(school):
    school.upload(QUIZ, quiz="w")
    assert counts(school.upload(moodle_report((BO, 40, [0, 0, 1])), quiz="w")) == (3, 0, 0)


def test_a_sync_regrades_deletes_and_restores_an_attempt(school):
    school.map(FILE_MAP | FEED_MAP | SYNC_MAP)
    school.feed(*FEED)
    school.upload(QUIZ, quiz="w")
    assert school.sync(ADA, attempt_url(1), *synced(0.5, 1, 0)) == {"duplicate": 2, "regraded": 1}
    assert school.upload(moodle_report((ADA, 14, [0.5, 1, 0.25])), quiz="w")["conflicting"][0]["by"] == "sync"
    school.correct(school.records()[0], score=0.75)
    assert school.sync(ADA, attempt_url(1)) == {"withdrawn": 2, "duplicate": 1}
    assert school.scores() == {ADA: [0.75]}
    assert school.sync(ADA, attempt_url(1), *synced(0.5, 1, 0)) == {"accepted": 2, "duplicate": 1}
    assert sorted(school.scores()[ADA]) == [0, 0.75, 1]


def test_any_of_an_answers_ids_corrects_or_voids_it(school):
    statement = answered()
    school.feed(statement)
    school.upload(mark(0.5, ADA))
    school.void(statement)
    assert school.scores() == {}
    with pytest.raises(NotFound):
        school.void(statement)


def test_the_inbox_and_the_latest_time_follow_what_counts(school):
    def latest():
        at = school.read(lambda connection: latest_time(connection, load_compiled(connection, school.pk)))
        return at and f"{times.to_datetime(at):%H:%M}"

    report = school.upload(sheet(*(("ada", f"q{min(n, 2)}", 1, f"09:{n:02}") for n in range(40))))
    assert latest() is None
    school.map({"q0": "a", "q1": "a"})
    assert (latest(), school.read(read_inbox, school.pk).counting) == ("09:01", 2)
    school.void(school.records()[1])
    assert latest() == "09:00"
    school.post({"student": "bo", "item": "a", "score": 1, "at": AT})
    assert latest() == "09:14"
    school.undo(report)
    inbox = school.read(read_inbox, school.pk)
    assert (inbox.counting, inbox.held, inbox.totals["undone"]) == (1, 0, 40)


def form_download(titles, *responses):
    """Each response is a student and their marks, with None for a question that the form did not have yet."""
    lines = [["Timestamp", "Username", "Total score"]]
    lines[0] += [f"{title}{end}" for title in titles for end in ("", " [Score]", " [Feedback]")]
    for student, marks in responses:
        cells = (cell for mark in marks for cell in ("x", f"{'--' if mark is None else mark} / 1", ""))
        lines.append(["2026/03/02 9:14:07 AM GMT+1", student, "0 / 3", *cells])
    return "\n".join(map(",".join, lines))


def test_a_reworded_question_keeps_its_id_and_a_new_one_gets_its_own(school):
    school.map({"w/Halves?": "a", "w/Thrids?": "b", "w/Dropped?": "c"})
    school.upload(
        form_download(["Halves?", "Thrids?", "Dropped?"], (ADA, [1, 0, 1]), (BO, [1, 1, 0])), quiz="w"
    )
    responses = (ADA, [1, None, 0]), (BO, [1, None, 1]), ("cy@example.org", [0, 1, 1])
    later = form_download(["Halves?", "Added?", "Thirds?"], *responses)
    report = school.upload(later, quiz="w")
    assert (report["accepted"], report["held"], report["duplicates"]) == (2, 1, 4)
    assert {record["question"] for record in school.records()} == {
        "w/Halves?", "w/Thrids?", "w/Dropped?", "w/Added?"
    }  # fmt: skip
    assert school.upload(later, quiz="w")["duplicates"] == 7


def test_a_synced_attempt_with_an_unmarked_essay_takes_no_other_answer_of_the_file(school):
    school.map(FILE_MAP | SYNC_MAP)
    school.upload("student,question,score,time\n" + "".join(f"{ADA},Q{n},0,{AT}\n" for n in (1, 2)), quiz="w")
    school.sync(
        ADA, attempt_url(1), *(record | {"id": f"m-{record['id'][1]}"} for record in synced(0, 0, 1)[::2])
    )
    assert sorted(school.scores()[ADA]) == [0, 0, 1]


def test_an_essay_marked_later_does_not_take_a_reworded_questions_id(school):
    school.upload(form_download(["Why?", "Thrids?"], (ADA, [None, 0]), (BO, [None, 1])), quiz="w")
    school.upload(form_download(["Why?", "Thirds?"], (ADA, [1, 0]), (BO, [1, 1])), quiz="w")
    stored = sorted((record["question"], record["score"]) for record in school.records())
    assert stored == [("w/Thrids?", 0), ("w/Thrids?", 1), ("w/Why?", 1), ("w/Why?", 1)]
