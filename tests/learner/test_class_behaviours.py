"""What a teacher must find true of a calibrated class of 25, with one to four answers on an item."""

from functools import cache

import numpy as np
import pytest

from app.learner.advice.standing import Standing, judge
from app.learner.fitting.calibrate import fit
from app.learner.model import History, build_model
from app.learner.parameters import DAY
from app.learner.records import blank_records
from tests.learner.courses import chain, observations, questions_on

ITEMS = chain(12)
COURSE = build_model(ITEMS, questions_on(ITEMS, 8))
ITEM = 5


def quiz(on, scores, *, day=0, first=0, **fields):
    """One sitting, on the item's questions from the `first` on."""
    records = blank_records(len(scores))
    records["at"], records["score"] = day * DAY, scores
    records["question"] = 8 * on + first + np.arange(len(scores))
    for field, value in fields.items():
        records[field] = value
    return records


def a_class(chance, *, seed=0, size=25, spread=0.5, but=()):
    """Each student's quizzes, on every item but some. Their mean score is about `chance`."""
    rng = np.random.default_rng(seed)
    abilities = rng.normal(0, spread, size)
    chances = 1 / (1 + np.exp(-abilities - np.log(chance / (1 - chance)) * (1 + spread**2 / 5)))
    items = [item for item in range(len(ITEMS)) if item not in but]
    return [[quiz(item, rng.random(1 + item % 4) < own) for item in items] for own in chances]


def calibrated(students, sections=None):
    histories = [
        History(np.concatenate(own), sections and sections[number]) for number, own in enumerate(students)
    ]
    return fit(COURSE, histories), histories


def figures(model, histories, *, day=None):
    return judge(model.mastery([model.overlay(*history) for history in histories], at=day and day * DAY))


@cache
def middling():
    return calibrated(a_class(0.6))[0]


def chance_after(*sittings, day=None):
    return figures(middling(), [History(np.concatenate(sittings))], day=day).mastered[0, ITEM]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("chance", "standing"), [(0.89, Standing.SECURE), (0.21, Standing.WEAK)])
def test_8_the_scale_is_anchored(chance, standing, seed):
    students = a_class(chance, seed=seed)
    found = figures(*calibrated(students))
    marks = np.array([[sitting["score"].mean() for sitting in own] for own in students])
    assert (found.standing == standing).mean() >= 0.85
    assert found.expected.mean() == pytest.approx(marks.mean(), abs=0.06)
    assert (found.standing[marks == 1] != Standing.WEAK).all()
    assert (found.standing[marks == 0] != Standing.SECURE).all()


def test_8_a_few_answers_overrule_a_strong_class():
    students = a_class(0.89)
    students[0][3]["score"] = 0
    assert figures(*calibrated(students)).mastered[0, 3] < 0.5


@pytest.mark.parametrize("seed", range(3))
def test_9_classmates_inform(seed):
    students = a_class(0.85, seed=seed, size=26, but=[ITEM])
    for number, own in enumerate(students):
        own.append(quiz(ITEM, [number >= 21]))
    found = figures(*calibrated(students))
    assert (found.standing[:21, ITEM] == Standing.WEAK).all()
    assert (found.standing[21:, ITEM] != Standing.WEAK).all()
    assert found.mastered.mean(axis=0).argmin() == ITEM


def test_9_classmates_are_those_of_the_section():
    students, sections = a_class(0.8, size=100, but=[ITEM]), [*"ABCD"] * 25
    for number, own in enumerate(students):
        own.append(quiz(ITEM, [(number % 25 < 4) == (sections[number] == "A")]))
    found = figures(*calibrated(students, sections))
    missed = np.array([own[-1]["score"][0] == 0 for own in students])
    in_a = np.array(sections) == "A"
    assert (found.standing[missed & in_a, ITEM] == Standing.WEAK).mean() > 0.9
    assert (found.standing[missed & ~in_a, ITEM] != Standing.WEAK).all()


def test_a_student_who_moves_keeps_the_class_that_they_answered_in():
    students = a_class(0.8) + a_class(0.3)
    model, histories = calibrated(students, ["A"] * 25 + ["B"] * 25)
    records = histories[0].records
    stayed, moved, other = figures(
        model, [History(records, "A"), History(records, "B", [("A", DAY)]), History(records, "B")]
    ).mastered
    assert moved == pytest.approx(stayed) and other.mean() < stayed.mean() - 0.02


@pytest.mark.parametrize("first", [0, 4], ids=["the same questions", "new questions"])
@pytest.mark.parametrize("others", [True, False], ids=["among other items", "alone"])
def test_10_teaching_shows(first, others):
    students = a_class(0.7, but=[ITEM]) if others else [[] for _ in range(25)]
    for own in students:
        own += [quiz(ITEM, [0] * 4), quiz(ITEM, [1] * 2, day=21, first=first)]
    model, histories = calibrated(students)
    found = figures(model, histories, day=21)
    assert (found.standing[:, ITEM] != Standing.WEAK).all()
    assert found.mastered[:, ITEM].mean() >= 0.65
    earlier = [History(records[records["at"] == 0]) for records, _, _ in histories]
    assert (figures(model, earlier).standing[:, ITEM] == Standing.WEAK).all()


