"""A head of department's questions about a simulated year, held against its raw marks and its truth."""

import io
from collections import defaultdict

import numpy as np
import openpyxl
import pytest

from app.admin.demo.school_year import simulate_year
from app.kit import times
from tests.helpers import mastery, post, refusal
from tests.server import ok
from tests.tutoring.classes import day, enrol, get, load_year, names, quiz

YEAR = "/v1/courses/simulated-year"


@pytest.fixture(scope="module")
def year(sqlite_server):
    simulated = simulate_year(1, sections=3, section_size=20, items=30)
    load_year(sqlite_server, YEAR, simulated)
    return simulated


@pytest.fixture
def ask(sqlite_server, year):
    return lambda path, **query: get(sqlite_server, YEAR, path, **query)


def cell_marks(year):
    """By student and item, and then by week."""
    marks = defaultdict(lambda: defaultdict(list))
    for student, question, week, _, score in year.answers.tolist():
        marks[student, year.question_item[question]][week].append(score)
    return marks


def test_the_simulation_is_seeded_and_its_marks_follow_its_truth(year):
    assert (simulate_year(1, sections=3, section_size=20, items=30).answers == year.answers).all()
    other = simulate_year(2, sections=3, section_size=20, items=30)
    assert other.course_document() == year.course_document()
    assert (other.final_marks != year.final_marks).any()
    answers = year.answers[~np.isin(year.answers["question"], year.miskeyed)]
    truth = year.skill[answers["week"], answers["student"], year.question_item[answers["question"]]]
    for low in (0.2, 0.5, 0.8):
        band = (truth >= low) & (truth < low + 0.1)
        assert answers["score"][band].mean() == pytest.approx(truth[band].mean(), abs=0.08)


def test_the_reteach_list_can_be_read_to_its_end_and_its_counts_explain_its_order(ask):
    pages = [ask("reteach", section="Section A", limit=7)]
    while pages[-1]["next"]:
        pages.append(ask("reteach", section="Section A", limit=7, after=pages[-1]["next"]))
    entries = [entry for page in pages for entry in page["items"]]
    assert len(pages) > 2
    assert len({entry["item"] for entry in entries}) == len(entries) == pages[0]["item_count"]
    needs = [entry["lacking"] / (20 - entry["not_assessed"] + 3) for entry in entries]
    assert needs == sorted(needs, reverse=True)
    counts = {entry["item"]: entry for entry in ask("distributions", section="Section A")["items"]}
    for entry in entries:
        assert entry["lacking"] == pytest.approx(
            (1 - counts[entry["item"]]["mastered"]) * (20 - entry["not_assessed"])
        )
        assert [one["standing"] for one in entry["students"]] == ["weak"] * entry["weak"] + [
            "unclear"
        ] * entry["unclear"]
        if before := entry["start_with"]:
            assert counts[before["item"]]["weak"] > counts[before["item"]]["secure"]


def test_few_need_help_and_they_are_the_weakest(ask, year):
    reply = ask("needs-help")
    assert len(reply["students"]) == reply["student_count"] == 6
    weakest = {year.students[row] for row in year.skill[-1].mean(axis=1).argsort()[:15]}
    assert {entry["student"] for entry in reply["students"]} <= weakest


@pytest.mark.parametrize("at", [None, "2026-01-15"])
def test_class_figures_are_the_means_of_the_students_own(ask, at):
    dated = {"at": at} if at else {}
    cells = [student["items"] for student in ask("mastery", section="Section B", **dated)["students"]]
    for entry in ask("distributions", section="Section B", **dated)["items"]:
        own = [items[entry["item"]] for items in cells if items[entry["item"]]["evidence"]]
        assert entry["not_assessed"] == 20 - len(own)
        if own:
            assert entry["expected"] == pytest.approx(np.mean([cell["expected"] for cell in own]), abs=1e-9)
            assert entry["mastered"] == pytest.approx(
                np.mean([cell["E"] + cell["F"] for cell in own]), abs=1e-9
            )


def test_one_call_checks_every_reteaching(ask, year):
    found = {(entry["section"], entry["item"]): entry for entry in ask("reteachings")["reteachings"]}
    right = 0
    for lesson in year.reteachings:
        entry = found[year.sections[lesson.section], year.items[lesson.item]["id"]]
        right += (entry["outcome"] == "worked") == lesson.worked
    assert len(found) == len(year.reteachings) == 12
    assert right >= 9


def test_growth_compares_like_with_like(ask, year):
    repeated = {cell: weeks for cell, weeks in cell_marks(year).items() if len(weeks) > 1}

    def expected(chosen):
        cells = [weeks for (student, item), weeks in repeated.items() if chosen(student, item)]
        return pytest.approx(
            [np.mean([np.mean(weeks[pick(weeks)]) for weeks in cells]) for pick in (min, max)]
        )

    def ends(reply):
        return [reply["points"][-1]["first"], reply["points"][-1]["latest"]]

    section = ask("progress", section="Section C", points=5)
    assert (len(section["points"]), ends(section)) == (5, expected(lambda student, _: student >= 40))
    assert ends(section["chapters"][1]) == expected(lambda student, item: student >= 40 and 6 <= item < 12)
    assert ends(ask("students/sim-01/progress")) == expected(lambda student, _: student == 0)
    assert (
        ask("progress", section="Section C", at=section["points"][2]["at"])["points"][-1]
        == section["points"][2]
    )


def test_new_items_are_no_growth_and_autumn_stays_with_its_class(server, course):
    enrol(server, course, A="abc", B="def")
    post(server.admin, course, *quiz("abcdef", "time", 0), *quiz("abc", "add", 1, day(7)))
    assert get(server, course, "progress")["growth"] is None
    post(server.admin, course, *quiz("ab", "time", 1, day(14)), *quiz("cdef", "time", 0, day(14)))
    post(server.admin, course, *quiz("abcdef", "parts", 1, day(21)))
    before = get(server, course, "section-comparison")["sections"]
    ok(server.admin.put(f"{course}/students/a", json={"section": "B", "since": day(30)}))
    assert get(server, course, "progress", section="A")["growth"] == pytest.approx(2 / 3)
    assert get(server, course, "progress", section="B")["growth"] == 0
    assert get(server, course, "section-comparison")["sections"] == before
    assert [get(server, course, "distributions", section="A", at=day(n))["class_size"] for n in (29, 31)] == [
        3,
        2,
    ]


def test_a_student_who_falls_behind_is_slipping(sqlite_server, sqlite_course):
    for week in range(12):
        scores = {"a": int(week < 6), "b": 0, "c": 1, "d": 1, "e": week % 2}
        post(
            sqlite_server.admin,
            sqlite_course,
            *(r for s in scores for r in quiz(s, "time", scores[s], day(7 * week))),
        )
    assert names(get(sqlite_server, sqlite_course, "progress")["slipping"]) == "a"


def test_sections_come_by_name_with_an_interval_around_their_marks(ask, year):
    found = ask("section-comparison")["sections"]
    assert [entry["section"] for entry in found] == year.sections
    for number, entry in enumerate(found):
        scores = year.answers["score"][year.section_of[year.answers["student"]] == number]
        assert entry["score"] == pytest.approx(scores.mean(), abs=0.02)
        assert 0.03 < entry["high"] - entry["score"] == pytest.approx(entry["score"] - entry["low"])


def test_review_lists_what_was_secure_when_last_seen(sqlite_server, ask, year):
    at = times.to_datetime(year.end_of(41)).isoformat()
    entry = ask("review", at=at)["items"][0]
    for one in entry["students"][:3]:
        now = ask(f"students/{one['student']}/items/{entry['item']}/explanation", at=at)
        assert now["mastered"] < 0.7 <= now["mastered"] - now["moved_by_time"]
    assert ask("review", at=times.to_datetime(year.end_of(0)).isoformat())["items"] == []
    assert len(ask("review")["items"][0]["students"]) > len(entry["students"])


def test_a_wrong_key_is_flagged_in_the_list_and_can_be_left_out(sqlite_server, ask, year):
    question = year.questions[year.miskeyed[0]]
    item, admin, path = (
        question.partition("/")[0],
        sqlite_server.admin,
        f"{YEAR}/left-out/{question.replace('/', '%2F')}",
    )

    def state():
        (entry,) = (entry for entry in ask("reteach", limit=100)["items"] if entry["item"] == item)
        return entry, sum(student["items"][item]["evidence"] for student in ask("mastery")["students"])

    before, records = state()
    assert before["suspect_questions"] == [question]
    ok(admin.put(path))
    during, fewer = state()
    assert records - fewer == (year.answers["question"] == year.miskeyed[0]).sum()
    assert (during["suspect_questions"], ask("question-quality")["questions"][0]["left_out"]) == ([], True)
    ok(admin.delete(path))
    assert state() == (before, records)
    refusal(admin.put(f"{YEAR}/left-out/absent"), 404)


def test_the_workbook_has_a_row_for_each_student(sqlite_server, year):
    reply = sqlite_server.admin.get(f"{YEAR}/workbook", params={"section": "Section B"})
    book, marks = openpyxl.load_workbook(io.BytesIO(reply.content)), cell_marks(year)
    (headings, *rows), (_, *plain) = (list(book[name].values) for name in ("Expected scores", "Marks so far"))
    assert [row[:3] for row in rows] == [(name, name, "Section B") for name in year.students[20:40]]
    first, own = dict(zip(headings, rows[0], strict=True)), mastery(sqlite_server.admin, YEAR, "sim-21")
    for item, cell in own.items():
        assert first[item] == (pytest.approx(cell["expected"], abs=1e-4) if cell["evidence"] else None)
    chapter = [first[item["id"]] for item in year.items[:6] if first[item["id"]] is not None]
    assert first["Chapter: Chapter 1"] == pytest.approx(np.mean(chapter), abs=1e-4)
    scores = np.concatenate(list(marks[20, 1].values()))
    assert plain[0][headings.index("item-002")] == pytest.approx(scores.mean(), abs=1e-4)


def test_names_stay_text_in_a_workbook_and_whole_in_a_report(server, course_id):
    course, title = f"/v1/courses/{course_id}", "=SUM(A1) " + "of a very long standard " * 9
    ok(server.admin.put(course, json={"items": [{"id": "x", "title": title}, {"id": "y"}]}))
    for student in ("007", "sam.lee.the.second@example.org", "sam.lee.the.third@example.org"):
        ok(
            server.admin.put(
                f"{course}/students/{student}",
                json={"display_name": "=1+1" if student == "007" else "Sam Lee"},
            )
        )
    post(server.admin, course, *quiz(["007"], "x", 0, times=5))
    sheet = openpyxl.load_workbook(io.BytesIO(server.admin.get(f"{course}/workbook").content)).active
    assert [(cell.value, cell.data_type) for cell in (sheet["A2"], sheet["B2"], sheet["E1"])] == [
        ("007", "s"),
        ("=1+1", "s"),
        (title, "s"),
    ]
    first, *namesakes = get(server, course, "reports")["reports"]
    assert [(item["title"], item["words"]) for item in first["chapters"][0]["items"]] == [
        (title, "Needs practice")
    ]
    assert [report["namesake"] for report in namesakes] == ["…lee.the.second@e…", "…lee.the.third@ex…"]
    assert get(server, course, "reports", student="007")["reports"] == [first]