@pytest.mark.parametrize(("before", "after"), [(0, 1), (0.3, 0.7), (0.85, 0.25)])
def test_10_a_change_in_marks_is_not_put_down_to_the_new_questions(before, after):
    rng = np.random.default_rng(0)
    students = [
        [
            quiz(4, [1, 1]),
            quiz(ITEM, rng.random(4) < before),
            quiz(ITEM, rng.random(2) < after, day=21, first=4),
        ]
        for _ in range(25)
    ]
    marks = np.mean([own[-1]["score"] for own in students])
    assert figures(*calibrated(students)).expected[:, ITEM].mean() == pytest.approx(marks, abs=0.12)


def test_11_evidence_ages():
    days = (0, 7, 60, 200)
    secure, weak = ([chance_after(quiz(ITEM, [score] * 4), day=day) for day in days] for score in (1, 0))
    assert (np.diff(secure) < 0).all() and secure[-1] < 0.7 < secure[1]
    assert (np.diff(weak) > 0).all() and weak[-1] < 0.3
    assert chance_after(observations({ITEM: 0})) == 1
    assert chance_after(observations({ITEM: 0}), quiz(ITEM, [0, 0], day=120)) < 0.6


def test_11_what_was_known_thoroughly_lasts_longer():
    thorough, slight = (quiz(ITEM, scores) for scores in ([1] * 8, [1, 1, 1, 1, 1, 0]))
    assert chance_after(slight) >= 0.7
    assert chance_after(thorough, day=90) >= 0.7 > chance_after(slight, day=90)
    assert chance_after(thorough, day=1500) < 0.7


def test_11_the_rate_is_fitted_to_the_course():
    def left_after_20_weeks(fall):
        rng = np.random.default_rng(0)
        students = [
            [
                quiz(item, rng.random(3) < 0.85 - fall * day / 120, day=day, first=3 * (day > 0))
                for item in range(12)
                for day in (0, 10 * (item + 1))
            ]
            for _ in range(25)
        ]
        model, _ = calibrated(students)
        now, later = (figures(model, [History(quiz(0, [1] * 4))], day=day).mastered[0, 0] for day in (0, 140))
        return later / now

    assert left_after_20_weeks(0.4) < 0.65 and 0.8 < left_after_20_weeks(0) < 1


def test_12_marks_have_weight():
    paper = chance_after(quiz(ITEM, [0.8], points=10))
    ten = quiz(ITEM, [1] * 8 + [0] * 2, question=-1, item=ITEM)
    assert chance_after(quiz(ITEM, [1])) < paper < chance_after(ten)
    for score in (0, 1):
        same, different = quiz(ITEM, [score] * 5, question=-1), quiz(ITEM, [score] * 5)
        same["question"] = 8 * ITEM
        model = COURSE  # Its questions are equally hard.
        repeated, varied = figures(model, [History(same), History(different)]).mastered[:, ITEM]
        assert 0.2 < abs(repeated - 0.5) < abs(varied - 0.5)


def test_12_a_question_without_part_marks_is_one_answer_whatever_it_is_worth():
    def gain_from_points(scores):
        students = a_class(0.6, but=[ITEM])
        for own, score in zip(students, scores, strict=True):
            own.append(quiz(ITEM, [score], points=10))
        histories = [History(quiz(ITEM, [1], points=points)) for points in (1, 10)]
        return np.diff(figures(calibrated(students)[0], histories).mastered[:, ITEM])[0]

    assert gain_from_points([0, 1, 1, 0, 1] * 5) < 0.5 * gain_from_points([0.3, 1, 0.8, 0.2, 0.7] * 5)


def test_12_an_answer_after_hints_or_open_to_a_guess_says_less():
    assert chance_after(quiz(ITEM, [1])) > chance_after(quiz(ITEM, [1], hints=1)) > chance_after(quiz(0, []))
    stated = {"guess": (None, 0.5), "easy": (0.1, None), "hard": (0.9, None)}
    model = build_model(ITEMS[:1], dict.fromkeys([*stated, "typical"], (ITEMS[0].id,)), stated=stated)
    assert model.questions == ("easy", "guess", "hard", "typical")
    easy, guess, hard, typical = figures(model, [History(quiz(0, [1], first=n)) for n in range(4)]).mastered
    assert max(easy, guess) < typical < hard
    easy, guess, hard, typical = model.expected_scores(model.overlay(blank_records(0)))
    assert min(easy, guess) > typical > hard


def test_13_an_attempt_is_one_sitting():
    at_once = quiz(ITEM, [0, 0, 1, 1])
    spread = quiz(ITEM, [0, 0, 1, 1], at=np.arange(4) * 60_000_000)
    assert chance_after(spread) > chance_after(at_once) + 0.01
    spread["attempt"] = 7
    assert chance_after(spread) == pytest.approx(chance_after(at_once), abs=1e-12)
    assert not middling().overlay(spread[:2]).can_take(spread[2:])
